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
    /// Where the local controllers write, when they are the ones in charge.
    pub(crate) logs: &'a Path,
}

/// Ends only with a failure that cannot heal.
pub(crate) async fn follow(_subject: &Subject<'_>, _progress: &Progress) -> Error {
    std::future::pending().await
}
