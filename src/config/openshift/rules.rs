//! What the security groups let in.

use openstack::openshift::Rule;

use super::OpenShift;

/// A protocol, and its first and last port.
type Service = (&'static str, Option<(u16, u16)>);

const fn tcp(port: u16) -> Service {
    ("tcp", Some((port, port)))
}

const fn udp(port: u16) -> Service {
    ("udp", Some((port, port)))
}

const ICMP: Service = ("icmp", None);
const SSH: Service = tcp(22);
const API: Service = tcp(6443);
const INGRESS: [Service; 2] = [tcp(80), tcp(443)];
const ROUTER_METRICS: Service = tcp(1936);

const AMONG_NODES: [Service; 12] = [
    SSH,
    // The kubelet, host services and node ports.
    tcp(10250),
    ("tcp", Some((9000, 9999))),
    ("udp", Some((9000, 9999))),
    ("tcp", Some((30000, 32767))),
    ("udp", Some((30000, 32767))),
    // IPsec, VXLAN, Geneve, and keepalived's VRRP.
    udp(500),
    udp(4500),
    ("esp", None),
    udp(4789),
    udp(6081),
    ("112", None),
];
const NODES_TO_MASTERS: [Service; 7] = [
    tcp(53),
    udp(53),
    // etcd, OVN's databases, the controller manager, the scheduler and the machine config server.
    ("tcp", Some((2379, 2380))),
    ("tcp", Some((6641, 6642))),
    tcp(10257),
    tcp(10259),
    tcp(22623),
];

impl OpenShift {
    /// By role: `master`, `worker` and `bootstrap`.
    pub fn security_groups(&self) -> [(&'static str, Vec<Rule>); 3] {
        let networks = self.machine_networks();
        let rules = |open: &[Service], internal: &[Service]| {
            let open = open.iter().map(|service| (service, None));
            let internal = internal
                .iter()
                .flat_map(|it| networks.iter().map(move |from| (it, Some(from.clone()))));
            let rule = |(&(protocol, ports), from): (&Service, _)| Rule {
                protocol,
                ports,
                from,
            };
            Vec::from_iter(open.chain(internal).map(rule))
        };
        let (of_nodes, of_routers) = (
            rules(&[ICMP], &AMONG_NODES),
            rules(&INGRESS, &[ROUTER_METRICS]),
        );
        let mut of_masters = [of_nodes.clone(), rules(&[API], &NODES_TO_MASTERS)].concat();
        let in_manifests = self
            .assets
            .as_ref()
            .and_then(|it| it.are_masters_schedulable());
        if in_manifests.unwrap_or(self.config.workers.count.value == 0) {
            of_masters.extend(of_routers.clone());
        }
        [
            ("master", of_masters),
            ("worker", [of_nodes, of_routers].concat()),
            ("bootstrap", rules(&[SSH], &[])),
        ]
    }
}
