use serde_json::{Value, json};

use super::{FieldSelector, LabelSelector};

fn selects(selector: &LabelSelector) -> bool {
    let labels = json!({"tier": "web", "example.org/owned": "", "size": "10", "in": "notin"});
    selector.matches(|key| labels.get(key)?.as_str())
}

#[test]
fn label_selectors_match() {
    for (text, expected) in [
        ("", true),
        (" ", true),
        ("tier", true),
        ("zone", false),
        ("!zone", true),
        ("! tier", false),
        ("tier=web", true),
        (" tier == web ", true),
        ("tier=db", false),
        ("tier!=web", false),
        ("zone!=a", true),
        ("example.org/owned=,tier=web", true),
        ("example.org/owned=,tier=db", false),
        ("zone=", false),
        ("zone!=", true),
        ("tier in (db, web),size", true),
        ("tier in(db)", false),
        ("tier notin (db,web)", false),
        ("zone notin (a)", true),
        ("example.org/owned in ()", true),
        ("example.org/owned in (a,)", true),
        ("in in (in,notin)", true),
        ("size>9,size < 11", true),
        ("size>10", false),
        ("size<10", false),
        ("tier>0", false),
        ("zone<1", false),
    ] {
        assert_eq!(selects(&text.parse().unwrap()), expected, "{text}");
    }
}

#[test]
fn malformed_label_selectors_are_refused() {
    let too_long = format!("a={}", "b".repeat(64));
    for text in [
        ",",
        "a,",
        "a,,b",
        "=b",
        "!",
        "!a=b",
        "a b",
        "a=b c",
        "a===b",
        "a= =b",
        "a=(b)",
        "a in b",
        "a in (b",
        "a in (b))",
        "a in (b c)",
        "a in (b) c",
        "a inn (b)",
        "a>b",
        "a>",
        "a>-1",
        "a>=1",
        "-a",
        "a/b/c",
        "/a",
        "A_B/c",
        "a=é",
        "é",
        &too_long,
    ] {
        assert!(text.parse::<LabelSelector>().is_err(), "{text}");
    }
}

fn expression(key: &str, operator: &str, values: &[&str]) -> Value {
    json!({"matchExpressions": [{"key": key, "operator": operator, "values": values}]})
}

#[test]
fn the_object_form_means_the_same_as_the_text() {
    for (object, text) in [
        (json!(null), ""),
        (json!({"matchLabels": null}), ""),
        (json!({"matchLabels": {"a": "b", "c": ""}}), "a=b,c="),
        (expression("a", "In", &["b", "c"]), "a in (b,c)"),
        (expression("a", "NotIn", &["b"]), "a!=b"),
        (expression("a", "Exists", &[]), "a"),
        (expression("a", "DoesNotExist", &[]), "!a"),
    ] {
        let selector = LabelSelector::from_object(&object).unwrap();
        assert_eq!(selector, text.parse().unwrap());
        assert_eq!(selector.is_empty(), text.is_empty());
    }
    for object in [
        json!("a=b"),
        json!({"a": "b"}),
        json!({"matchLabels": {"a": 1}}),
        expression("a", "In", &[]),
        expression("a", "Exists", &["b"]),
        expression("a", "Gt", &["1"]),
        expression("a b", "Exists", &[]),
    ] {
        assert!(LabelSelector::from_object(&object).is_err(), "{object}");
    }
}

#[test]
fn field_selectors_match() {
    let fields = json!({"metadata.name": "a", "reason": r"x,y=z\"});
    for (text, expected) in [
        ("", true),
        ("metadata.name=a", true),
        ("metadata.name==a,", true),
        ("metadata.name=b", false),
        ("metadata.name!=a", false),
        ("metadata.namespace=", true),
        ("metadata.namespace!=", false),
        (r"reason=x\,y\=z\\,metadata.name=a", true),
        (r"reason=x\,y\=z\\,metadata.name=b", false),
    ] {
        let selector: FieldSelector = text.parse().unwrap();
        let found = selector.matches(|field| Some(fields.get(field)?.as_str()?.into()));
        assert_eq!(found, expected, "{text}");
    }
    let selector: FieldSelector = "a=1,b!=2".parse().unwrap();
    assert_eq!(selector.fields().collect::<Vec<_>>(), ["a", "b"]);
}

#[test]
fn malformed_field_selectors_are_refused() {
    for text in ["a", "a in (b)", "a=b=c", "a!==b", r"a=\n", r"a=b\"] {
        assert!(text.parse::<FieldSelector>().is_err(), "{text}");
    }
}
