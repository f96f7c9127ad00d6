//! Follows a cluster while `up` waits for it: tells how far each machine is, and explains stalls.

mod console;
mod examiner;
mod finding;
mod ignition;
mod pods;
mod redactor;
mod stall;
mod way;

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::time::Duration;

use capi::observe::{self, Picture};
use capi::{ApiClient, ClusterRef, Egress, mend};
use config::Plan;
use openstack::Cloud;
use tokio::sync::watch;
use tokio::time::{Instant, sleep};

pub(crate) use self::examiner::Examiner;
use self::finding::{Finding, Outlook};
pub(crate) use self::redactor::{Redactor, Scrubber};
pub use self::stall::{Stall, StallKind};
pub(crate) use self::way::{minding_the_time, minding_the_way};
use crate::progress::Progress;
use crate::{Error, MachineStage, Machines, Step};

/// Neither consoles nor Octavia can be watched, so they are asked: soon after a change, and less
/// often the longer nothing happens.
const SHORTEST_PAUSE: Duration = Duration::from_secs(2);
const LONGEST_PAUSE: Duration = Duration::from_secs(15);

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
pub(crate) async fn follow(subject: &Subject<'_>, progress: &Progress) -> Error {
    let (pictures, mut latest) = watch::channel(None::<Picture>);
    let last_move = Cell::new(Instant::now());
    let tell = |picture: Picture| {
        let machines = stages(&picture);
        let before = pictures.send_replace(Some(picture));
        if before.as_ref().map(stages).as_ref() != Some(&machines) {
            last_move.set(Instant::now());
            // Cluster API never learns of OpenShift's nodes.
            if subject.plan.openshift.is_none() {
                progress.machines(machines);
            }
        }
    };
    let examine = async {
        let first = latest.wait_for(Option::is_some).await.ok();
        let first = first.and_then(|picture| picture.clone());
        let mut watch = Watch::new(subject, progress, &first.unwrap_or_default());
        loop {
            let last_look = Instant::now();
            let pause = || (last_move.get().elapsed() / 4).clamp(SHORTEST_PAUSE, LONGEST_PAUSE);
            while last_look.elapsed() < pause() {
                sleep(SHORTEST_PAUSE).await;
            }
            let picture = latest.borrow().clone().unwrap_or_default();
            if let Err(error) = watch.look(&picture).await {
                return error;
            }
        }
    };
    tokio::select! {
        never = observe::follow(subject.management, subject.cluster, tell) => match never {},
        // It is large, and so would be every future that holds this one.
        error = Box::pin(examine) => error,
    }
}

fn stages(picture: &Picture) -> Machines {
    let machines = picture.machines.iter();
    machines.map(|it| (it.name.clone(), it.stage)).collect()
}

struct Watch<'a> {
    subject: &'a Subject<'a>,
    progress: &'a Progress,
    examiner: Examiner<'a>,
    /// The machines that an earlier run booted, and that have not joined.
    inherited: BTreeSet<String>,
    patience: Patience,
    /// The cause of the stall that the user was last told of.
    told: Option<String>,
}

impl<'a> Watch<'a> {
    fn new(subject: &'a Subject<'a>, progress: &'a Progress, first: &Picture) -> Self {
        let machines = first.machines.iter();
        let inherited = machines.filter(|it| it.stage == MachineStage::Booted);
        Self {
            subject,
            progress,
            examiner: Examiner {
                management: subject.management.silent(),
                cluster: subject.cluster,
                cloud: Some(subject.cloud),
                id: subject.id,
                egress: subject.egress,
                logs: subject.logs,
            },
            inherited: inherited.map(|it| it.name.clone()).collect(),
            patience: Patience::default(),
            told: None,
        }
    }

    async fn look(&mut self, picture: &Picture) -> Result<(), Error> {
        let findings = self.examiner.examine(picture).await;
        let Some(finding) = self.patience.choose(findings, Instant::now()) else {
            if self.told.take().is_some() {
                self.progress.moving();
            }
            return Ok(());
        };
        if self.replace_inherited(&finding, picture).await? {
            return Ok(());
        }
        let is_final = finding.outlook == Outlook::Final;
        if is_final || self.told.as_ref() != Some(&finding.stall.cause) {
            self.told = Some(finding.stall.cause.clone());
            let redactor = Redactor::of_plan(self.subject.plan);
            let stall = self.examiner.redact(finding.stall, redactor).await;
            if is_final {
                return Err(Box::new(stall).into());
            }
            self.progress.stalled(stall);
        }
        Ok(())
    }

    /// A machine that failed in an earlier run gets one more try, since the user may have removed
    /// the cause.
    async fn replace_inherited(
        &mut self,
        finding: &Finding,
        picture: &Picture,
    ) -> Result<bool, Error> {
        // Ignition tries for ever, with the proxy and CAs that it was booted with.
        let openshift = self.subject.plan.openshift.as_ref();
        let is_of_shim = openshift.is_some_and(|it| finding.machine == Some(it.bootstrap_name()));
        let failed = picture.machines.iter().find(|machine| {
            (finding.outlook == Outlook::Final || is_of_shim)
                && finding.machine.as_ref() == Some(&machine.name)
                && self.inherited.contains(&machine.name)
                && machine.is_replaceable
        });
        if let Some(machine) = failed {
            // Its successor may have the same name.
            self.inherited.remove(&machine.name);
            let (api, cluster) = (self.subject.management, self.subject.cluster);
            mend::replace_machine(api, cluster, &machine.name).await?;
            let done = format!("replacing {}, whose boot had failed", machine.name);
            self.progress.about("watch").done(Step::Create, done);
        }
        Ok(failed.is_some())
    }
}

/// When each cause was first seen, of those that have held ever since.
#[derive(Default)]
struct Patience(BTreeMap<String, Instant>);

impl Patience {
    /// What cannot heal, or else the first finding that has lasted long enough.
    fn choose(&mut self, findings: Vec<Finding>, now: Instant) -> Option<Finding> {
        let since = |finding: &Finding| self.0.get(&finding.stall.cause).copied().unwrap_or(now);
        let aged = Vec::from_iter(findings.into_iter().map(|it| (since(&it), it)));
        let causes = aged.iter().map(|(at, it)| (it.stall.cause.clone(), *at));
        self.0 = causes.collect();
        let due = aged.into_iter().filter(|(since, it)| match it.outlook {
            Outlook::Final | Outlook::Faulty => true,
            Outlook::Suspect(grace) => now - *since >= grace,
        });
        let due = due.map(|(_, finding)| finding);
        due.min_by_key(|finding| finding.outlook != Outlook::Final)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn finding(cause: &str, outlook: Outlook) -> Finding {
        Finding::new(StallKind::Boot, outlook, cause.into(), Vec::new(), "")
    }

    #[test]
    fn a_suspicion_must_last_and_what_cannot_heal_comes_first() {
        let (mut patience, start) = (Patience::default(), Instant::now());
        let slow = || finding("slow", Outlook::Suspect(Duration::from_secs(10)));
        let mut at = |second, findings| {
            let chosen = patience.choose(findings, start + Duration::from_secs(second));
            chosen.map(|finding| finding.stall.cause)
        };
        assert_eq!(at(0, vec![slow()]), None);
        assert_eq!(at(5, vec![]), None);
        assert_eq!(at(10, vec![slow()]), None, "it was over in between");
        assert_eq!(at(20, vec![slow()]).unwrap(), "slow");
        let worse = vec![slow(), finding("dead", Outlook::Final)];
        assert_eq!(at(21, worse).unwrap(), "dead");
    }
}
