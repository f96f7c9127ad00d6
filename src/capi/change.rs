//! What applying an object to a running cluster would do, by asking that cluster's own API.

mod difference;
mod effect;
mod encryption;
mod guard;
mod present;

use serde_json::Value;

use self::difference::Difference;
pub use self::effect::Risk;
pub use self::guard::{Reason, Refusal};
pub use self::present::Present;
use crate::{ApiClient, ApiError, ObjectRef};

/// The controllers may write between our two looks at an object.
const LOOKS: usize = 5;
const AUTOSCALER_ANNOTATION: &str = "cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size";

/// An object that the cluster lacks, or has otherwise.
pub struct Edit {
    pub object: ObjectRef,
    /// What to apply.
    pub wanted: Value,
    live: Option<Value>,
    outcome: Value,
    differences: Vec<Difference>,
}

impl Edit {
    /// `None` if applying `wanted` would change nothing. Writes nothing.
    pub async fn of(api: &ApiClient, wanted: &Value) -> Result<Option<Self>, Refusal> {
        let object = ObjectRef::of(wanted);
        let mut looks = 1..LOOKS;
        loop {
            let live = api.fetch(&object).await?;
            if live.as_ref().is_some_and(is_being_deleted) {
                return Err(Reason::BeingDeleted(object.to_string()).at(""));
            }
            let wanted = without_autoscaled_replicas(wanted, live.is_some());
            let outcome = match api.outcome_of(&wanted).await {
                // Its namespace does not exist yet.
                Err(error) if error.is_not_found() && live.is_none() => wanted.clone(),
                Err(error @ (ApiError::Refused { .. } | ApiError::UnknownKind { .. })) => {
                    return Err(guard::explain(api, &wanted, live.as_ref(), error).await);
                }
                outcome => outcome?,
            };
            let mut differences = Vec::new();
            if let Some(live) = &live {
                differences = difference::between(live, &outcome);
                if differences.is_empty() {
                    return Ok(None);
                }
                let revision = |object: &Value| object["metadata"]["resourceVersion"].clone();
                if revision(live) != revision(&outcome) && looks.next().is_some() {
                    continue;
                }
            }
            return Ok(Some(Self {
                object,
                wanted,
                live,
                outcome,
                differences,
            }));
        }
    }

    /// For an object that the API can judge only after other edits. It may show differences
    /// that defaulting would remove.
    pub async fn unjudged(api: &ApiClient, wanted: &Value) -> Result<Option<Self>, ApiError> {
        let object = ObjectRef::of(wanted);
        let live = api.fetch(&object).await?;
        let wanted = without_autoscaled_replicas(wanted, live.is_some());
        let mut outcome = live.clone().unwrap_or_default();
        machinery::patch::merge(&mut outcome, &wanted);
        let differences = live.as_ref().map(|it| difference::between(it, &outcome));
        if differences.as_ref().is_some_and(Vec::is_empty) {
            return Ok(None);
        }
        Ok(Some(Self {
            object,
            wanted,
            live,
            outcome,
            differences: differences.unwrap_or_default(),
        }))
    }

    pub fn is_new(&self) -> bool {
        self.live.is_none()
    }

    /// A line for each field that changes. Where a pool gets another template, one of `others`,
    /// they say how that differs from the old one.
    pub async fn details(&self, api: &ApiClient, others: &[Self]) -> Result<Vec<String>, ApiError> {
        let mut lines = Vec::new();
        for difference in &self.differences {
            let Some((old, new)) = self.swapped_template(difference, others) else {
                lines.push(difference.describe(&self.object.kind));
                continue;
            };
            let old = api.fetch(&old).await?.unwrap_or_default();
            let inner = difference::within(&old, &new.outcome, "/spec/template/spec");
            match inner.is_empty() || old.is_null() {
                true => lines.push(difference.describe(&self.object.kind)),
                false => lines.extend(inner.iter().map(|it| it.describe(&new.object.kind))),
            }
        }
        Ok(lines)
    }

    fn swapped_template<'a>(
        &self,
        difference: &Difference,
        others: &'a [Self],
    ) -> Option<(ObjectRef, &'a Self)> {
        let kind = match difference.path() {
            path if path.ends_with(".infrastructureRef.name") => "OpenStackMachineTemplate",
            path if path.ends_with(".configRef.name") => "KubeadmConfigTemplate",
            _ => return None,
        };
        let is_it =
            |other: &&Self| other.object.kind == kind && difference.after == other.object.name;
        let new = others.iter().find(is_it)?;
        let old = ObjectRef {
            name: difference.before.as_str()?.to_owned(),
            ..new.object.clone()
        };
        Some((old, new))
    }
}

fn is_being_deleted(object: &Value) -> bool {
    !object["metadata"]["deletionTimestamp"].is_null()
}

/// The count in a manifest is only where such a group starts.
fn without_autoscaled_replicas(wanted: &Value, exists: bool) -> Value {
    let mut wanted = wanted.clone();
    if exists
        && wanted["kind"] == "MachineDeployment"
        && !wanted["metadata"]["annotations"][AUTOSCALER_ANNOTATION].is_null()
        && let Some(Value::Object(spec)) = wanted.get_mut("spec")
    {
        spec.remove("replicas");
    }
    wanted
}

#[cfg(test)]
mod tests;
