//! Calico's GlobalNetworkPolicies: one denies pods some networks, and the next allows the rest.

use serde_json::{Value, json};

use super::catalogue;
use crate::fields::Fields;
use crate::scalars::{cidr, count, list_of, text};
use crate::tree::Tree;

pub(super) fn read(fields: &mut Fields, defaults: &Value) -> Vec<Tree> {
    let deny = ["denyPriority", "denyEgressCidrs", "denyv6EgressCidrs"];
    let allow = ["allowPriority", "allowEgressCidrs", "allowv6EgressCidrs"];
    let mut deny = policy(fields, defaults, "Deny", deny);
    let key = "denyNamespaceSelector";
    let selector = fields.optional(key, text).map(Value::from);
    deny.put(
        "spec.namespaceSelector",
        selector.unwrap_or_else(|| defaults[key].clone()),
    );
    vec![deny, policy(fields, defaults, "Allow", allow)]
}

fn policy(fields: &mut Fields, defaults: &Value, action: &str, keys: [&'static str; 3]) -> Tree {
    let [priority, v4, v6] = keys;
    let order = fields.optional(priority, count).map(Value::from);
    let rules = [(4, v4), (6, v6)].into_iter().filter_map(|(version, key)| {
        let nets = fields.optional(key, list_of(cidr)).map(Value::from);
        let nets = nets.unwrap_or_else(|| defaults[key].clone());
        // To Calico, no network means every network.
        (nets != json!([]))
            .then(|| json!({"action": action, "ipVersion": version, "destination": {"nets": nets}}))
    });
    catalogue::tree(&json!({
        "apiVersion": "projectcalico.org/v3",
        "kind": "GlobalNetworkPolicy",
        "metadata": {"name": format!("default.{}-egress", action.to_lowercase())},
        "spec": {
            "order": order.unwrap_or_else(|| defaults[priority].clone()),
            "types": ["Egress"],
            "egress": Value::from_iter(rules),
        },
    }))
}
