//! Servers in the state ERROR, which CAPO never reconciles again. It sets that state for any error
//! from creating a server, even a rate limit or a lost reply.

use kube::ResourceExt;
use kube::api::DynamicObject;

use super::replaceable;
use crate::api::{Scope, Snapshot};
use crate::object::{Known, condition, is_outdated, one_line, text};
use crate::{ApiClient, ClusterRef};

/// Nova's limit, on the base64 text.
const USER_DATA_LIMIT: usize = 65_535;
/// The answers that asking again would not change.
const REFUSALS: [u16; 4] = [400, 403, 404, 413];

#[derive(Debug, PartialEq, Eq)]
pub struct FailedServer {
    pub name: String,
    pub failure: Failure,
    /// The bastion has none.
    pub(super) machine: Option<String>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Failure {
    /// The request or its answer was lost, or the cloud was busy.
    Passing(String),
    Refused(String),
    /// Nova accepted the server, and then failed to build it.
    NotBuilt {
        id: String,
    },
}

/// Those that have failed by now.
pub async fn failed_servers(api: &ApiClient, cluster: &ClusterRef) -> Vec<FailedServer> {
    api.until(&scopes(cluster), |seen| Ok(failed(seen))).await
}

pub async fn until_failed_server(api: &ApiClient, cluster: &ClusterRef) -> FailedServer {
    api.until_found(&scopes(cluster), |seen| failed(seen).pop())
        .await
}

fn scopes(cluster: &ClusterRef) -> [Scope<'_>; 4] {
    let kinds = [
        Known::Cluster,
        Known::Machine,
        Known::OpenStackServer,
        Known::Secret,
    ];
    kinds.map(|kind| Scope::of(cluster, kind))
}

pub(super) fn failed(snapshot: &Snapshot) -> Vec<FailedServer> {
    let describe = |server: &DynamicObject| {
        let failure = oversized(snapshot, server).or_else(|| failure(server))?;
        let name = server.name_any();
        let mut owners = server.owner_references().iter();
        let machine = match owners.any(|owner| owner.kind == "OpenStackCluster") {
            true => None,
            false => replaceable(snapshot)
                .find(|machine| machine.data["spec"]["infrastructureRef"]["name"] == name)
                // An outdated one is on its way out.
                .filter(|machine| !is_outdated(machine))
                .map(|machine| Some(machine.name_any()))?,
        };
        Some(FailedServer {
            name,
            failure,
            machine,
        })
    };
    let servers = snapshot.all(Known::OpenStackServer);
    let staying = servers.filter(|server| server.metadata.deletion_timestamp.is_none());
    staying.filter_map(describe).collect()
}

/// Nova's refusal quotes all of the user data, so CAPO cannot even record it in a condition.
fn oversized(snapshot: &Snapshot, server: &DynamicObject) -> Option<Failure> {
    let secret = snapshot.named(Known::Secret, text(&server.data, "/spec/userDataRef/name")?)?;
    let size = text(&secret.data, "/data/value")?.len();
    (size > USER_DATA_LIMIT).then(|| {
        Failure::Refused(format!(
            "its user data is {size} bytes in base64, over Nova's limit of {USER_DATA_LIMIT}; \
             shorten the files and commands of its kubeadmConfigSpec"
        ))
    })
}

fn failure(server: &DynamicObject) -> Option<Failure> {
    if server.data["status"]["instanceState"] != "ERROR" {
        return None;
    }
    if let Some(id) = text(&server.data, "/status/instanceID") {
        return Some(Failure::NotBuilt { id: id.to_owned() });
    }
    let message = condition(server, "InstanceReady").and_then(|ready| ready["message"].as_str());
    let message = one_line(message.unwrap_or("CAPO recorded no reason"));
    // The status code survives only in gophercloud's wording.
    let is_answered = |code| message.contains(&format!("but got {code} instead"));
    Some(match REFUSALS.into_iter().any(is_answered) {
        true => Failure::Refused(message),
        false => Failure::Passing(message),
    })
}
