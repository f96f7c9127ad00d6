//! A group of alike machines, and what each of its servers needs.

use super::owners::Owner;
use super::reader::{self, Reader, Source};
use super::{Param, Wish, user_data};
use crate::tree::Tree;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    ControlPlane,
    Worker,
    Bastion,
}

#[derive(Clone, Debug)]
pub struct Pool {
    /// What its servers are named after.
    pub name: String,
    pub role: Role,
    pub count: Wish<u64>,
    /// How many machines more there are while they are replaced.
    pub surge: u64,
    pub version: Option<Wish>,
    pub image: Option<Param>,
    pub flavor: Option<Wish>,
    /// Otherwise `flavor` is a name or, in values, either.
    pub flavor_is_id: bool,
    pub key_pair: Option<Wish>,
    pub zones: Vec<Wish>,
    pub server_group: Option<Param>,
    pub root_volume: Option<Volume>,
    pub volumes: Vec<Volume>,
    /// The sizes of the disks that come out of the flavor's ephemeral storage.
    pub local_disks: Vec<Wish<u64>>,
    pub ports: u64,
    /// Those of `ports` that name no network of their own.
    pub cluster_ports: u64,
    pub trunks: u64,
    /// These three must exist beforehand.
    pub networks: Vec<Param>,
    pub subnets: Vec<Param>,
    pub security_groups: Vec<Param>,
    /// About how many bytes it will have in base64, and the largest part of it.
    pub user_data: Option<Wish<u64>>,
    /// kubeadm's `ignorePreflightErrors`, in lower case.
    pub ignored_errors: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Volume {
    pub size_gib: Wish<u64>,
    pub volume_type: Option<Wish>,
    pub zones: Vec<Wish>,
}

impl Pool {
    /// Those of one machine.
    pub fn all_volumes(&self) -> impl Iterator<Item = &Volume> {
        self.root_volume.iter().chain(&self.volumes)
    }
}

pub(super) fn pool(source: &Source, owner: Owner, machine: Reader) -> Pool {
    let volume = |size: Option<&Tree>, details: Option<&Tree>| {
        let text = |path| reader::text(details?.get(path)?);
        let is_with_machine = text("availabilityZone.from").is_some_and(|it| it.value == "Machine");
        Some(Volume {
            size_gib: reader::number(size?).filter(|size| size.value > 0)?,
            volume_type: text("type"),
            zones: match is_with_machine {
                true => owner.zones.clone(),
                false => Vec::from_iter(text("availabilityZone.name")),
            },
        })
    };
    let devices = machine.items("additionalBlockDevices").iter();
    let (local, remote): (Vec<&Tree>, Vec<&Tree>) =
        devices.partition(|device| device.text_at("storage.type") == Some("Local"));
    let attached = |device: &&Tree| volume(device.get("sizeGiB"), device.get("storage.volume"));
    let local_size = |device: &&Tree| reader::number(device.get("sizeGiB")?);

    let unwritten = [Tree::empty_map(&source.cluster.spec.tree.origin)];
    let ports = Some(machine.items("ports")).filter(|ports| !ports.is_empty());
    let ports = ports.unwrap_or(&unwritten).iter();
    let is_trunk = |port: &&Tree| port.flag_at("trunk").unwrap_or(machine.is_on("trunk"));
    let is_default = |port: &&Tree| port.get("network").is_none() && subnets_of(port).count() == 0;
    let existing = |params: &mut dyn Iterator<Item = &Tree>| {
        let params = params.filter(|param| source.names_existing(param));
        params.map(reader::param).collect()
    };
    let groups = ports.clone().flat_map(|it| it.items_at("securityGroups"));

    let flavor_id = machine.text("flavorID");
    let kubeadm = owner.kubeadm.as_ref();
    Pool {
        image: machine.param("image"),
        flavor_is_id: flavor_id.is_some(),
        flavor: flavor_id.or_else(|| machine.text("flavor")),
        key_pair: machine.text("sshKeyName"),
        server_group: machine.param("serverGroup"),
        root_volume: (machine.get("rootVolume")).and_then(|it| volume(it.get("sizeGiB"), Some(it))),
        volumes: remote.iter().filter_map(attached).collect(),
        local_disks: local.iter().filter_map(local_size).collect(),
        ports: ports.len() as u64,
        cluster_ports: ports.clone().filter(is_default).count() as u64,
        trunks: ports.clone().filter(is_trunk).count() as u64,
        networks: existing(&mut ports.clone().filter_map(|port| port.get("network"))),
        subnets: existing(&mut ports.clone().flat_map(subnets_of)),
        security_groups: existing(&mut groups.chain(machine.items("securityGroups"))),
        user_data: kubeadm.map(|spec| user_data::estimate(spec, owner.role, source.documents)),
        ignored_errors: kubeadm.map(ignored_errors).unwrap_or_default(),
        version: owner.version,
        name: owner.name,
        role: owner.role,
        count: owner.count,
        surge: owner.surge,
        zones: owner.zones,
    }
}

fn subnets_of(port: &Tree) -> impl Iterator<Item = &Tree> {
    let addresses = port.items_at("fixedIPs").iter();
    addresses.filter_map(|address| address.get("subnet"))
}

fn ignored_errors(kubeadm: &Tree) -> Vec<String> {
    let listed = kubeadm.items_at("initConfiguration.nodeRegistration.ignorePreflightErrors");
    let names = listed.iter().filter_map(reader::text);
    names.map(|name| name.value.to_lowercase()).collect()
}
