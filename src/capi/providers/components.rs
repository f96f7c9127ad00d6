//! The edits that make upstream's components work without cert-manager or workers.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::object::Known;

const INJECT_CA_ANNOTATION: &str = "cert-manager.io/inject-ca-from";
const CONTROL_PLANE_TAINT: &str = "node-role.kubernetes.io/control-plane";

pub(super) const WEBHOOK_KINDS: [Known; 2] = [
    Known::MutatingWebhookConfiguration,
    Known::ValidatingWebhookConfiguration,
];

pub(super) fn is_cert_managers(object: &Value) -> bool {
    let api_version = object["apiVersion"].as_str();
    api_version.is_some_and(|version| version.starts_with("cert-manager.io/"))
}

/// Makes every webhook that the object declares trust `ca_pem`, as cert-manager's injector would.
pub(super) fn trust(object: &mut Value, ca_pem: &[u8]) {
    let set_bundle = |webhook: &mut Value| {
        if let Some(Value::Object(client)) = webhook.get_mut("clientConfig") {
            client.insert("caBundle".into(), BASE64_STANDARD.encode(ca_pem).into());
        }
    };
    if let Some(conversion) = object.pointer_mut("/spec/conversion/webhook") {
        set_bundle(conversion);
    }
    if let Some(Value::Array(webhooks)) = object.get_mut("webhooks") {
        webhooks.iter_mut().for_each(set_bundle);
    }
    if let Some(Value::Object(annotations)) = object.pointer_mut("/metadata/annotations") {
        annotations.remove(INJECT_CA_ANNOTATION);
    }
}

/// Lets a Deployment's pods run in a cluster that has only control-plane nodes.
pub(super) fn tolerate_control_plane(object: &mut Value) {
    let Some(Value::Object(pod)) = object.pointer_mut("/spec/template/spec") else {
        return;
    };
    if let Value::Array(tolerations) = pod.entry("tolerations").or_insert(json!([]))
        && !tolerations.iter().any(|t| t["key"] == CONTROL_PLANE_TAINT)
    {
        tolerations.push(json!({"key": CONTROL_PLANE_TAINT, "effect": "NoSchedule"}));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::object::items;

    #[test]
    fn every_local_webhook_trusts_the_ca_and_is_named_in_the_certificate() {
        let local = crate::providers::local("CA").unwrap();
        let mut webhooks = 0;
        for object in &local.objects {
            let conversion = object.pointer("/spec/conversion/webhook");
            for webhook in items(object, "/webhooks").iter().chain(conversion) {
                let client = &webhook["clientConfig"];
                let [name, namespace] =
                    ["name", "namespace"].map(|key| client["service"][key].as_str().unwrap());
                assert_eq!(client["caBundle"], "Q0E=");
                assert!(
                    local
                        .webhook_names
                        .contains(&format!("{name}.{namespace}.svc"))
                );
                webhooks += 1;
            }
        }
        assert!(webhooks > 30, "only {webhooks} webhooks");
    }

    #[test]
    fn the_toleration_is_added_once() {
        let mut deployment = json!({"spec": {"template": {"spec": {}}}});
        tolerate_control_plane(&mut deployment);
        tolerate_control_plane(&mut deployment);
        assert_eq!(
            deployment["spec"]["template"]["spec"]["tolerations"],
            json!([{"key": CONTROL_PLANE_TAINT, "effect": "NoSchedule"}])
        );
    }
}
