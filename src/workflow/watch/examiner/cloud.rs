//! What Octavia, Nova and the consoles say.

use capi::observe::{Machine, Picture};
use futures::future::join_all;

use super::{Examiner, in_time};
use crate::MachineStage;
use crate::watch::console::Console;
use crate::watch::finding::{Finding, Outlook};
use crate::watch::{Stall, StallKind, ignition};

/// Machines mostly fail alike, and a console is costly for Nova to fetch.
const MACHINES_PER_LOOK: usize = 3;
const CONSOLE_LINES: u16 = 400;

/// The machines at this stage that are meant to stay, the oldest first, with Nova's ID.
fn waiting(picture: &Picture, stage: MachineStage) -> impl Iterator<Item = (&Machine, &str)> {
    let machines = picture.machines.iter();
    let waiting = machines.filter(move |it| it.stage == stage && !it.is_outdated);
    waiting.filter_map(|it| Some((it, it.server.as_ref()?.id.as_deref()?)))
}

impl Examiner<'_> {
    pub(super) async fn load_balancer(&self, picture: &Picture) -> Option<Finding> {
        let infrastructure = picture.infrastructure.as_ref()?;
        // A control plane's machine is not ready until it is a member.
        let is_awaited = !infrastructure.is_ready
            || (picture.machines.iter())
                .any(|it| it.is_control_plane && it.stage != MachineStage::Ready);
        let cloud = self.cloud?;
        (infrastructure.has_load_balancer && is_awaited).then_some(())?;
        let balancer = in_time(cloud.api_load_balancer(self.id)).await??;
        let (id, status) = (&balancer.resource.id, &balancer.status);
        let (outlook, next) = match status.as_str() {
            "ACTIVE" => return None,
            "ERROR" if !infrastructure.is_ready => (
                Outlook::Final,
                format!(
                    "only the cloud's operators can see why, in Octavia's log; to try again, run \
                     `openstack loadbalancer delete --cascade {id}` and then `up`"
                ),
            ),
            "ERROR" => (
                Outlook::Faulty,
                format!("ask the cloud's operators for `openstack loadbalancer failover {id}`"),
            ),
            _ => (
                Outlook::after(420),
                "Octavia may be unable to boot or reach its amphora; ask the cloud's operators"
                    .to_owned(),
            ),
        };
        let cause = format!("Octavia has the API's load balancer in the state {status}");
        let provider = balancer.fields["provider"].as_str().unwrap_or_default();
        let evidence = vec![format!("{}, of the provider {provider}", balancer.resource)];
        let kind = StallKind::LoadBalancer;
        Some(Finding::new(kind, outlook, cause, evidence, &next))
    }

    /// Those that Nova has accepted, but does not run.
    pub(super) async fn servers(&self, picture: &Picture) -> Vec<Finding> {
        let waiting = waiting(picture, MachineStage::Server).take(MACHINES_PER_LOOK);
        let asked = waiting.map(|(machine, id)| self.server(&machine.name, id));
        join_all(asked).await.into_iter().flatten().collect()
    }

    async fn server(&self, name: &str, id: &str) -> Option<Finding> {
        let server = in_time(self.cloud?.server_state(id)).await??;
        let status = &server.status;
        if let Some(fault) = server.fault.as_ref().filter(|_| status == "ERROR") {
            return Some(Finding {
                stall: Stall::of_server(name, fault),
                outlook: Outlook::Faulty,
                machine: None,
            });
        }
        let task = server.fields["OS-EXT-STS:task_state"].as_str();
        Some(Finding::new(
            StallKind::Server,
            Outlook::after(300),
            format!("Nova has the server {name} in the state {status}"),
            Vec::from_iter(task.map(|task| format!("its task is {task}"))),
            "a hypervisor's first copy of a large image can be this slow; otherwise ask the \
             cloud's operators",
        ))
    }

    /// Of the machines that run and have not joined. Also says whether kubeadm is done on one.
    pub(super) async fn consoles(&self, picture: &Picture) -> (Vec<Finding>, bool) {
        // OpenShift's few never leave this stage, and so never make room for the next.
        let most = if self.is_openshift() {
            usize::MAX
        } else {
            MACHINES_PER_LOOK
        };
        let asked = waiting(picture, MachineStage::Booted)
            .take(most)
            .map(async |(machine, id)| {
                // Some clouds forbid it, and some hypervisors keep none.
                let log = in_time(self.cloud?.console_log(id, CONSOLE_LINES)).await;
                let console = Console {
                    machine: &machine.name,
                    image: &machine.server.as_ref()?.image,
                    log: log.as_deref().unwrap_or_default(),
                };
                Some(match self.is_openshift() {
                    true => (ignition::finding(&console), false),
                    false => (console.finding(), console.kubeadm_succeeded()),
                })
            });
        let read = Vec::from_iter(join_all(asked).await.into_iter().flatten());
        let has_succeeded = read.iter().any(|(_, has_succeeded)| *has_succeeded);
        let findings = read.into_iter().filter_map(|(finding, _)| finding);
        (findings.collect(), has_succeeded)
    }
}
