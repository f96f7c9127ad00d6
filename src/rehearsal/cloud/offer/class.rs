//! What a ClusterClass's inline patches put into CAPO's templates, given a Cluster's variables.

use serde_json::{Value, json};

use super::template;
use crate::cloud::fields::{Fields, entries};

/// Partial specs: one for each selector and each set of variables.
pub(super) fn patched_values(objects: &[Value]) -> Vec<Value> {
    let of_kind = |kind| objects.iter().filter(move |object| object["kind"] == kind);
    let mut specs = Vec::new();
    for cluster in of_kind("Cluster") {
        let topology = &cluster["spec"]["topology"];
        let name = topology["classRef"]
            .get("name")
            .unwrap_or(&topology["class"]);
        for class in of_kind("ClusterClass").filter(|class| class["metadata"]["name"] == *name) {
            for variables in variable_sets(cluster, class) {
                specs.extend(apply_patches(class, &variables));
            }
        }
    }
    specs
}

/// The Cluster's variables, and the same with each override.
fn variable_sets(cluster: &Value, class: &Value) -> Vec<Value> {
    let topology = &cluster["spec"]["topology"];
    let version = json!({"version": topology["version"]});
    let metadata = &cluster["metadata"];
    let workers = topology["workers"].list("machineDeployments");
    let parts = [&Value::Null, &topology["controlPlane"]]
        .into_iter()
        .chain(workers);
    let with_overrides = |part: &Value| {
        let mut variables = json!({"builtin": {
            "cluster": {
                "name": metadata["name"],
                "namespace": metadata["namespace"],
                "topology": version,
            },
            "controlPlane": version,
            "machineDeployment": version,
        }});
        let overrides = part["variables"].list("overrides");
        for variable in topology.list("variables").iter().chain(overrides) {
            variables.set(variable.text("name"), variable["value"].clone());
        }
        for declared in class["spec"].list("variables") {
            fill_default(
                &mut variables,
                declared.text("name"),
                &declared["schema"]["openAPIV3Schema"],
            );
        }
        variables
    };
    parts.map(with_overrides).collect()
}

fn fill_default(parent: &mut Value, name: &str, schema: &Value) {
    if parent[name].is_null() {
        parent.set(name, schema["default"].clone());
    }
    if let Some(value) = parent.get_mut(name) {
        for (property, schema) in entries(&schema["properties"]) {
            fill_default(value, property, schema);
        }
    }
}

fn apply_patches(class: &Value, variables: &Value) -> Vec<Value> {
    let is_enabled = |patch: &&Value| {
        let condition = patch["enabledIf"].as_str();
        let verdict = condition.and_then(|condition| template::render(condition, variables));
        verdict.is_none_or(|verdict| verdict.trim() == "true")
    };
    let patches = class["spec"].list("patches").iter().filter(is_enabled);
    let mut by_selector = json!({});
    for definition in patches.flat_map(|patch| patch.list("definitions")) {
        let selector = &definition["selector"];
        if !selector.text("kind").starts_with("OpenStack") {
            continue;
        }
        for operation in definition.list("jsonPatches") {
            if let Some(value) = value_of(operation, variables) {
                let placed = nest(operation.text("path"), value);
                combine(&mut by_selector, json!({selector.to_string(): placed}));
            }
        }
    }
    entries(&by_selector)
        .map(|(_, spec)| spec.clone())
        .collect()
}

fn value_of(operation: &Value, variables: &Value) -> Option<Value> {
    let source = &operation["valueFrom"];
    if let Some(path) = source["variable"].as_str() {
        Some(template::look_up(variables, path).clone())
    } else if let Some(text) = source["template"].as_str() {
        serde_saphyr::from_str(&template::render(text, variables)?).ok()
    } else {
        operation.get("value").cloned()
    }
}

/// An object that has `value` at a JSON pointer, and nothing else.
fn nest(path: &str, value: Value) -> Value {
    let segments = path.rsplit('/').filter(|segment| !segment.is_empty());
    segments.fold(value, |inner, segment| {
        if segment == "-" || segment.parse::<usize>().is_ok() {
            json!([inner])
        } else {
            json!({segment: inner})
        }
    })
}

fn combine(target: &mut Value, addition: Value) {
    match (target, addition) {
        (Value::Object(target), Value::Object(addition)) => {
            for (key, value) in addition {
                combine(target.entry(key).or_insert(Value::Null), value);
            }
        }
        (Value::Array(target), Value::Array(addition)) => target.extend(addition),
        (target, addition) => *target = addition,
    }
}
