//! Machines that no object owns, and that never get a node as far as Cluster API knows.

use kube::api::DynamicObject;

use crate::api::{Scope, Snapshot};
use crate::object::{Known, is_true};
use crate::{ApiClient, ApiError, ClusterRef};

const KINDS: [Known; 3] = [
    Known::Machine,
    Known::OpenStackMachine,
    Known::OpenStackServer,
];

pub struct Machines<'a> {
    pub api: &'a ApiClient,
    pub cluster: &'a ClusterRef,
    pub names: &'a [String],
}

fn is_leaving(object: &DynamicObject) -> bool {
    object.metadata.deletion_timestamp.is_some()
}

impl Machines<'_> {
    fn scopes(&self) -> [Scope<'_>; 3] {
        KINDS.map(|kind| Scope::of(self.cluster, kind))
    }

    /// Waits until `holds` for each. `awaited` goes before the first name for which it does not.
    async fn until_each(&self, awaited: &str, holds: impl Fn(&Snapshot, &str) -> bool) {
        let check = |snapshot: &Snapshot| {
            let behind = self.names.iter().find(|name| !holds(snapshot, name));
            behind.map_or(Ok(()), |name| Err(format!("{awaited} {name}")))
        };
        self.api.until(&self.scopes(), check).await;
    }

    /// What is applied to an object on its way out is lost.
    pub async fn until_none_is_leaving(&self) {
        self.until_each("the removal of", |snapshot, name| {
            let mut objects = KINDS.iter().filter_map(|kind| snapshot.named(*kind, name));
            !objects.any(is_leaving)
        })
        .await;
    }

    pub async fn until_one_leaves(&self) {
        let find = |snapshot: &Snapshot| {
            let mut machines = self
                .names
                .iter()
                .map(|name| snapshot.named(Known::Machine, name));
            machines.any(|it| it.is_none_or(is_leaving)).then_some(())
        };
        self.api.until_found(&self.scopes(), find).await;
    }

    pub async fn until_running(&self) {
        self.until_each("the server", |snapshot, name| {
            let server = snapshot.named(Known::OpenStackServer, name);
            server.is_some_and(|it| it.data["status"]["instanceState"] == "ACTIVE")
        })
        .await;
    }

    /// Waits until CAPO has put them behind its load balancer.
    pub async fn until_balanced(&self) {
        self.until_each("CAPO to finish with", |snapshot, name| {
            let machine = snapshot.named(Known::OpenStackMachine, name);
            machine.is_some_and(|it| is_true(it, "APIServerIngressReadyCondition"))
        })
        .await;
    }

    /// Ends when CAPO has removed all that it made for them.
    pub async fn remove(&self) -> Result<(), ApiError> {
        for name in self.names {
            self.api
                .delete(Known::Machine, &self.cluster.namespace, name)
                .await?;
        }
        self.until_each("the removal of", |snapshot, name| {
            KINDS
                .iter()
                .all(|kind| snapshot.named(*kind, name).is_none())
        })
        .await;
        Ok(())
    }
}
