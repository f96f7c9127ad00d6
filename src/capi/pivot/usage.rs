//! The pivot's knowledge of references, for later changes: what belongs in the cluster, and what
//! may leave it.

use std::collections::HashSet;

use kube::api::{ApiResource, GroupVersionKind};
use serde_json::Value;

use super::references::{self, Reference};
use super::{Listed, graph, list_all, provider_resources};
use crate::{ApiClient, ApiError, ObjectRef};

/// Tells which of these objects a pivot would carry into the cluster.
pub fn is_carried(objects: &[&Value]) -> impl Fn(&Value) -> bool + use<> {
    let listed = objects.iter().filter_map(|&value| {
        let object: kube::api::DynamicObject = serde_json::from_value(value.clone()).ok()?;
        let kind = GroupVersionKind::try_from(object.types.as_ref()?).ok()?;
        Some(Listed {
            resource: ApiResource::from_gvk(&kind),
            object,
        })
    });
    let carried: HashSet<_> = graph::select(listed.collect())
        .iter()
        .map(Reference::to)
        .collect();
    move |value| carried.contains(&Reference::named(&ObjectRef::of(value)))
}

/// Those of `leaving` that an object which stays refers to, directly or through others of them.
pub async fn in_use(api: &ApiClient, leaving: &[ObjectRef]) -> Result<Vec<ObjectRef>, ApiError> {
    if leaving.is_empty() {
        return Ok(Vec::new());
    }
    let mut users = list_all(api, &provider_resources(api).await?).await?;
    // An emptied MachineSet outlives its rollout for a moment.
    users.retain(|listed| {
        listed.kind() != "MachineSet" || listed.object.data["spec"]["replicas"] != 0
    });
    let mut unused: HashSet<_> = leaving.iter().map(Reference::named).collect();
    loop {
        let staying = users
            .iter()
            .filter(|it| !unused.contains(&Reference::to(it)));
        let named: HashSet<_> = staying.flat_map(references::of).collect();
        if unused.is_disjoint(&named) {
            let used = leaving
                .iter()
                .filter(|it| !unused.contains(&Reference::named(it)));
            return Ok(used.cloned().collect());
        }
        unused.retain(|it| !named.contains(it));
    }
}
