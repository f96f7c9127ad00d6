//! Whether a pod may be placed on a Node. Resources, ports and other pods do not count.

use serde_json::Value;

use crate::json::{items, name, text, texts};

const REQUIRED_AFFINITY: &str =
    "/affinity/nodeAffinity/requiredDuringSchedulingIgnoredDuringExecution/nodeSelectorTerms";

/// Whether the node selector and the required node affinity of a pod's spec allow the Node.
pub(super) fn selects(spec: &Value, node: &Value) -> bool {
    let labels = &node["metadata"]["labels"];
    let mut selector = spec["nodeSelector"].as_object().into_iter().flatten();
    let satisfies = |term: &Value| {
        let mut expressions = items(term, "/matchExpressions").iter();
        let mut fields = items(term, "/matchFields").iter();
        expressions.all(|wanted| meets(labels[text(wanted, "/key")].as_str(), wanted))
            && fields.all(|wanted| meets(Some(name(node)), wanted))
    };
    let terms = items(spec, REQUIRED_AFFINITY);
    selector.all(|(key, value)| labels[key] == *value)
        && (terms.is_empty() || terms.iter().any(satisfies))
}

fn meets(value: Option<&str>, requirement: &Value) -> bool {
    let is_listed = texts(requirement, "/values").any(|listed| Some(listed) == value);
    let number = |text: &str| text.parse::<i64>().ok();
    let numbers = value
        .and_then(number)
        .zip(number(text(requirement, "/values/0")));
    match text(requirement, "/operator") {
        "In" => is_listed,
        "NotIn" => !is_listed,
        "Exists" => value.is_some(),
        "DoesNotExist" => value.is_none(),
        "Gt" => numbers.is_some_and(|(value, bound)| value > bound),
        "Lt" => numbers.is_some_and(|(value, bound)| value < bound),
        _ => false,
    }
}

/// The keys of the Node's taints that keep the pod away.
pub(super) fn untolerated<'a>(spec: &'a Value, node: &'a Value) -> impl Iterator<Item = &'a str> {
    let repels = |taint: &&Value| {
        let mut tolerations = items(spec, "/tolerations").iter();
        taint["effect"] != "PreferNoSchedule" && !tolerations.any(|it| tolerates(it, taint))
    };
    let taints = items(node, "/spec/taints").iter();
    taints.filter(repels).map(|taint| text(taint, "/key"))
}

fn tolerates(toleration: &Value, taint: &Value) -> bool {
    let same = |field| text(toleration, field) == text(taint, field);
    let any_or_same = |field| text(toleration, field).is_empty() || same(field);
    any_or_same("/effect")
        && match text(toleration, "/operator") {
            "Exists" => any_or_same("/key"),
            _ => same("/key") && same("/value"),
        }
}

/// Why the pod fits none of `nodes`.
pub(super) fn obstacle(spec: &Value, nodes: &[Value]) -> String {
    let selected = nodes.iter().filter(|node| selects(spec, node));
    let taints = selected.map(|node| Vec::from_iter(untolerated(spec, node)));
    match taints.min_by_key(Vec::len) {
        None => "selects no node".to_owned(),
        Some(keys) if keys.is_empty() => "has no running node".to_owned(),
        Some(keys) => format!("does not tolerate {}", keys.join(", ")),
    }
}
