//! The Cluster API objects. Machine API later finds the masters, and what workers need, by these
//! names and tags.

use openstack::Credentials;
use secrecy::ExposeSecret;
use serde_json::{Value, json};

use super::platform::Image;
use super::pool::turn;
use super::{Endpoint, NAMESPACE, OpenShift, origin};
use crate::demands::Wish;
use crate::document::Document;
use crate::identity::DEFAULT_CLOUD;
use crate::secret;
use crate::tree::{Lists, Tree};

const CORE: &str = "cluster.x-k8s.io";
const INFRASTRUCTURE: &str = "infrastructure.cluster.x-k8s.io";
const NOT_MADE_YET: &str = "made by openshift-install";

impl OpenShift {
    pub fn bootstrap_name(&self) -> String {
        format!("{}-bootstrap", self.infra_id)
    }

    pub fn master_names(&self) -> Vec<String> {
        let indices = 0..self.config.masters.count.value;
        indices
            .map(|index| format!("{}-master-{index}", self.infra_id))
            .collect()
    }

    pub fn machine_names(&self) -> Vec<String> {
        [vec![self.bootstrap_name()], self.master_names()].concat()
    }

    pub(super) fn documents(&self, credentials: &Credentials) -> Vec<Document> {
        let clouds = credentials.clouds_yaml(DEFAULT_CLOUD);
        let entries = [("clouds.yaml", clouds.expose_secret())].into_iter();
        let entries = entries.chain(credentials.ca_pem().map(|pem| ("cacert", pem)));
        let master = self.assets.as_ref().map_or(NOT_MADE_YET, |it| &it.master);
        let mut documents = vec![
            placed(secret::new(&self.named("cloud-config"), entries, &origin())),
            self.user_data("bootstrap", &self.shim(credentials, None)),
            self.user_data("master", master),
            self.infrastructure(),
            self.cluster(),
        ];
        documents.extend(self.machine(&self.bootstrap_name(), "bootstrap", 0));
        for (name, index) in self.master_names().iter().zip(0..) {
            documents.extend(self.machine(name, "master", index));
        }
        documents
    }

    fn named(&self, suffix: &str) -> String {
        format!("{}-{suffix}", self.infra_id)
    }

    pub(super) fn user_data(&self, role: &str, ignition: &str) -> Document {
        let entries = [("format", "ignition"), ("value", ignition)];
        placed(secret::new(&self.named(role), entries, &origin()))
    }

    pub(super) fn cluster(&self) -> Document {
        let spec = json!({"infrastructureRef": reference("OpenStackCluster", &self.infra_id)});
        object("Cluster", &self.infra_id, json!({"spec": spec}))
    }

    pub(super) fn infrastructure(&self) -> Document {
        let (platform, network) = (&self.config.platform, &self.config.network);
        let has_balancer = self.endpoint() == Endpoint::Octavia;
        let mut spec = json!({
            "identityRef": {"name": self.named("cloud-config"), "cloudName": DEFAULT_CLOUD},
            "tags": [openstack::tag(&self.infra_id)],
            "apiServerFixedIP": self.api().fixed,
            "disableAPIServerFloatingIP": true,
            "externalNetwork": platform.external_network.as_ref().map(|it| &it.value),
            "disableExternalNetwork": platform.external_network.is_none().then_some(true),
            "network": platform.network.as_ref().map(|it| &it.value),
            "apiServerLoadBalancer": has_balancer.then(|| json!({"enabled": true})),
        });
        match &platform.subnet {
            Some(subnet) => spec["subnets"] = json!([subnet.value]),
            None => {
                let pools = network.pools().into_iter();
                let pools = pools.map(|(start, end)| json!({"start": start, "end": end}));
                spec["managedSubnets"] = json!([{
                    "cidr": network.primary.value.to_string(),
                    "dnsNameservers": platform.name_servers,
                    "allocationPools": Vec::from_iter(pools),
                }]);
            }
        }
        object("OpenStackCluster", &self.infra_id, json!({"spec": spec}))
    }

    /// The bootstrap machine is shaped as the first master.
    fn machine(&self, name: &str, role: &str, index: u64) -> [Document; 2] {
        // Without a load balancer, CAPO deletes any floating IP of such a machine with it.
        let labels = json!({"cluster.x-k8s.io/control-plane": ""});
        let metadata = json!({"labels": (self.endpoint() == Endpoint::Octavia).then_some(labels)});
        let machine = json!({
            "clusterName": self.infra_id,
            "bootstrap": {"dataSecretName": self.named(role)},
            "infrastructureRef": reference("OpenStackMachine", name),
            "failureDomain": turn(&self.config.masters.zones, index).map(|it| &it.value),
        });
        [
            ("OpenStackMachine", self.server(role, index)),
            ("Machine", machine),
        ]
        .map(|(kind, spec)| object(kind, name, json!({"metadata": metadata, "spec": spec})))
    }

    fn server(&self, role: &str, index: u64) -> Value {
        let (pool, is_master) = (&self.config.masters, role == "master");
        let by_name = |name: String| json!({"filter": {"name": name}});
        let by_id = |it: &Wish| json!({"id": it.value});
        let pairs = [self.api(), self.ingress()].map(|it| json!({"ipAddress": it.fixed}));
        let pairs = (self.endpoint() == Endpoint::VirtualAddresses).then_some(pairs);
        let own_port = json!({"nameSuffix": "0", "allowedAddressPairs": pairs});
        let more_ports = pool.networks.iter().map(|it| json!({"network": by_id(it)}));
        let groups = ["master"].into_iter().chain((!is_master).then_some(role));
        let groups = groups.map(|role| by_name(self.named(role)));
        let image = match &self.config.platform.image {
            Image::InGlance(name) => name.value.clone(),
            _ => self.named("rhcos"),
        };
        let root_volume = pool.root_volume.as_ref().map(|volume| {
            json!({
                "sizeGiB": volume.size_gib.value,
                "type": turn(&volume.types, index).map(|it| &it.value),
                "availabilityZone": turn(&volume.zones, index).map(|it| json!({"name": it.value})),
            })
        });
        json!({
            "flavor": pool.flavor.as_ref().map(|it| &it.value),
            "image": by_name(image),
            "rootVolume": root_volume,
            "ports": Vec::from_iter([own_port].into_iter().chain(more_ports)),
            "securityGroups": Vec::from_iter(groups.chain(pool.security_groups.iter().map(by_id))),
            "serverGroup": is_master.then(|| by_name(self.named(role))),
            "serverMetadata": [
                {"key": "Name", "value": self.named(role)},
                {"key": openstack::OPENSHIFT_KEY, "value": self.infra_id},
            ],
            "tags": [openstack::tag(&self.infra_id)],
        })
    }
}

fn reference(kind: &str, name: &str) -> Value {
    json!({"apiGroup": INFRASTRUCTURE, "kind": kind, "name": name})
}

fn object(kind: &str, name: &str, fields: Value) -> Document {
    let api_version = match kind.starts_with("OpenStack") {
        true => format!("{INFRASTRUCTURE}/v1beta1"),
        false => format!("{CORE}/v1beta2"),
    };
    let mut document = Document::new(&api_version, kind, name, &origin());
    document
        .tree
        .merge(Tree::new(fields, &origin()), Lists::Replace);
    document.tree.prune(&|_, tree| tree.is_null());
    placed(document)
}

fn placed(mut document: Document) -> Document {
    document.tree.put("metadata.namespace", NAMESPACE);
    document
}
