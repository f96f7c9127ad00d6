//! Finds out what would go wrong, before anything is created. Nothing here writes to the cloud.

mod account;
mod addresses;
mod balancer;
mod command;
mod external;
mod finding;
mod flavors;
mod git;
mod images;
mod inspection;
mod kind;
mod machines;
mod objects;
mod premises;
mod quota;
mod subnets;

use std::path::Path;

use capi::Egress;
use config::Plan;
use openstack::Cloud;

pub use self::command::run;
pub use self::finding::{Failed, Finding, Report, Severity, Shortfall};
pub(crate) use self::finding::{labelled, nearest};
pub(crate) use self::flavors::KUBEADM_MINIMUM;
use self::inspection::Occasion;
pub use self::kind::Check;
use crate::Error;
use crate::progress::Progress;
use crate::supply::Supply;

pub(crate) struct Subject<'a> {
    pub(crate) dir: &'a Path,
    pub(crate) plan: &'a Plan,
    pub(crate) cloud: &'a Cloud,
    /// The installation's, once it has one. What it already holds counts toward its needs.
    pub(crate) id: Option<&'a str>,
    /// The names given to `--skip-check`.
    pub(crate) skip: &'a [String],
    pub(crate) supply: &'a Supply,
    /// Whether the installation's nodes get images only from bundles.
    pub(crate) is_sealed: bool,
    pub(crate) egress: &'a Egress,
}

pub(crate) async fn before_up(subject: &Subject<'_>, progress: &Progress) -> Result<(), Error> {
    let occasion = match subject.id {
        None => Occasion::Creation,
        Some(_) => Occasion::Resumption,
    };
    let mut report = inspection::run(subject, occasion, progress).await?;
    // If `up` goes on, its own control plane puts the objects before the webhooks.
    if !report.passed() {
        report.add(objects::webhooks(subject.plan).await?);
    }
    Ok(report.conclude(progress).map(drop)?)
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Rollout<'a> {
    /// The control plane and the node groups whose machines are about to be replaced.
    pub(crate) pools: &'a [String],
    /// Whether the groups wait for the control plane, as in an upgrade.
    pub(crate) is_in_turn: bool,
}

/// For a running cluster. What is wrong with a pool that gets no new machine is a warning.
pub(crate) async fn before_change(
    subject: &Subject<'_>,
    rollout: Rollout<'_>,
    progress: &Progress,
) -> Result<(), Error> {
    let report = inspection::run(subject, Occasion::Change(rollout), progress).await?;
    Ok(report.conclude(progress).map(drop)?)
}
