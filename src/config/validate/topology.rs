//! Checks a Cluster's variables against its class. The webhook does so only once the class has
//! been reconciled, which is too late for a dry run.

use machinery::schema::Schema;
use serde_json::json;

use super::faults_in;
use crate::document::Document;
use crate::tree::Tree;
use crate::{Fault, fields};

pub(crate) fn faults(cluster: &Document, class: &Document) -> Vec<Fault> {
    let Some(topology) = cluster.tree.get("spec.topology") else {
        return Vec::new();
    };
    let declared = class.tree.items_at("spec.variables");
    let given = topology.items_at("variables");
    let pools = topology.items_at("workers.machineDeployments").iter();
    let pools = pools.chain(topology.get("controlPlane"));
    let overrides = pools.flat_map(|pool| pool.items_at("variables.overrides"));

    let all = given.iter().chain(overrides);
    let mut faults: Vec<_> = all.flat_map(|it| faults_of(it, declared)).collect();
    for declaration in declared {
        let name = name_of(declaration);
        let is_needed = declaration.flag_at("required") == Some(true)
            && declaration.get("schema.openAPIV3Schema.default").is_none();
        if is_needed && !given.iter().any(|variable| name_of(variable) == name) {
            faults.push(topology.fault(format!("the class requires the variable {name}")));
        }
    }
    faults
}

fn faults_of(variable: &Tree, declared: &[Tree]) -> Vec<Fault> {
    let name = name_of(variable);
    let Some(declaration) = declared.iter().find(|it| name_of(it) == name) else {
        let known = declared.iter().map(name_of);
        return vec![variable.fault(fields::unknown("variable", name, known))];
    };
    let written = declaration
        .get("schema.openAPIV3Schema")
        .map(Tree::to_value);
    let wrapped = json!({"type": "object", "properties": {"value": written}});
    let value = json!({"value": variable.get("value").map(Tree::to_value)});
    // A schema with Cluster API's own keywords is left to the webhook.
    let schema = Schema::parse(&wrapped).ok();
    schema.map_or_else(Vec::new, |schema| {
        faults_in(variable, value, &schema, |_, _| {})
    })
}

fn name_of(variable: &Tree) -> &str {
    variable.text_at("name").unwrap_or_default()
}
