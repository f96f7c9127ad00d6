//! One look at a cluster from every side. Whatever does not answer in time tells nothing.

mod cloud;
mod controllers;

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use capi::observe::{self, Group, Infrastructure, Inside, Picture};
use capi::{ApiClient, ClusterRef, Egress};
use openstack::Cloud;
use tokio::time::timeout;

use super::finding::{Finding, Outlook};
use super::{Redactor, Stall, StallKind, console, pods};
use crate::MachineStage;
use crate::record::Record;

const PATIENCE: Duration = Duration::from_secs(10);
const LOG_LINES: u16 = 20;

pub(crate) struct Examiner<'a> {
    /// Whichever side holds the Cluster API objects.
    pub(crate) management: ApiClient,
    pub(crate) cluster: &'a ClusterRef,
    pub(crate) cloud: Option<&'a Cloud>,
    pub(crate) id: &'a str,
    pub(crate) egress: &'a Egress,
    /// The local controllers' folder.
    pub(crate) logs: &'a Path,
}

async fn in_time<T, E>(answer: impl Future<Output = Result<T, E>>) -> Option<T> {
    timeout(PATIENCE, answer).await.ok()?.ok()
}

impl Examiner<'_> {
    /// The likeliest of what has certainly failed, for a command that looks only once. Its
    /// evidence is not redacted.
    pub(crate) async fn fault(&self, picture: &Picture) -> Option<Stall> {
        let findings = self.examine(picture).await.into_iter();
        let certain = findings.filter(|it| !matches!(it.outlook, Outlook::Suspect(_)));
        let worst = certain.min_by_key(|it| it.outlook != Outlook::Final)?;
        Some(worst.stall)
    }

    /// Causes come before their consequences.
    pub(super) async fn examine(&self, picture: &Picture) -> Vec<Finding> {
        if let Err(trouble) = self.management.probe().await {
            return vec![unreachable(self.management.url(), trouble, picture)];
        }
        let (balancer, servers, (mut boots, kubeadm_succeeded)) = tokio::join!(
            self.load_balancer(picture),
            self.servers(picture),
            self.consoles(picture),
        );
        let mut findings = Vec::from_iter(match balancer {
            // While CAPO waits for Octavia, its last complaint is out of date.
            Some(balancer) => Some(balancer),
            None => self.refusals(picture).await,
        });
        findings.extend(servers);
        if self.is_openshift() {
            findings.extend(boots);
            return findings;
        }
        let has_booted = |it: &observe::Machine| it.stage >= MachineStage::Booted;
        let api = match picture.machines.iter().any(has_booted) {
            true => self.cluster_api().await,
            false => None,
        };
        let mut inside = None;
        if let Some(api) = api {
            match api.probe().await {
                Ok(()) => {
                    inside = in_time(Inside::read(&api)).await;
                    if let Some(inside) = &inside {
                        findings.extend(of_pods(&api, inside).await);
                    }
                }
                Err(trouble) if picture.is_initialized || kubeadm_succeeded => {
                    findings.push(unreachable(api.url(), trouble, picture));
                }
                Err(_) if boots.iter().any(|boot| !boot.stall.evidence.is_empty()) => {}
                Err(trouble) => {
                    // The console may be empty, and all be well but for the way there.
                    let mut finding = unreachable(api.url(), trouble, picture);
                    finding.outlook = Outlook::after(600);
                    findings.push(finding);
                }
            }
        }
        match inside {
            Some(inside) => boots.retain(|boot| !has_registered(boot, &inside)),
            // Any of them may have registered, so none is given up.
            None if picture.is_initialized => {
                for boot in boots.iter_mut().filter(|it| it.outlook == Outlook::Final) {
                    boot.outlook = Outlook::Faulty;
                }
            }
            None => {}
        }
        findings.extend(boots);
        findings.push(unexplained(picture));
        findings
    }

    fn is_openshift(&self) -> bool {
        openstack::is_infra_id(self.id)
    }

    /// The way into the cluster itself, once it has certificates.
    pub(crate) async fn cluster_api(&self) -> Option<ApiClient> {
        // The user's way there may not be the one that Cluster API knows.
        if in_time(Record::from_cluster(&self.management))
            .await?
            .is_some()
        {
            return Some(self.management.clone());
        }
        let name = format!("{}-kubeconfig", self.cluster.name);
        let secret = in_time(self.management.secret(&self.cluster.namespace, &name)).await??;
        let kubeconfig = String::from_utf8(secret.data?.remove("value")?.0).ok()?;
        ApiClient::new(&kubeconfig, self.egress, Arc::new(drop)).ok()
    }

    /// Teaches `redactor` the Secrets of both sides. Returns the namespaces that it could not read.
    pub(crate) async fn learn_secrets(&self, redactor: &mut Redactor) -> BTreeSet<String> {
        let mut unread = BTreeSet::new();
        let mut learn = async |api: &ApiClient, group: Group, namespace: &str| {
            let objects = in_time(group.read(api, Some(namespace))).await;
            unread.extend(objects.is_none().then(|| namespace.to_owned()));
            objects.iter().flatten().for_each(|it| redactor.learn(it));
        };
        for group in [Group::Secrets, Group::Management] {
            learn(&self.management, group, &self.cluster.namespace).await;
        }
        if let Some(api) = self.cluster_api().await
            && api.probe().await.is_ok()
        {
            let namespaces = in_time(observe::system_namespaces(&api)).await;
            for namespace in namespaces.iter().flatten() {
                learn(&api, Group::Secrets, namespace).await;
            }
        }
        unread
    }

    pub(super) async fn redact(&self, mut stall: Stall, mut redactor: Redactor) -> Stall {
        if self.management.probe().await.is_ok() {
            self.learn_secrets(&mut redactor).await;
        }
        let scrubber = redactor.scrubber();
        for line in &mut stall.evidence {
            *line = scrubber.quote(line);
        }
        stall
    }
}

/// Whatever its console says, such a machine has booted. It may only lack a cloud controller.
fn has_registered(boot: &Finding, inside: &Inside) -> bool {
    let mut hosts = inside.nodes.iter().map(|node| node.name.split('.').next());
    hosts.any(|host| host == boot.machine.as_deref())
}

async fn of_pods(api: &ApiClient, inside: &Inside) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (mut finding, crashed) in pods::leads(inside) {
        // Only the first is ever shown.
        if let Some((pod, container)) = crashed.filter(|_| findings.is_empty()) {
            let place = (pod.namespace.as_str(), pod.name.as_str());
            let log = in_time(api.pod_log(place, &container.name, true, LOG_LINES)).await;
            finding.stall.evidence = match log {
                Some(log) => console::tail(&log),
                // Without a cloud controller, a node may have no address to ask at.
                None => vec![format!(
                    "it has restarted {} times; its log is in /var/log/pods on the node",
                    container.restarts
                )],
            };
        }
        findings.push(finding);
    }
    findings
}

pub(super) fn unreachable(url: &str, trouble: String, picture: &Picture) -> Finding {
    let next = match &picture.infrastructure {
        Some(Infrastructure { allowed_cidrs, .. }) if !allowed_cidrs.is_empty() => format!(
            "allowedCIDRs lets in only {}; add the address from which this host reaches the cloud",
            allowed_cidrs.join(", ")
        ),
        Some(found) if !found.has_floating_ip => {
            "that is no floating IP, so run capo-boot on a host with a route to the cluster's \
             network, or set jumpHost or proxy in capo-boot.yaml"
                .to_owned()
        }
        _ => "check that this host's firewall, VPN and proxy, and any allowedCIDRs, let it reach \
              that address and port, and that the control plane's servers are running"
            .to_owned(),
    };
    let cause = format!("the cluster's API at {url} cannot be reached from this host");
    let (kind, outlook) = (StallKind::Unreachable, Outlook::after(15));
    Finding::new(kind, outlook, cause, vec![trouble], &next)
}

/// Its cause changes whenever a machine moves, so it lasts only while none does.
fn unexplained(picture: &Picture) -> Finding {
    let count = |stage| {
        picture
            .machines
            .iter()
            .filter(|it| it.stage >= stage)
            .count()
    };
    let unready = picture.machines.iter();
    let mut unready = unready.filter(|machine| machine.stage != MachineStage::Ready);
    let first = unready.next();
    let cause = match first {
        Some(machine) => format!(
            "nothing has moved for a long time: {} machines have booted, and {} is at the stage {:?}",
            count(MachineStage::Booted),
            machine.name,
            machine.stage
        ),
        None => format!(
            "nothing has moved for a long time, with {} machines Ready",
            picture.machines.len()
        ),
    };
    let own = first.and_then(|machine| machine.complaint.clone());
    let evidence = own.into_iter().chain(picture.complaints.iter().cloned());
    let next = "`capo-boot status` shows every condition, and `capo-boot gather` saves the logs";
    let (kind, outlook) = (StallKind::Unexplained, Outlook::after(600));
    Finding::new(kind, outlook, cause, evidence.take(4).collect(), next)
}
