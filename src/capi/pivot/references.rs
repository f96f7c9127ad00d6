//! Finds the Secrets and ConfigMaps that a spec names. clusterctl follows none of these, and so
//! leaves behind cloud credentials and the contents of files.

use kube::ResourceExt;
use serde_json::Value;

use super::Listed;
use crate::ObjectRef;

/// Fields that hold `{name, namespace}` of a Secret.
const SECRET_FIELDS: [&str; 4] = ["identityRef", "secret", "secretRef", "userDataRef"];
/// Cluster API finds these by the name `CLUSTER-PURPOSE` alone.
const SECRET_PURPOSES: [&str; 6] = [
    "apiserver-etcd-client",
    "ca",
    "etcd",
    "kubeconfig",
    "proxy",
    "sa",
];

#[derive(Debug, PartialEq, Eq, Hash)]
pub(super) struct Reference {
    kind: String,
    namespace: Option<String>,
    name: String,
}

impl Reference {
    pub(super) fn named(object: &ObjectRef) -> Self {
        Self {
            kind: object.kind.clone(),
            namespace: Some(object.namespace.clone()),
            name: object.name.clone(),
        }
    }

    pub(super) fn to(listed: &Listed) -> Self {
        Self {
            kind: listed.kind().to_owned(),
            namespace: listed.object.namespace(),
            name: listed.object.name_any(),
        }
    }
}

pub(super) fn of(listed: &Listed) -> Vec<Reference> {
    let mut finder = Finder {
        namespace: listed.object.namespace(),
        found: Vec::new(),
    };
    finder.walk("spec", &listed.object.data["spec"], false);
    if listed.kind() == "Cluster" {
        for purpose in SECRET_PURPOSES {
            let name = format!("{}-{purpose}", listed.object.name_any());
            finder.add("Secret", None, &name);
        }
    }
    finder.found
}

struct Finder {
    namespace: Option<String>,
    found: Vec<Reference>,
}

impl Finder {
    /// A ClusterClass can patch a variable's value in anywhere, so any text there may be a name.
    fn walk(&mut self, field: &str, value: &Value, in_variables: bool) {
        let in_variables = in_variables || field == "variables";
        match value {
            Value::String(name) if field == "dataSecretName" => self.add("Secret", None, name),
            Value::String(name) if field == "class" => self.add("ClusterClass", None, name),
            Value::String(name) if in_variables && field == "value" => {
                self.add("Secret", None, name);
            }
            Value::Array(items) => {
                for item in items {
                    self.walk(field, item, in_variables);
                }
            }
            Value::Object(fields) => {
                let kind = match SECRET_FIELDS.contains(&field) {
                    true => value["type"].as_str().or(Some("Secret")),
                    false if field == "classRef" => Some("ClusterClass"),
                    false => value["kind"].as_str(),
                };
                if let (Some(kind), Some(name)) = (kind, value["name"].as_str()) {
                    self.add(kind, value["namespace"].as_str(), name);
                }
                for (inner, value) in fields {
                    let within_value = in_variables && field == "value";
                    self.walk(
                        if within_value { field } else { inner },
                        value,
                        in_variables,
                    );
                }
            }
            _ => {}
        }
    }

    fn add(&mut self, kind: &str, namespace: Option<&str>, name: &str) {
        self.found.push(Reference {
            kind: kind.to_owned(),
            namespace: namespace.map(str::to_owned).or(self.namespace.clone()),
            name: name.to_owned(),
        });
    }
}
