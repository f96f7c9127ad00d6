//! Servers in the state ERROR, which CAPO never reconciles again. It sets that state for any error
//! from creating a server, even a rate limit or a lost reply.

use kube::ResourceExt;
use kube::api::DynamicObject;

use super::replaceable;
use crate::api::{Scope, Snapshot};
use crate::object::{Known, condition, is_outdated, one_line, text};
use crate::{ApiClient, ApiError, ClusterRef};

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
    user_data_secret: Option<String>,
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
pub async fn failed_servers(
    api: &ApiClient,
    cluster: &ClusterRef,
) -> Result<Vec<FailedServer>, ApiError> {
    let scopes = scopes(cluster);
    let mut servers = api.until(&scopes, |seen| Ok(failed(seen))).await;
    for server in &mut servers {
        server.weigh_user_data(api, cluster).await?;
    }
    Ok(servers)
}

pub async fn until_failed_server(
    api: &ApiClient,
    cluster: &ClusterRef,
) -> Result<FailedServer, ApiError> {
    let scopes = scopes(cluster);
    let mut server = api.until_found(&scopes, |seen| failed(seen).pop()).await;
    server.weigh_user_data(api, cluster).await?;
    Ok(server)
}

fn scopes(cluster: &ClusterRef) -> [Scope<'_>; 3] {
    [Known::Cluster, Known::Machine, Known::OpenStackServer].map(|kind| Scope::of(cluster, kind))
}

pub(super) fn failed(snapshot: &Snapshot) -> Vec<FailedServer> {
    let in_error = snapshot.all(Known::OpenStackServer).filter(|server| {
        server.data["status"]["instanceState"] == "ERROR"
            && server.metadata.deletion_timestamp.is_none()
    });
    let describe = |server: &DynamicObject| {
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
            failure: failure(server),
            machine,
            user_data_secret: text(&server.data, "/spec/userDataRef/name").map(Into::into),
        })
    };
    in_error.filter_map(describe).collect()
}

fn failure(server: &DynamicObject) -> Failure {
    if let Some(id) = text(&server.data, "/status/instanceID") {
        return Failure::NotBuilt { id: id.to_owned() };
    }
    let message = condition(server, "InstanceReady").and_then(|ready| ready["message"].as_str());
    let message = one_line(message.unwrap_or("CAPO recorded no reason"));
    // The status code survives only in gophercloud's wording.
    let is_answered = |code| message.contains(&format!("but got {code} instead"));
    match REFUSALS.into_iter().any(is_answered) {
        true => Failure::Refused(message),
        false => Failure::Passing(message),
    }
}

impl FailedServer {
    /// Nova's refusal quotes all of the user data, and so does not fit into the condition.
    async fn weigh_user_data(
        &mut self,
        api: &ApiClient,
        cluster: &ClusterRef,
    ) -> Result<(), ApiError> {
        let Some(name) = &self.user_data_secret else {
            return Ok(());
        };
        let secret = api.secret(&cluster.namespace, name).await?;
        let data = secret.and_then(|secret| secret.data?.remove("value"));
        let size = data.map_or(0, |data| data.0.len().div_ceil(3) * 4);
        if size > USER_DATA_LIMIT {
            self.failure = Failure::Refused(format!(
                "its user data is {size} bytes in base64, over Nova's limit of {USER_DATA_LIMIT}; \
                 shorten the files and commands of its kubeadmConfigSpec"
            ));
        }
        Ok(())
    }
}
