//! The `cluster.yaml` that `init` writes.

use std::path::{self, Path};

use ipnet::IpNet;
use machinery::yaml;
use serde_json::{Value, json};

use crate::{Error, Origin, scalars, values};

pub const FILE: &str = "cluster.yaml";
/// Where each range is in the values, and what to take if its default is in use.
const RANGES: [(&str, [&str; 2]); 3] = [
    (
        "/clusterNetworking/internalNetwork/nodeCidr",
        ["192.168.203.0/24", "10.203.0.0/24"],
    ),
    (
        "/kubeNetwork/pods/cidrBlocks/0",
        ["10.244.0.0/16", "100.96.0.0/16"],
    ),
    (
        "/kubeNetwork/services/cidrBlocks/0",
        ["10.96.0.0/16", "100.64.0.0/16"],
    ),
];

/// All text is the cloud's, and may hold anything.
#[derive(Clone, Debug, Default)]
pub struct Starter {
    pub project: String,
    pub region: String,
    pub kubernetes_version: String,
    pub image: Reference,
    pub is_image_name_unique: bool,
    pub key_pair: Option<String>,
    pub external_network: Reference,
    pub balancer: Balancer,
    pub control_plane: Machines,
    pub workers: Machines,
    /// The cloud's own ranges, which the cluster's must avoid.
    pub ranges_in_use: Vec<IpNet>,
}

#[derive(Clone, Debug, Default)]
pub struct Reference {
    pub id: String,
    pub name: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Balancer {
    #[default]
    Usual,
    Ovn,
    None,
}

#[derive(Clone, Debug, Default)]
pub struct Machines {
    pub flavor: String,
    pub count: u64,
    pub root_volume_gib: Option<u64>,
}

/// Refuses a directory that describes a cluster already, or whose name no cluster can have.
pub fn require_vacant(dir: &Path) -> Result<(), Error> {
    let has = |name: &&str| dir.join(name).symlink_metadata().is_ok();
    let fault = |path: &Path, message: &str| Origin::file(&path.to_string_lossy()).fault(message);
    if let Some(name) = [FILE, "cluster.yml", "install-config.yaml"]
        .into_iter()
        .find(has)
    {
        let message = "exists, and init never overwrites; edit it, or name another directory";
        return Err(fault(&dir.join(name), message).into());
    }
    let whole = dir.canonicalize().or_else(|_| path::absolute(dir));
    let whole = whole.unwrap_or_default();
    let name = whole.file_name().unwrap_or_default().to_string_lossy();
    if !scalars::is_label(&name) && !has(&"capo-boot.yaml") {
        let rule = scalars::LABEL_RULE;
        let message = format!("the directory's name is the cluster's, so it {rule}");
        return Err(fault(dir, &message).into());
    }
    Ok(())
}

impl Starter {
    pub fn to_yaml(&self) -> Result<String, yaml::Error> {
        let mut text = format!(
            "# For the project {:?} in the region {:?}.\n\
             # These are values of the openstack-cluster chart. `capo-boot check` tests an edit.\n",
            self.project, self.region
        );
        for (comment, settings) in self.sections()? {
            text += &format!("\n# {comment}\n{}", yaml::to_string(&settings)?);
        }
        Ok(text)
    }

    /// Comments have the cloud's names escaped, so that none can end its line.
    fn sections(&self) -> Result<Vec<(String, Value)>, yaml::Error> {
        let version = json!({"kubernetesVersion": self.kubernetes_version});
        let mut sections = vec![
            (
                "That of the image's kubeadm and kubelet.".to_owned(),
                version,
            ),
            self.image(),
        ];
        if let Some(key_pair) = &self.key_pair {
            let comment = "A Nova key pair, for SSH to the machines.";
            sections.push((comment.into(), json!({"machineSSHKeyName": key_pair})));
        }
        let comment = "An odd number, for etcd. Three survive the loss of one.";
        let control_plane = json!({"controlPlane": self.control_plane.values()});
        sections.push((comment.into(), control_plane));
        let mut group = self.workers.values();
        machinery::patch::merge(&mut group, &json!({"name": "md-0"}));
        let comment = "The workers. Add a group for each other kind of machine.";
        sections.push((comment.into(), json!({"nodeGroups": [group]})));
        sections.extend(self.balancer());
        sections.extend(self.networks()?);
        Ok(sections)
    }

    fn image(&self) -> (String, Value) {
        let Reference { id, name } = &self.image;
        // The chart reads `{{` as a template, and Glance a colon as an operator.
        let is_usable = !name.is_empty() && !name.contains("{{") && !name.contains(':');
        match self.is_image_name_unique && is_usable {
            true => (
                "A Glance image with kubeadm and containerd.".into(),
                json!({"machineImage": name}),
            ),
            false => (
                format!("The Glance image {name:?}."),
                json!({"machineImageId": id}),
            ),
        }
    }

    fn balancer(&self) -> Option<(String, Value)> {
        let (comment, settings) = match self.balancer {
            Balancer::Usual => return None,
            Balancer::Ovn => (
                "Octavia's only provider here.",
                json!({"loadBalancerProvider": "ovn"}),
            ),
            Balancer::None => (
                "Without Octavia, the API's floating IP leads to one machine.",
                json!({"enableLoadBalancer": false}),
            ),
        };
        Some((comment.into(), json!({"apiServer": settings})))
    }

    fn networks(&self) -> Result<Vec<(String, Value)>, yaml::Error> {
        let defaults = yaml::from_str(values::DEFAULTS)?;
        let is_free = |range: &&str| {
            let overlaps = |own: IpNet, other: &IpNet| own.contains(other) || other.contains(&own);
            let mut used = self.ranges_in_use.iter();
            range
                .parse()
                .is_ok_and(|own| !used.any(|it| overlaps(own, it)))
        };
        let [nodes, pods, services] = RANGES.map(|(pointer, others)| {
            let default = defaults.pointer(pointer)?.as_str()?;
            others
                .into_iter()
                .find(is_free)
                .filter(|_| !is_free(&default))
        });

        let Reference { id, name } = &self.external_network;
        let mut cloud = json!({"clusterNetworking": {"externalNetworkId": id}});
        if let Some(nodes) = nodes {
            let subnet = json!({"clusterNetworking": {"internalNetwork": {"nodeCidr": nodes}}});
            machinery::patch::merge(&mut cloud, &subnet);
        }
        let comment = format!(
            "The external network is {name:?}.\n\
             # If new subnets get no resolver on this cloud, add dnsNameservers: [ADDRESS]."
        );
        let mut sections = vec![(comment, cloud)];
        let moved = [("pods", pods), ("services", services)].into_iter();
        let moved = moved.filter_map(|(key, range)| Some((key, json!({"cidrBlocks": [range?]}))));
        if moved.clone().next().is_some() {
            let comment = "The default ranges would overlap the cloud's own.";
            sections.push((
                comment.into(),
                json!({"kubeNetwork": Value::from_iter(moved)}),
            ));
        }
        Ok(sections)
    }
}

impl Machines {
    fn values(&self) -> Value {
        let mut values = json!({"machineCount": self.count, "machineFlavor": self.flavor});
        if let Some(size) = self.root_volume_gib {
            machinery::patch::merge(
                &mut values,
                &json!({"machineRootVolume": {"diskSize": size}}),
            );
        }
        values
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_clouds_names_stay_text() {
        for name in [
            "yes",
            "0123",
            "1e3",
            "~",
            "a: b",
            "a #b",
            "- a",
            "*a",
            "!!x",
            "'\"\\",
            " a ",
            "é☃",
            "a\nosDistro: flatcar",
            "a\r\nb",
            "a\u{85}b: c",
            "a\u{2028}b: c",
            "\u{1b}[2J",
            "\u{9b}2J",
            "a\n---\nkind: Cluster\n",
        ] {
            let reference = Reference {
                id: "id".into(),
                name: name.into(),
            };
            let machines = Machines {
                flavor: name.into(),
                ..Machines::default()
            };
            let starter = Starter {
                project: name.into(),
                region: name.into(),
                image: reference.clone(),
                key_pair: Some(name.into()),
                external_network: reference,
                control_plane: machines.clone(),
                workers: machines,
                ..Starter::default()
            };
            let text = starter.to_yaml().unwrap();
            assert!(
                !text.contains(|it: char| it.is_control() && it != '\n'),
                "{text:?}"
            );
            let expected = json!({
                "kubernetesVersion": "", "machineImageId": "id", "machineSSHKeyName": name,
                "controlPlane": {"machineCount": 0, "machineFlavor": name},
                "nodeGroups": [{"name": "md-0", "machineCount": 0, "machineFlavor": name}],
                "clusterNetworking": {"externalNetworkId": "id"},
            });
            assert_eq!(yaml::from_str(&text).unwrap(), expected, "{text}");
        }
    }
}
