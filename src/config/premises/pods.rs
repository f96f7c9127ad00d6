//! What the site changes in the workloads of the providers and add-ons.

use serde::Serialize;
use serde_json::{Value, json};

use super::images::Replacements;
use crate::digest::sha256;
use crate::{Origin, Plan, Site, secret};

const SECRET: &str = "capo-boot-site";
const CA_KEY: &str = "ca.pem";
const CA_FOLDER: &str = "/etc/capo-boot-ca";
const POD_TEMPLATES: [&str; 2] = ["/spec/template", "/spec/jobTemplate/spec/template"];

#[derive(Clone, Default, PartialEq, Serialize)]
pub struct PodEdits {
    images: Replacements,
    is_sealed: bool,
    /// The content of the Secret, for pods that call the cloud: variables, and perhaps the CAs.
    outside: Vec<(&'static str, String)>,
}

impl Plan {
    pub fn pod_edits(&self, site: &Site, calls_the_cloud: bool) -> PodEdits {
        let (route, mut outside) = (&self.premises.route, Vec::new());
        if let Some(proxy) = &route.proxy {
            let endpoint = site.api_endpoint.iter().map(|(host, _)| host);
            let exempt = [&self.nodes.no_proxy]
                .into_iter()
                .chain(&site.subnets)
                .chain(endpoint);
            outside.extend([
                ("HTTP_PROXY", proxy.http.clone()),
                ("HTTPS_PROXY", proxy.https.clone()),
                ("NO_PROXY", Vec::from_iter(exempt.cloned()).join(",")),
            ]);
        }
        outside.extend((!route.ca_pem.is_empty()).then(|| (CA_KEY, route.ca_pem.clone())));
        outside.retain(|_| calls_the_cloud);
        PodEdits {
            images: self.premises.images.clone(),
            is_sealed: site.is_sealed,
            outside,
        }
    }
}

impl PodEdits {
    /// `None` if they change nothing.
    pub fn digest(&self) -> Option<String> {
        (*self != Self::default()).then(|| sha256(json!(self).to_string()))
    }

    /// What the edited pods need in their namespace.
    pub fn secret(&self, namespace: &str) -> Option<Value> {
        let entries = self.outside.iter().map(|(key, text)| (*key, text.as_str()));
        let mut secret = secret::new(SECRET, entries, &Origin::file("capo-boot.yaml"));
        secret.tree.put("metadata.namespace", namespace);
        (!self.outside.is_empty()).then(|| secret.tree.to_value())
    }

    pub fn apply(&self, object: &mut Value) {
        if object["kind"] == "CustomResourceDefinition" {
            return;
        }
        self.images.apply(object);
        for pointer in POD_TEMPLATES {
            let template = object.pointer_mut(pointer);
            if let Some(template) = template.filter(|it| it["spec"]["containers"].is_array()) {
                self.edit_pod(template);
            }
        }
    }

    fn edit_pod(&self, template: &mut Value) {
        for list in ["/spec/containers", "/spec/initContainers"] {
            let containers = template.pointer_mut(list).and_then(Value::as_array_mut);
            for container in containers.into_iter().flatten().filter(|it| it.is_object()) {
                self.edit_container(container);
            }
        }
        if self.outside.iter().any(|(key, _)| *key == CA_KEY) {
            let source = json!({"secretName": SECRET, "items": [{"key": CA_KEY, "path": CA_KEY}]});
            include(
                &mut template["spec"],
                "volumes",
                json!({"name": SECRET, "secret": source}),
            );
        }
        if !self.outside.is_empty() {
            let checksum =
                json!({"checksum/capo-boot-site": sha256(json!(self.outside).to_string())});
            machinery::patch::merge(template, &json!({"metadata": {"annotations": checksum}}));
        }
    }

    fn edit_container(&self, container: &mut Value) {
        if self.is_sealed && container["imagePullPolicy"] != "Never" {
            container["imagePullPolicy"] = "IfNotPresent".into();
        }
        for (key, _) in &self.outside {
            if *key == CA_KEY {
                // Go reads these folders as well as the system's one file.
                let folders = format!("{CA_FOLDER}:/etc/ssl/certs");
                include(
                    container,
                    "env",
                    json!({"name": "SSL_CERT_DIR", "value": folders}),
                );
                let mount = json!({"name": SECRET, "mountPath": CA_FOLDER, "readOnly": true});
                include(container, "volumeMounts", mount);
            } else {
                let source = json!({"secretKeyRef": {"name": SECRET, "key": key}});
                include(container, "env", json!({"name": key, "valueFrom": source}));
            }
        }
    }
}

/// An item of that name which is there already is the user's, and stays.
fn include(map: &mut Value, key: &str, item: Value) {
    match &mut map[key] {
        Value::Array(items) if items.iter().any(|it| it["name"] == item["name"]) => {}
        Value::Array(items) => items.push(item),
        other => *other = json!([item]),
    }
}
