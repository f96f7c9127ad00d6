//! What some kinds do beyond their schema, at each step of the write path.

use machinery::field::Error;
use serde_json::Value;

use super::{data, definition, event, finalizer, namespace};
use crate::object::{self, items};
use crate::webhook::configuration::{self, Phase};
use crate::write::{Subresource, Write, scale};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Rules {
    /// Defined by a CRD.
    Custom,
    /// Built in, with nothing beyond its schema.
    Plain,
    Namespace,
    Secret,
    ConfigMap,
    Event,
    Lease,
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
            ("" | "events.k8s.io", "Event") => Self::Event,
            ("coordination.k8s.io", "Lease") => Self::Lease,
            ("apiextensions.k8s.io", "CustomResourceDefinition") => Self::Definition,
            (ADMISSION, "MutatingWebhookConfiguration") => Self::Webhooks(Phase::Mutating),
            (ADMISSION, "ValidatingWebhookConfiguration") => Self::Webhooks(Phase::Validating),
            _ => Self::Plain,
        }
    }

    pub(crate) fn configures_server(self) -> bool {
        matches!(self, Self::Definition | Self::Webhooks(_))
    }

    /// Whether an update must name the revision that it replaces.
    pub(crate) fn needs_revision(self) -> bool {
        matches!(self, Self::Custom | Self::Lease) || self.configures_server()
    }

    pub(crate) fn is_created_by_replace(self) -> bool {
        matches!(self, Self::Event | Self::Lease)
    }

    /// Defaults that a schema cannot state. They count as the writer's own fields.
    pub(crate) fn normalize(self, new: &mut Value) {
        match self {
            Self::Secret => data::normalize_secret(new),
            Self::Definition => definition::normalize(new),
            Self::Namespace => namespace::label_with_name(new),
            Self::Webhooks(phase) => configuration::normalize(new, phase),
            _ => {}
        }
    }

    /// Sets the fields that belong to the server.
    pub(crate) fn prepare(self, write: &Write, old: Option<&Value>, new: &mut Value) {
        match (self, old) {
            (Self::Definition, _) => definition::establish(write, new),
            (Self::Namespace, _) => namespace::prepare(write, old, new),
            // Coordinated leader election is switched off in Kubernetes too.
            (Self::Lease, _) => {
                object::remove(new, "spec.strategy");
                object::remove(new, "spec.preferredHolder");
            }
            _ => {}
        }
    }

    /// Called only for an object that fits its schema.
    pub(crate) fn validate(self, write: &Write, old: Option<&Value>, new: &Value) -> Vec<Error> {
        let mut errors = match self {
            Self::Secret => data::validate_secret(old, new),
            Self::ConfigMap => data::validate_config_map(old, new),
            Self::Definition => definition::validate(write, old, new),
            Self::Webhooks(_) => configuration::validate(new),
            Self::Namespace => namespace::validate(new),
            Self::Event => event::validate(old, new),
            Self::Custom | Self::Plain | Self::Lease => {
                scale::validate(&write.resource.version, new)
            }
        };
        if matches!(
            self,
            Self::Namespace | Self::Secret | Self::ConfigMap | Self::Lease
        ) {
            errors.extend(finalizer::validate(new));
        }
        errors
    }

    pub(crate) fn warnings(self, write: &Write, old: Option<&Value>, new: &Value) -> Vec<String> {
        match (self, write.part) {
            (Self::Custom, Subresource::None) => finalizer::warnings(old, new),
            _ => Vec::new(),
        }
    }

    pub(crate) fn begin_deletion(self, object: &mut Value) {
        match self {
            Self::Namespace => {
                object::set(object, "status.phase", "Terminating");
                object::remove(object, "metadata.deletionGracePeriodSeconds");
            }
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
