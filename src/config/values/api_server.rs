//! How the API server is reached, and what it is started with.

use serde_json::{Value, json};

use super::raw_map;
use crate::Fault;
use crate::fields::Fields;
use crate::node_files::Os;
use crate::node_files::text::{document, has_jinja};
use crate::scalars::{address, cidr, count, entries_of, flag, list_of, text};
use crate::tree::Tree;

const ARGUMENTS: &str = "clusterConfiguration.apiServer.extraArgs";
const USUAL_PORT: i32 = 6443;

pub(super) struct ApiServer {
    pub(super) has_load_balancer: bool,
    pub(super) has_floating_ip: bool,
    pub(super) is_ovn: bool,
    /// The port that CAPO sends clients to on the machines, unless that is 6443.
    pub(super) unusual_port: Option<i32>,
    /// Layers of the control plane's kubeadm spec.
    pub(super) port: Tree,
    pub(super) log_level: Tree,
    /// The text of an AdmissionConfiguration.
    pub(super) admission: String,
}

impl ApiServer {
    /// `spec` is part of the OpenStackCluster's, and has any `controlPlaneEndpoint`.
    pub(super) fn read(fields: &mut Fields, spec: &mut Tree) -> Self {
        let has_endpoint = spec.entry("controlPlaneEndpoint").is_some();
        let has_load_balancer = load_balancer(fields, spec);
        let has_floating_ip = fields.optional("associateFloatingIP", flag) == Some(true);
        spec.put("disableAPIServerFloatingIP", !has_floating_ip);
        fields.copy("floatingIP", address, spec, "apiServerFloatingIP");
        fields.copy("fixedIP", address, spec, "apiServerFixedIP");
        fields.copy("port", port, spec, "apiServerPort");

        // Without a load balancer CAPO takes the first of: the endpoint, a floating IP, the fixed IP.
        let reaches_machines = has_load_balancer || (has_floating_ip && !has_endpoint);
        if !has_floating_ip {
            fields.moot(&["floatingIP"], "unless associateFloatingIP is true");
        }
        if !has_load_balancer && has_endpoint {
            let reason = "with a controlPlaneEndpoint and no load balancer";
            fields.moot(&["floatingIP", "fixedIP"], reason);
        } else if !has_load_balancer && has_floating_ip {
            fields.moot(&["fixedIP"], "with a floating IP and no load balancer");
        } else if !has_load_balancer && fields.raw("fixedIP").is_none() {
            fields.refuse(fields.origin().fault(
                "the API would have no address; it needs enableLoadBalancer, associateFloatingIP, \
                 a fixedIP or a controlPlaneEndpoint",
            ));
        }

        let unusual_port = fields.optional("port", port);
        let unusual_port = unusual_port.filter(|&port| port != USUAL_PORT && reaches_machines);
        let mut port_layer = Tree::empty_map(fields.origin());
        if unusual_port.is_some() {
            for part in ["initConfiguration", "joinConfiguration.controlPlane"] {
                let path = format!("{part}.localAPIEndpoint.bindPort");
                fields.copy("port", port, &mut port_layer, &path);
            }
        }
        let mut log_level = Tree::empty_map(fields.origin());
        fields.copy("logLevel", count, &mut log_level, &format!("{ARGUMENTS}.v"));
        Self {
            has_load_balancer,
            has_floating_ip,
            is_ovn: fields.optional("loadBalancerProvider", text).as_deref() == Some("ovn"),
            unusual_port,
            port: port_layer,
            log_level,
            admission: admission(fields),
        }
    }
}

/// Says whether there is one.
fn load_balancer(fields: &mut Fields, spec: &mut Tree) -> bool {
    fields.replaced("allowedCidrs", "allowedCIDRs");
    let mut balancer = Tree::new(json!({"enabled": true}), fields.origin());
    fields.copy("loadBalancerProvider", text, &mut balancer, "provider");
    let key = "allowedCIDRs";
    let source = |tree: &Tree| address(tree).or_else(|_| cidr(tree));
    fields.copy(key, list_of(source), &mut balancer, key);
    for source in fields.raw(key).map_or(&[][..], Tree::items) {
        if text(source).is_ok_and(|source| source.contains(':')) {
            fields.warn(source.fault("has no effect, since CAPO allows only IPv4 networks"));
        }
    }

    let is_enabled = fields.optional("enableLoadBalancer", flag) == Some(true);
    if is_enabled {
        spec.set("apiServerLoadBalancer", balancer);
    } else {
        let reason = "on the API's address unless enableLoadBalancer is true";
        fields.moot(&["loadBalancerProvider", key], reason);
    }
    is_enabled
}

fn port(tree: &Tree) -> Result<i32, Fault> {
    let port = Some(count(tree)?).filter(|port| (1..=65535).contains(port));
    port.ok_or_else(|| tree.fault("must be a port, from 1 to 65535"))
}

fn admission(fields: &mut Fields) -> String {
    let plugins = fields.optional("admissionConfiguration", entries_of(raw_map));
    let plugins = plugins.into_iter().flatten();
    let plugins = plugins.map(|(name, it)| json!({"name": name, "configuration": it.to_value()}));
    document(&json!({
        "apiVersion": "apiserver.config.k8s.io/v1",
        "kind": "AdmissionConfiguration",
        "plugins": Value::from_iter(plugins),
    }))
}

/// A layer of the control plane's kubeadm spec.
pub(super) fn oidc(fields: &mut Fields, os: Os) -> Tree {
    const KEYS: [(&str, &str); 7] = [
        ("issuerUrl", "issuer-url"),
        ("clientId", "client-id"),
        ("usernameClaim", "username-claim"),
        ("usernamePrefix", "username-prefix"),
        ("groupsClaim", "groups-claim"),
        ("groupsPrefix", "groups-prefix"),
        ("signingAlgs", "signing-algs"),
    ];
    let mut layer = Tree::empty_map(fields.origin());
    for (key, argument) in KEYS {
        let path = format!("{ARGUMENTS}.oidc-{argument}");
        fields.copy(key, |tree| plain_argument(tree, os), &mut layer, &path);
    }
    if fields.raw("issuerUrl").is_none() {
        fields.moot(&KEYS.map(|(key, _)| key), "without issuerUrl");
        return Tree::empty_map(fields.origin());
    }
    fields.require("clientId");
    layer
}

/// Text that the node will not expand. kubeadm's file has no escapes against that.
fn plain_argument(tree: &Tree, os: Os) -> Result<String, Fault> {
    let written = text(tree)?;
    let starts_name = |first: char| first.is_ascii_alphabetic() || "_{".contains(first);
    let mut after_dollars = written.split('$').skip(1);
    match os {
        Os::Ubuntu if has_jinja(&written) => {
            Err(tree.fault("cannot hold {{, {% or {#, which cloud-init would expand"))
        }
        Os::Flatcar if after_dollars.any(|rest| rest.starts_with(starts_name)) => {
            Err(tree.fault("cannot hold $ before a name, which Flatcar's nodes would expand"))
        }
        _ => Ok(written),
    }
}
