//! What keeps a cluster's nodes or providers from working, as seen from inside it.

use capi::observe::{Container, Inside, Pod};

use super::StallKind;
use super::finding::{Finding, Outlook};

const PULL_FAILURES: [&str; 4] = [
    "ErrImageNeverPull",
    "ErrImagePull",
    "ImagePullBackOff",
    "InvalidImageName",
];
/// Pods crash once or twice while a new control plane settles.
const RESTARTS_OF_A_CRASH_LOOP: u64 = 3;

/// A finding, and the container whose last log would be its evidence.
pub(super) type Lead<'a> = (Finding, Option<(&'a Pod, &'a Container)>);

/// Only the pods that `up` is waiting for count. Another add-on's trouble holds nothing back.
pub(super) fn leads(inside: &Inside) -> Vec<Lead<'_>> {
    let uninitialized = inside.nodes.iter().find(|node| node.is_uninitialized);
    let unready = Vec::from_iter(inside.nodes.iter().filter(|node| !node.is_ready));
    let is_awaited = |pod: &&Pod| {
        let is_on = |name: &String| pod.node.as_ref() == Some(name);
        if is_cloud_controller(pod) {
            return uninitialized.is_some();
        }
        // A CNI is on the host's network, as is the control plane.
        let is_essential = pod.has_host_network
            && (unready.iter().any(|node| is_on(&node.name)) || is_control_plane(pod));
        pod.is_provider || is_essential
    };
    let awaited = inside.pods.iter().filter(|pod| !pod.is_ready);
    let mut leads = Vec::from_iter(awaited.filter(is_awaited).map(of_pod));
    leads.sort_by_key(|(finding, _)| finding.outlook != Outlook::Faulty);

    if let Some(node) = uninitialized {
        let (outlook, cause, next) = match inside.pods.iter().any(is_cloud_controller) {
            true => (
                Outlook::after(180),
                format!(
                    "the cloud controller has not initialised the node {}",
                    node.name
                ),
                "read its log: it must reach Nova, and find a server of the node's name",
            ),
            false => (
                Outlook::after(90),
                format!(
                    "the node {} waits for a cloud controller, and none runs",
                    node.name
                ),
                "turn on the OpenStack cloud controller among the add-ons, or check that its \
                 pods tolerate a new control-plane node",
            ),
        };
        let finding = Finding::new(StallKind::CloudController, outlook, cause, vec![], next);
        leads.push((finding, None));
    }
    if let Some(node) = unready.first() {
        let (cause, next) = match node.message.to_lowercase().contains("cni") {
            true => (
                format!(
                    "the node {} is not Ready, because no CNI works on it",
                    node.name
                ),
                "turn on a CNI among the add-ons, or put your own into addons/",
            ),
            false => (
                format!("the node {} is not Ready", node.name),
                "see whether its server is running, and read its console and the kubelet's log",
            ),
        };
        let evidence = vec![node.message.clone()];
        let finding = Finding::new(StallKind::Node, Outlook::after(180), cause, evidence, next);
        leads.push((finding, None));
    }
    leads
}

fn is_cloud_controller(pod: &Pod) -> bool {
    pod.name.contains("cloud-controller")
}

fn is_control_plane(pod: &Pod) -> bool {
    let components = [
        "etcd-",
        "kube-apiserver-",
        "kube-controller-manager-",
        "kube-scheduler-",
    ];
    components.iter().any(|name| pod.name.starts_with(name))
}

fn of_pod(pod: &Pod) -> Lead<'_> {
    let name = format!("{}/{}", pod.namespace, pod.name);
    let (kind, subject) = match is_cloud_controller(pod) {
        true => (
            StallKind::CloudController,
            format!("the cloud controller {name}"),
        ),
        false => (StallKind::Pod, format!("the pod {name}")),
    };
    for container in pod.containers.iter().filter(|it| !it.is_ready) {
        let waiting = container.waiting.as_ref();
        if let Some((_, message)) = waiting.filter(|(it, _)| PULL_FAILURES.contains(&&**it)) {
            let cause = format!(
                "the image {} cannot be pulled for {subject}",
                container.image
            );
            let (outlook, next) = match message.contains(config::premises::NO_REGISTRY) {
                // A new node's pods start before its images have arrived.
                true => (
                    Outlook::after(300),
                    "see that the bundle has it, and read the log of an image-sender pod in \
                     capo-boot-system",
                ),
                false => (
                    Outlook::Faulty,
                    "check the image's name, and that the nodes have DNS and a way to its \
                     registry; the kubelet keeps trying",
                ),
            };
            let (kind, evidence) = (StallKind::ImagePull, vec![message.clone()]);
            return (Finding::new(kind, outlook, cause, evidence, next), None);
        }
        if container.restarts >= RESTARTS_OF_A_CRASH_LOOP {
            let next = match kind {
                StallKind::CloudController => {
                    "it must reach Keystone and Nova from the nodes, with the cluster's \
                     credentials and CA: check their DNS, router and proxy"
                }
                _ => "correct what its log names; the kubelet keeps restarting it",
            };
            let cause = format!("{subject} keeps crashing");
            let finding = Finding::new(kind, Outlook::Faulty, cause, Vec::new(), next);
            return (finding, Some((pod, container)));
        }
    }
    let waits = pod.containers.iter().filter_map(|it| it.waiting.as_ref());
    let waits = waits.map(|(reason, message)| format!("{reason} {message}"));
    let evidence = pod.complaint.iter().cloned().chain(waits).collect();
    let cause = format!("{subject} does not get ready");
    let next = format!(
        "`kubectl describe pod -n {} {}` has its events",
        pod.namespace, pod.name
    );
    (
        Finding::new(kind, Outlook::after(150), cause, evidence, &next),
        None,
    )
}

#[cfg(test)]
mod tests {
    use capi::observe::Node;

    use super::*;

    fn crashing(name: &str, restarts: u64) -> Pod {
        Pod {
            name: name.into(),
            node: Some("a".into()),
            containers: vec![Container {
                restarts,
                ..Container::default()
            }],
            ..Pod::default()
        }
    }

    fn causes(is_ready: bool, is_uninitialized: bool, pods: Vec<Pod>) -> Vec<(String, bool)> {
        let nodes = vec![Node {
            name: "a".into(),
            is_ready,
            is_uninitialized,
            message: "cni plugin not initialized".into(),
        }];
        let inside = Inside { nodes, pods };
        let findings = leads(&inside).into_iter().map(|(finding, _)| finding);
        Vec::from_iter(findings.map(|it| (it.stall.cause, it.outlook == Outlook::Faulty)))
    }

    #[test]
    fn a_pod_that_holds_nothing_back_is_not_blamed() {
        let pods = || vec![crashing("metrics", 9), crashing("cloud-controller", 9)];
        assert_eq!(causes(true, false, pods()), []);
        let no_cni = "the node a is not Ready, because no CNI works on it";
        assert_eq!(causes(false, false, pods()), [(no_cni.into(), false)]);
    }

    #[test]
    fn a_cloud_controller_is_missed_and_may_crash_once() {
        assert!(causes(true, true, vec![])[0].0.ends_with("and none runs"));
        let once = causes(true, true, vec![crashing("cloud-controller", 1)]);
        assert!(once.iter().all(|(_, is_told_at_once)| !is_told_at_once));
        let often = causes(true, true, vec![crashing("cloud-controller", 3)]);
        assert!(often[0].0.ends_with("keeps crashing") && often[0].1);
    }
}
