//! The changes that a running cluster would not take, or would not survive.

use semver::Version;
use serde_json::{Value, json};

use super::present::version;
use super::{Edit, Present, difference, encryption};
use crate::{ApiClient, ApiError, ObjectRef};

/// How many minor versions a kubelet may be behind the API server.
const KUBELET_SKEW: u64 = 3;
/// The Secrets with the keys that every part of the cluster trusts.
const ROOT_KEYS: [&str; 4] = ["ca", "etcd", "proxy", "sa"];
const TRIAL_NAME: &str = "capo-boot-trial";

#[derive(Debug)]
pub struct Refusal {
    /// The field of the object that is at fault, as far as it is known.
    pub field: Vec<String>,
    pub reason: Reason,
}

#[derive(Debug, thiserror::Error)]
pub enum Reason {
    #[error("{0} cannot be changed in a running cluster; undo the edit, or make a new cluster")]
    Immutable(String),
    #[error("{0} cannot be changed; give the template a new name, and refer to that")]
    ImmutableTemplate(String),
    #[error("{0} is still being deleted; run `up` again once it has gone")]
    BeingDeleted(String),
    #[error(transparent)]
    Invalid(ApiError),
    #[error(
        "the control plane runs v{0}, and an upgrade to v{1} would skip a minor version; \
         go one minor version at a time"
    )]
    SkipsMinor(Version, Version),
    #[error("the control plane runs v{0}, and Kubernetes cannot go back to v{1}")]
    Downgrade(Version, Version),
    #[error(
        "workers of v{0} cannot run with a control plane of v{1}; they may be up to \
         {KUBELET_SKEW} minor versions older, and no newer"
    )]
    Skew(Version, Version),
    #[error(
        "this would remove a control-plane machine, and with no load balancer the API's address \
         belongs to one of them; the cluster could lose its API, and with it its own controllers"
    )]
    Endpoint,
    #[error(
        "this would change how etcd is encrypted, and the API servers would no longer read what \
         the others write; undo the edit, or migrate by hand and then make the files match"
    )]
    Encryption,
    /// Not the input's fault.
    #[error(transparent)]
    Api(ApiError),
}

impl Reason {
    pub(super) fn at(self, field: &str) -> Refusal {
        Refusal {
            field: field.split_terminator('.').map(Into::into).collect(),
            reason: self,
        }
    }
}

impl From<ApiError> for Refusal {
    fn from(error: ApiError) -> Self {
        Reason::Api(error).at("")
    }
}

impl Present {
    /// Judges the Kubernetes version that `object` asks for, beside the one for the control plane.
    pub fn admit_version(
        &self,
        object: &Value,
        control_plane: Option<&str>,
    ) -> Result<(), Refusal> {
        let field = match object["kind"].as_str() {
            Some("KubeadmControlPlane") => "spec.version",
            Some("Cluster") => "spec.topology.version",
            Some("MachineDeployment") => "spec.template.spec.version",
            _ => return Ok(()),
        };
        let Some(wanted) = version(field.split('.').fold(object, |value, key| &value[key])) else {
            return Ok(());
        };
        let reason = match (&self.control_plane_versions, version(&json!(control_plane))) {
            (_, Some(above)) if object["kind"] == "MachineDeployment" => {
                let is_skewed =
                    wanted.minor > above.minor || wanted.minor + KUBELET_SKEW < above.minor;
                is_skewed.then_some(Reason::Skew(wanted, above))
            }
            (Some((oldest, _)), _) if wanted.minor > oldest.minor + 1 => {
                Some(Reason::SkipsMinor(oldest.clone(), wanted))
            }
            (Some((_, newest)), _) if wanted.minor < newest.minor => {
                Some(Reason::Downgrade(newest.clone(), wanted))
            }
            _ => None,
        };
        reason.map_or(Ok(()), |reason| Err(reason.at(field)))
    }

    /// Judges what the cluster's own webhooks let through.
    pub fn admit(&self, edit: &Edit) -> Result<(), Refusal> {
        if edit.object.kind == "Cluster" {
            let parts = [
                "spec.controlPlaneRef",
                "spec.infrastructureRef",
                "spec.clusterNetwork",
            ];
            if let Some(part) = parts.into_iter().find(|part| edit.touches(part)) {
                return Err(Reason::Immutable(format!("{part} of {}", edit.object)).at(part));
            }
        }
        let is_root_key = |purpose: &str| edit.object.name == format!("{}-{purpose}", self.name);
        if edit.object.kind == "Secret"
            && ROOT_KEYS.into_iter().any(is_root_key)
            && edit.touches("data")
        {
            return Err(Reason::Immutable(format!("the data of {}", edit.object)).at("data"));
        }
        if self.changes_encryption(edit) {
            return Err(Reason::Encryption.at(""));
        }
        if self.is_endpoint_a_machines && edit.ends_control_plane_machines(self) {
            return Err(Reason::Endpoint.at(""));
        }
        Ok(())
    }

    fn changes_encryption(&self, edit: &Edit) -> bool {
        if edit.object.kind == "Secret" {
            let name = &edit.object.name;
            let is_source =
                |(secret, key): &(String, String)| secret == name && edit.changes_key(key);
            return (*name == format!("{}-etcd-key", self.name) && edit.touches("data"))
                || self.encryption_source.as_ref().is_some_and(is_source);
        }
        let file = encryption::file(&edit.outcome);
        let mut segments = edit.differences.iter().flat_map(|it| &it.segments);
        segments.any(|segment| segment == encryption::FLAG || Some(segment.as_str()) == file)
    }
}

/// Finds the field behind a refusal. CAPO's own message says only that the spec cannot be modified.
pub(super) async fn explain(
    api: &ApiClient,
    wanted: &Value,
    live: Option<&Value>,
    error: ApiError,
) -> Refusal {
    let invalid = |error| Reason::Invalid(error).at("");
    let Some(live) = live else {
        return invalid(error);
    };
    // If it passes as a new object, only the one in the cluster is in the way.
    let mut as_new = wanted.clone();
    machinery::patch::merge(&mut as_new, &json!({"metadata": {"name": TRIAL_NAME}}));
    let Ok(fresh) = api.outcome_of(&as_new).await else {
        return invalid(error);
    };
    let object = ObjectRef::of(wanted);
    let differences = difference::within(live, &fresh, "/spec");
    let is_template = object.kind.ends_with("Template");
    for difference in &differences {
        let Some(field) = difference.segments.first() else {
            continue;
        };
        // All else stays as it is, so a refusal is this field's.
        let mut trial = wanted.clone();
        trial["spec"] = live["spec"].clone();
        trial["spec"][field] = Value::Null;
        machinery::patch::merge(&mut trial, &json!({"spec": {field: wanted["spec"][field]}}));
        if is_template || api.outcome_of(&trial).await.is_err() {
            let path = format!("spec.{}", difference.path());
            let named = format!("{path} of {object}");
            return match is_template {
                true => Reason::ImmutableTemplate(named).at(&path),
                false => Reason::Immutable(named).at(&path),
            };
        }
    }
    invalid(error)
}
