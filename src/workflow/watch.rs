//! Follows a cluster while `up` waits for it: tells how far each machine is, and explains stalls.

mod stall;

use std::path::Path;

use capi::{ApiClient, ClusterRef, Egress};
use config::Plan;
use openstack::Cloud;

use crate::Error;
use crate::progress::Progress;

pub use self::stall::{Stall, StallKind};

pub(crate) struct Subject<'a> {
    /// Whichever side holds the Cluster API objects.
    pub(crate) management: &'a ApiClient,
    pub(crate) cluster: &'a ClusterRef,
    pub(crate) plan: &'a Plan,
    pub(crate) cloud: &'a Cloud,
    pub(crate) id: &'a str,
    pub(crate) egress: &'a Egress,
}

impl Subject<'_> {
    /// Ends only with a failure that cannot heal. `logs` is the local controllers' folder, unless
    /// the cluster's own are in charge.
    pub(crate) async fn follow(&self, _logs: Option<&Path>, _progress: &Progress) -> Error {
        std::future::pending().await
    }
}

pub(crate) async fn follow(subject: &Subject<'_>, progress: &Progress) -> Error {
    subject.follow(None, progress).await
}
