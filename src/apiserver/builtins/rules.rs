//! What some kinds do beyond their schema, at each step of the write path.

use machinery::field::Error;
use serde_json::Value;

use super::{data, definition};
use crate::object::{self, items, text};
use crate::webhook::configuration::{self, Phase};
use crate::write::{Origin, Write};

const NAMESPACE_FINALIZER: &str = "kubernetes";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Rules {
    /// Defined by a CRD.
    Custom,
    /// Built in, with nothing beyond its schema.
    Plain,
    Namespace,
    Secret,
    ConfigMap,
    Definition,
    Webhooks(Phase),
}

impl Rules {
    pub(super) fn of(group: &str, kind: &str) -> Self {
        const ADMISSION: &str = "admissionregistration.k8s.io";
        match (group, kind) {
            ("", "Namespace") => Self::Namespace,
            ("", "Secret") => Self::Secret,
            ("", "ConfigMap") => Self::ConfigMap,
            ("apiextensions.k8s.io", "CustomResourceDefinition") => Self::Definition,
            (ADMISSION, "MutatingWebhookConfiguration") => Self::Webhooks(Phase::Mutating),
            (ADMISSION, "ValidatingWebhookConfiguration") => Self::Webhooks(Phase::Validating),
            _ => Self::Plain,
        }
    }

    pub(crate) fn configures_server(self) -> bool {
        matches!(self, Self::Definition | Self::Webhooks(_))
    }

    /// Defaults that a schema cannot state. They count as the writer's own fields.
    pub(crate) fn normalize(self, new: &mut Value) -> Vec<Error> {
        match self {
            Self::Secret => return data::normalize_secret(new),
            Self::ConfigMap => data::drop_empty_maps(new),
            Self::Definition => definition::normalize(new),
            Self::Namespace => label_with_name(new),
            _ => {}
        }
        Vec::new()
    }

    /// Sets the fields that belong to the server.
    pub(crate) fn prepare(self, write: &Write, old: Option<&Value>, new: &mut Value) {
        match (self, old) {
            (Self::Definition, _) => definition::establish(write, new),
            (Self::Namespace, None) => {
                if items(new, "spec.finalizers").is_empty() {
                    object::set(new, "spec.finalizers", [NAMESPACE_FINALIZER]);
                }
                object::set(new, "status.phase", "Active");
            }
            (Self::Namespace, Some(old)) if write.origin != Origin::Collector => {
                object::copy(new, "spec", old);
                object::copy(new, "status.phase", old);
            }
            _ => {}
        }
    }

    /// Called only for an object that fits its schema.
    pub(crate) fn validate(self, write: &Write, old: Option<&Value>, new: &Value) -> Vec<Error> {
        match self {
            Self::Secret => data::validate_secret(old, new),
            Self::ConfigMap => data::validate_config_map(old, new),
            Self::Definition => definition::validate(write, old, new),
            Self::Webhooks(_) => configuration::validate(new),
            Self::Namespace => items(new, "spec.finalizers")
                .iter()
                .filter(|name| *name != NAMESPACE_FINALIZER)
                .map(|name| Error::not_supported("spec.finalizers", name, &[NAMESPACE_FINALIZER]))
                .collect(),
            Self::Custom | Self::Plain => Vec::new(),
        }
    }

    pub(crate) fn begin_deletion(self, object: &mut Value) {
        match self {
            Self::Namespace => object::set(object, "status.phase", "Terminating"),
            Self::Definition => definition::begin_deletion(object),
            _ => {}
        }
    }

    /// Whether finalizers keep a deleted object.
    pub(crate) fn is_held(self, object: &Value) -> bool {
        !items(object, "metadata.finalizers").is_empty()
            || (self == Self::Namespace && !items(object, "spec.finalizers").is_empty())
    }
}

/// So that a selector can pick a namespace by name.
fn label_with_name(namespace: &mut Value) {
    let name = text(namespace, "metadata.name").to_owned();
    object::set_if_absent(namespace, "metadata.labels", serde_json::Map::new());
    if let Some(Value::Object(labels)) = object::get_mut(namespace, "metadata.labels") {
        labels.insert("kubernetes.io/metadata.name".to_owned(), name.into());
    }
}
