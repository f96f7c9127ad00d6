//! Why a cluster's nodes or providers are not getting anywhere.

use serde_json::Value;

use super::Pass;
use crate::guest::pods::{self, Role};
use crate::guest::{kubelet, placement, providers, workloads};
use crate::json::{name, namespace, text};
use crate::lock::lock;

impl Pass<'_> {
    /// Each cause once, with the first Node that it holds back.
    pub(super) fn diagnose(self) -> Vec<String> {
        let running = || {
            let nodes = self.nodes.iter();
            nodes.filter_map(|node| Some((node, self.members.get(name(node))?)))
        };
        let mut causes = Vec::new();
        if let Some((node, _)) = running().find(|(_, member)| !*lock(&member.has_cni)) {
            causes.push(format!(
                "the Node {} is not Ready, because no CNI runs on it: {}",
                name(node),
                self.why_no_cni(node)
            ));
        }
        if let Some((node, _)) = running().find(|(node, _)| kubelet::is_uninitialized(node)) {
            let why = self.why_idle(Role::CloudController, &self.nodes);
            let why = why.unwrap_or_else(|| "none is installed".to_owned());
            causes.push(format!(
                "the Node {} is uninitialised, because no cloud controller runs: {why}",
                name(node)
            ));
        }
        let misnamed = running().find(|(node, member)| {
            let ends_rightly = text(node, "/spec/providerID").ends_with(&member.host.instance.id);
            !kubelet::is_uninitialized(node) && !ends_rightly
        });
        if let Some((node, member)) = misnamed {
            causes.push(format!(
                "the Node {} matches no Machine, because its provider ID is {:?} and not {}",
                name(node),
                text(node, "/spec/providerID"),
                kubelet::rightful_provider_id(member),
            ));
        }
        let stuck = self
            .pods
            .iter()
            .find(|pod| providers::runs_in(pod) && !pods::is_running(pod));
        if let Some(pod) = stuck.filter(|_| causes.is_empty()) {
            causes.push(format!(
                "the pod {}/{} {}",
                namespace(pod),
                name(pod),
                complaint(pod)
            ));
        }
        causes.extend(self.refusals.0.into_iter().next());
        causes
    }

    fn why_no_cni(&self, node: &Value) -> String {
        let installer = self.why_idle(Role::Cni, std::slice::from_ref(node));
        let operator = || match self.has_running(Role::TigeraOperator) {
            true => Some("Calico's operator finds no Installation named default".to_owned()),
            false => self.why_idle(Role::TigeraOperator, &self.nodes),
        };
        installer
            .or_else(operator)
            .unwrap_or_else(|| "none is installed".to_owned())
    }

    /// Why the workload with this role runs on none of `nodes`. `None` if there is no such workload.
    fn why_idle(&self, role: Role, nodes: &[Value]) -> Option<String> {
        let workload = self
            .workloads
            .iter()
            .find(|workload| Role::of_workload(workload) == role)?;
        let is_here = |pod: &Value| nodes.iter().any(|node| name(node) == pods::node_name(pod));
        let pod = self
            .pods
            .iter()
            .find(|pod| workloads::owns(workload, pod) && is_here(pod));
        let why = match pod {
            Some(pod) => complaint(pod).to_owned(),
            None if workload["spec"]["replicas"] == 0 => "has no replicas".to_owned(),
            None => placement::obstacle(&workload["spec"]["template"]["spec"], nodes),
        };
        Some(format!("{}/{} {why}", namespace(workload), name(workload)))
    }
}

fn complaint(pod: &Value) -> &str {
    match text(pod, "/status/conditions/0/message") {
        "" => "is starting",
        message => message,
    }
}
