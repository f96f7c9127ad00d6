//! What `kubectl get` shows of the built-in kinds.

use serde_json::{Map, Value};

use super::event::field;
use crate::kind::Column;
use crate::object::{items, text};
use crate::view::table::age_of;

pub(super) fn namespace() -> Vec<Column> {
    vec![Column::new("Status", "string", ".status.phase"), age()]
}

pub(super) fn secret() -> Vec<Column> {
    let kind = Column::new("Type", "string", ".type");
    vec![kind, entries(), age()]
}

pub(super) fn config_map() -> Vec<Column> {
    vec![entries(), age()]
}

pub(super) fn lease() -> Vec<Column> {
    let holder = |lease: &Value| text(lease, "spec.holderIdentity").into();
    vec![computed("Holder", holder), age()]
}

pub(super) fn definition() -> Vec<Column> {
    let created = |definition: &Value| definition["metadata"]["creationTimestamp"].clone();
    vec![Column {
        value_type: "date".to_owned(),
        ..computed("Created At", created)
    }]
}

pub(super) fn webhooks() -> Vec<Column> {
    let count = Column {
        value_type: "integer".to_owned(),
        ..computed("Webhooks", |object| items(object, "webhooks").len().into())
    };
    vec![count, age()]
}

pub(super) fn event() -> Vec<Column> {
    let wide = |column| Column {
        priority: 1,
        ..column
    };
    vec![
        computed("Last Seen", last_seen),
        computed("Type", |event| text(event, "type").into()),
        computed("Reason", |event| text(event, "reason").into()),
        computed("Object", subject),
        wide(computed("Subobject", |event| {
            text(field(event, "involvedObject"), "fieldPath").into()
        })),
        wide(computed("Source", source)),
        computed("Message", |event| {
            let message = field(event, "message").as_str();
            message.unwrap_or_default().trim().into()
        }),
        wide(computed("First Seen", first_seen)),
        wide(computed("Count", |event| {
            let counts = [&event["series"]["count"], field(event, "count")];
            let count = counts.into_iter().find_map(Value::as_i64);
            count.unwrap_or(1).into()
        })),
        wide(Column::name()),
    ]
}

fn first_seen(event: &Value) -> Value {
    age_of_first(&[field(event, "firstTimestamp"), &event["eventTime"]])
}

fn last_seen(event: &Value) -> Value {
    age_of_first(&[
        &event["series"]["lastObservedTime"],
        field(event, "lastTimestamp"),
        field(event, "firstTimestamp"),
        &event["eventTime"],
    ])
}

fn age_of_first(times: &[&Value]) -> Value {
    let time = times.iter().find_map(|time| time.as_str());
    age_of(time.unwrap_or_default()).into()
}

fn subject(event: &Value) -> Value {
    let subject = field(event, "involvedObject");
    let kind = text(subject, "kind").to_lowercase();
    join(&kind, "/", text(subject, "name"))
}

fn source(event: &Value) -> Value {
    let either = |older, newer| {
        let texts = [&field(event, "source")[older], field(event, newer)];
        let found = texts.into_iter().find_map(Value::as_str);
        found.unwrap_or_default()
    };
    let component = either("component", "reportingComponent");
    join(component, ", ", either("host", "reportingInstance"))
}

fn join(first: &str, separator: &str, second: &str) -> Value {
    match second {
        "" => first.into(),
        _ => [first, second].join(separator).into(),
    }
}

fn entries() -> Column {
    computed("Data", |object| {
        let sizes = ["data", "binaryData"].map(|name| object[name].as_object().map_or(0, Map::len));
        sizes.iter().sum::<usize>().into()
    })
}

fn age() -> Column {
    computed("Age", |object| {
        age_of(text(object, "metadata.creationTimestamp")).into()
    })
}

fn computed(name: &str, cell: fn(&Value) -> Value) -> Column {
    Column {
        computed: Some(cell),
        ..Column::new(name, "string", "")
    }
}
