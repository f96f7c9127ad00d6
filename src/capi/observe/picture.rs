//! How far a cluster's network and machines are, by its Cluster API objects.

use std::collections::{BTreeSet, HashMap};
use std::convert::Infallible;

use jiff::Timestamp;
use kube::ResourceExt;
use kube::api::DynamicObject;
use serde::Serialize;
use serde_json::Value;

use crate::api::{Scope, Snapshot};
use crate::object::{
    Known, condition, is_control_plane, is_outdated, is_true, items, one_line, text,
};
use crate::{ApiClient, ClusterRef, mend};

pub(super) const KINDS: [Known; 6] = [
    Known::Cluster,
    Known::KubeadmControlPlane,
    Known::Machine,
    Known::MachineDeployment,
    Known::OpenStackCluster,
    Known::OpenStackServer,
];

/// How far a machine is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Stage {
    Pending,
    /// Nova has accepted its server.
    Server,
    /// That is ACTIVE.
    Booted,
    Joined,
    Ready,
    Deleting,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Picture {
    /// The oldest comes first.
    pub machines: Vec<Machine>,
    pub infrastructure: Option<Infrastructure>,
    /// Whether the controllers have ever reached the cluster's API.
    pub is_initialized: bool,
    /// Why machines are not being made, replaced or removed, in the controllers' words.
    pub complaints: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Machine {
    pub name: String,
    pub stage: Stage,
    pub is_control_plane: bool,
    /// It is on its way out, since its owner now asks for something else.
    pub is_outdated: bool,
    /// It has not joined, and holds nothing.
    pub is_replaceable: bool,
    pub server: Option<Server>,
    pub node: Option<String>,
    pub certificates_expire: Option<Timestamp>,
    pub complaint: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Server {
    pub name: String,
    /// Nova's.
    pub id: Option<String>,
    pub has_failed: bool,
    /// As the user named it.
    pub image: String,
    pub complaint: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Infrastructure {
    pub name: String,
    pub is_ready: bool,
    pub has_load_balancer: bool,
    pub has_floating_ip: bool,
    pub allowed_cidrs: Vec<String>,
    pub complaint: Option<String>,
}

pub async fn picture(api: &ApiClient, cluster: &ClusterRef) -> Picture {
    let scopes = KINDS.map(|kind| Scope::of(cluster, kind));
    api.until_found(&scopes, |seen| Some(Picture::of(seen)))
        .await
}

/// Tells the picture after every change to an object.
pub async fn follow(api: &ApiClient, cluster: &ClusterRef, tell: impl Fn(Picture)) -> Infallible {
    let scopes = KINDS.map(|kind| Scope::of(cluster, kind));
    api.until_found(&scopes, |seen| {
        tell(Picture::of(seen));
        None
    })
    .await
}

impl Picture {
    fn of(snapshot: &Snapshot) -> Self {
        let Some(cluster) = snapshot.all(Known::Cluster).next() else {
            return Self::default();
        };
        let referenced =
            |field: &str, kind| snapshot.named(kind, cluster.data["spec"][field]["name"].as_str()?);
        let servers = snapshot.all(Known::OpenStackServer);
        let servers: HashMap<_, _> = servers.map(|it| (it.name_any(), it)).collect();
        let replaceable: BTreeSet<_> = mend::replaceable(snapshot)
            .map(ResourceExt::name_any)
            .collect();
        let mut machines = Vec::from_iter(snapshot.all(Known::Machine));
        machines.sort_by_key(|machine| &machine.metadata.creation_timestamp);
        let machines = machines.into_iter().map(|machine| {
            let server = text(&machine.data, "/spec/infrastructureRef/name");
            let server = server.and_then(|name| servers.get(name).copied());
            Machine::of(machine, server, replaceable.contains(&machine.name_any()))
        });
        let control_plane = referenced("controlPlaneRef", Known::KubeadmControlPlane);
        let pools = control_plane
            .into_iter()
            .chain(snapshot.all(Known::MachineDeployment));
        let topology = complaint_of(cluster, "TopologyReconciled", "False");
        Self {
            machines: machines.collect(),
            infrastructure: referenced("infrastructureRef", Known::OpenStackCluster)
                .map(Infrastructure::of),
            is_initialized: cluster.data["status"]["initialization"]["controlPlaneInitialized"]
                == true,
            complaints: pools.flat_map(pool_complaints).chain(topology).collect(),
        }
    }
}

impl Machine {
    fn of(machine: &DynamicObject, server: Option<&DynamicObject>, is_replaceable: bool) -> Self {
        let field = |pointer| text(&machine.data, pointer);
        let server_says = |pointer| server.and_then(|server| text(&server.data, pointer));
        let node = field("/status/nodeRef/name").map(str::to_owned);
        let stage = if machine.metadata.deletion_timestamp.is_some() {
            Stage::Deleting
        } else if is_true(machine, "NodeReady") {
            Stage::Ready
        } else if node.is_some() {
            Stage::Joined
        } else if server_says("/status/instanceState") == Some("ACTIVE") {
            Stage::Booted
        } else if server_says("/status/instanceID").is_some() {
            Stage::Server
        } else {
            Stage::Pending
        };
        let complaint = match stage {
            Stage::Deleting => complaint_of(machine, "Deleting", "True"),
            _ => complaint_of(machine, "Ready", "False")
                .or_else(|| complaint_of(machine, "Ready", "Unknown")),
        };
        Self {
            name: machine.name_any(),
            stage,
            is_control_plane: is_control_plane(machine),
            is_outdated: is_outdated(machine),
            is_replaceable,
            server: server.map(Server::of),
            node,
            certificates_expire: field("/status/certificatesExpiryDate")
                .and_then(|time| time.parse().ok()),
            complaint,
        }
    }
}

impl Server {
    fn of(server: &DynamicObject) -> Self {
        let field = |pointer| text(&server.data, pointer);
        let image = field("/spec/image/filter/name")
            .or_else(|| field("/spec/image/imageRef/name"))
            .or_else(|| field("/status/resolved/imageID"));
        Self {
            name: server.name_any(),
            id: field("/status/instanceID").map(str::to_owned),
            has_failed: field("/status/instanceState") == Some("ERROR"),
            image: image.unwrap_or("that it names").to_owned(),
            complaint: capos_complaint(server),
        }
    }
}

impl Infrastructure {
    fn of(infrastructure: &DynamicObject) -> Self {
        let spec = &infrastructure.data["spec"];
        let allowed = items(spec, "/apiServerLoadBalancer/allowedCIDRs").iter();
        let balancer = &spec["apiServerLoadBalancer"];
        Self {
            name: infrastructure.name_any(),
            is_ready: infrastructure.data["status"]["ready"] == true,
            has_load_balancer: balancer.is_object() && balancer["enabled"] != false,
            has_floating_ip: spec["disableAPIServerFloatingIP"] != true,
            allowed_cidrs: allowed.filter_map(Value::as_str).map(Into::into).collect(),
            complaint: capos_complaint(infrastructure),
        }
    }
}

fn complaint_of(object: &DynamicObject, name: &str, status: &str) -> Option<String> {
    let found = condition(object, name).filter(|found| found["status"] == status)?;
    Some(one_line(found["message"].as_str()?)).filter(|message| !message.is_empty())
}

/// CAPO marks a plain wait as `Info`.
fn capos_complaint(object: &DynamicObject) -> Option<String> {
    let conditions = items(&object.data, "/status/conditions").iter();
    let failed = conditions.filter(|it| it["status"] == "False" && it["severity"] != "Info");
    let mut messages = failed.filter_map(|condition| condition["message"].as_str());
    messages.find(|message| !message.is_empty()).map(one_line)
}

fn pool_complaints(pool: &DynamicObject) -> impl Iterator<Item = String> {
    let motions = ["ScalingUp", "ScalingDown", "Remediating"].into_iter();
    let messages = motions.filter_map(|motion| complaint_of(pool, motion, "True"));
    messages.map(|message| format!("{}: {message}", pool.name_any()))
}
