//! Join tokens last 15 minutes. The bootstrap controller extends one for as long as it runs, but
//! makes no new one once the cluster has deleted it.

use kube::ResourceExt;
use kube::api::ListParams;

use super::replaceable;
use crate::api::{Scope, Snapshot};
use crate::object::{Known, text};
use crate::{ApiClient, ApiError, ClusterRef};

const TOKEN: &str = "/spec/joinConfiguration/discovery/bootstrapToken/token";

struct Joining {
    machine: String,
    /// The public half of the token.
    token_id: String,
    provider_id: Option<String>,
}

/// The machines that can never join, because their token is gone from `workload`.
pub async fn stranded_machines(
    api: &ApiClient,
    workload: &ApiClient,
    cluster: &ClusterRef,
) -> Result<Vec<String>, ApiError> {
    let kinds = [Known::Cluster, Known::Machine, Known::KubeadmConfig];
    let scopes = kinds.map(|kind| Scope::of(cluster, kind));
    let mut stranded = Vec::new();
    for joining in api.until(&scopes, |seen| Ok(joining(seen))).await {
        let secret = format!("bootstrap-token-{}", joining.token_id);
        if workload.secret("kube-system", &secret).await?.is_some() {
            continue;
        }
        // It may have joined while no controller was looking.
        let (nodes, all) = (Known::Node.resource(), ListParams::default());
        let has_node = workload.list(&nodes, &all).await?.iter().any(|node| {
            let provider_id = text(&node.data, "/spec/providerID");
            node.name_any().split('.').next() == Some(&joining.machine)
                || provider_id.is_some_and(|id| Some(id) == joining.provider_id.as_deref())
        });
        if !has_node {
            stranded.push(joining.machine);
        }
    }
    Ok(stranded)
}

fn joining(snapshot: &Snapshot) -> Vec<Joining> {
    let joining = replaceable(snapshot).filter_map(|machine| {
        let config = text(&machine.data, "/spec/bootstrap/configRef/name")?;
        let token = text(&snapshot.named(Known::KubeadmConfig, config)?.data, TOKEN)?;
        Some(Joining {
            machine: machine.name_any(),
            token_id: token.split_once('.')?.0.to_owned(),
            provider_id: text(&machine.data, "/spec/providerID").map(Into::into),
        })
    });
    joining.collect()
}
