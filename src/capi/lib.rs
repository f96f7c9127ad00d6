//! Cluster API's providers: installing them, supervising their controllers, judging a cluster's
//! readiness, the pivot, and changes afterwards. Any API server is reached only by its kubeconfig.

mod api;
pub mod census;
pub mod certificates;
pub mod change;
pub mod delivery;
mod egress;
pub mod kubeconfig;
mod lease;
pub mod mend;
mod object;
pub mod observe;
pub mod openshift;
pub mod pivot;
pub mod providers;
pub mod readiness;
pub mod standalone;
mod supervisor;

use std::sync::Arc;

pub use api::{ApiClient, ApiError, ObjectRef};
pub use egress::{Egress, Proxy, Tunnel};
pub use lease::{Lease, LeaseError};
pub use object::ClusterRef;
pub use supervisor::{
    Controllers, Launch, ServingCertificate, SupervisorError, Webhooks, child_command, spawn_child,
};

/// Told, in a few words, what a wait is waiting for.
pub type Report = Arc<dyn Fn(String) + Send + Sync>;
