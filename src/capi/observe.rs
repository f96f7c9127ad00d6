//! Reads how a cluster is doing. Nothing here writes.

mod inside;
mod picture;
mod tree;

use futures::future::try_join_all;
use serde_json::{Value, json};

pub use self::inside::{Container, Inside, Node, Pod, system_namespaces};
pub use self::picture::{Infrastructure, Machine, Picture, Server, Stage, follow, picture};
pub use self::tree::{Branch, Condition, Replicas, tree};
use crate::object::Known;
use crate::{ApiClient, ApiError};

/// Kinds that are read together.
#[derive(Clone, Copy)]
pub enum Group {
    /// Those of Cluster API and CAPO that describe a cluster.
    Management,
    Workloads,
    Nodes,
    /// OpenShift's.
    Operators,
    Events,
    Secrets,
}

impl Group {
    fn kinds(self) -> &'static [Known] {
        match self {
            Self::Management => &[
                Known::Cluster,
                Known::ClusterClass,
                Known::ClusterResourceSet,
                Known::KubeadmConfig,
                Known::KubeadmConfigTemplate,
                Known::KubeadmControlPlane,
                Known::Machine,
                Known::MachineDeployment,
                Known::MachineHealthCheck,
                Known::MachineSet,
                Known::OpenStackCluster,
                Known::OpenStackMachine,
                Known::OpenStackMachineTemplate,
                Known::OpenStackServer,
            ],
            Self::Workloads => &[Known::DaemonSet, Known::Deployment, Known::Pod],
            Self::Nodes => &[Known::Node],
            Self::Operators => &[Known::ClusterOperator, Known::ClusterVersion],
            Self::Events => &[Known::Event],
            Self::Secrets => &[Known::Secret],
        }
    }

    /// Its objects as they are, secrets included.
    pub async fn read(
        self,
        api: &ApiClient,
        namespace: Option<&str>,
    ) -> Result<Vec<Value>, ApiError> {
        let lists = self.kinds().iter().map(async |&kind| {
            let resource = kind.resource();
            // The items of a built-in kind's list do not name their kind.
            let typed = |object| {
                let mut object = json!(object);
                object["apiVersion"] = resource.api_version.as_str().into();
                object["kind"] = resource.kind.as_str().into();
                object
            };
            let objects = api.list_in(kind, namespace).await?;
            Ok::<_, ApiError>(Vec::from_iter(objects.into_iter().map(typed)))
        });
        Ok(try_join_all(lists).await?.concat())
    }
}
