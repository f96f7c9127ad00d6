//! The keys that describe a server. `machine` is part of an OpenStackMachine's spec.

use std::collections::BTreeMap;

use serde_json::json;

use super::{etcd, filter, raw_map, set_list, texts};
use crate::Fault;
use crate::fields::{self, Fields};
use crate::scalars::{count, entries_of, flag, list_of, one_of, text};
use crate::tree::{Lists, Tree};

/// What the top level of the values gives to every server.
pub(super) struct Shared {
    /// `kubernetesVersion` as written, for image names.
    version: Option<String>,
    machine: Tree,
    metadata: Option<Tree>,
    /// False if the image is missing, as opposed to faulty.
    names_image: bool,
}

impl Shared {
    pub(super) fn read(fields: &mut Fields) -> Self {
        let version = fields.raw("kubernetesVersion").and_then(|it| text(it).ok());
        let mut machine = Tree::empty_map(fields.origin());
        fields.copy("machineSSHKeyName", text, &mut machine, "sshKeyName");
        Self {
            names_image: image(fields, version.as_deref(), &mut machine),
            metadata: fields.optional("machineMetadata", texts),
            version,
            machine,
        }
    }
}

/// Reads a pool's keys.
pub(super) fn read(fields: &mut Fields, shared: &Shared, etcd_device: Option<&Tree>) -> Tree {
    let mut machine = shared.machine.clone();
    machine.origin = fields.origin().clone();
    fields.require("machineFlavor");
    fields.copy("machineFlavor", text, &mut machine, "flavor");
    if !image(fields, shared.version.as_deref(), &mut machine) && !shared.names_image {
        let message = "machineImage or machineImageId is required, here or at the top level";
        fields.refuse(fields.origin().fault(message));
    }
    fields.copy("serverGroupId", text, &mut machine, "serverGroup.id");
    set_list(&mut machine, "serverMetadata", metadata(fields, shared));
    set_list(
        &mut machine,
        "ports",
        fields.section("machineNetworking", ports),
    );

    fields.replaced("machineRootVolumeSize", "machineRootVolume.diskSize");
    if let Some(volume) = fields.section("machineRootVolume", root_volume) {
        machine.set("rootVolume", volume);
    }
    let devices = block_devices(fields, etcd_device);
    // The config drive tells the node which device has which tag.
    if fields.optional("machineConfigDrive", flag) == Some(true) || !devices.is_empty() {
        machine.put("configDrive", true);
    }
    set_list(&mut machine, "additionalBlockDevices", devices);
    machine
}

/// Sets the machine's image if this level names one, an ID before a name, and says whether it does.
fn image(fields: &mut Fields, version: Option<&str>, machine: &mut Tree) -> bool {
    let name = fields.traced("machineImage", |tree| image_name(tree, version));
    let id = fields.traced("machineImageId", text);
    if id.is_some() {
        fields.moot(&["machineImage"], "beside machineImageId");
    }
    let choice = id.map(|id| ("image.id", id));
    if let Some((path, tree)) = choice.or(name.map(|name| ("image.filter.name", name))) {
        machine.remove("image");
        machine.set(path, tree);
    }
    fields.raw("machineImage").is_some() || fields.raw("machineImageId").is_some()
}

/// The chart takes any Go template here. This is the one expression that files use.
fn image_name(tree: &Tree, version: Option<&str>) -> Result<String, Fault> {
    let written = text(tree)?;
    let mut parts = written.split("{{");
    let mut name = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        match part.split_once("}}") {
            Some((expression, rest)) if expression.trim() == ".Values.kubernetesVersion" => {
                let missing = || tree.fault("needs kubernetesVersion at the top level");
                name.extend([version.ok_or_else(missing)?, rest]);
            }
            _ => {
                let message = "{{ .Values.kubernetesVersion }} is the only expression allowed";
                return Err(tree.fault(message));
            }
        }
    }
    Ok(name)
}

fn metadata(fields: &mut Fields, shared: &Shared) -> Vec<Tree> {
    let mut merged = Tree::empty_map(fields.origin());
    let own = fields.optional("machineMetadata", texts);
    for layer in shared.metadata.clone().into_iter().chain(own) {
        merged.merge(layer, Lists::Replace);
    }
    let entries = merged.entries().filter(|(_, value)| !value.is_null());
    entries
        .map(|(key, it)| Tree::new(json!({"key": key, "value": it.to_value()}), &it.origin))
        .collect()
}

fn ports(fields: &mut Fields) -> Vec<Tree> {
    fields.replaced("networks", "ports");
    let mut ports = fields
        .optional("ports", list_of(raw_map))
        .unwrap_or_default();
    for port in &mut ports {
        if let Some(written) = port.entry("network").filter(|it| it.map().is_some()) {
            match filter::convert(fields, written.clone()) {
                Some(network) => port.insert("network", network),
                None => drop(port.remove("network")),
            }
        }
    }
    ports
}

fn root_volume(fields: &mut Fields) -> Option<Tree> {
    let mut volume = placement(fields);
    let size = fields.traced("diskSize", count);
    let Some(size) = size.filter(|size| size.to_value() != 0) else {
        fields.moot(&["volumeType", "availabilityZone"], "without diskSize");
        return None;
    };
    volume.set("sizeGiB", size);
    Some(volume)
}

fn block_devices(fields: &mut Fields, etcd_device: Option<&Tree>) -> Vec<Tree> {
    let parse = entries_of(fields::map_for(block_device));
    let mut devices = BTreeMap::new();
    for (name, written) in fields
        .optional("additionalBlockDevices", parse)
        .unwrap_or_default()
    {
        if name == "root" {
            fields.refuse(written.fault("this name is CAPO's, for machineRootVolume"));
        } else if name == etcd::DEVICE && etcd_device.is_some() {
            fields.refuse(written.fault("this name is taken by etcd.blockDevice"));
        }
        devices.insert(name, fields.nested(&written, block_device));
    }
    devices.extend(etcd_device.map(|device| (etcd::DEVICE.to_owned(), device.clone())));
    let named = |(name, mut device): (String, Tree)| {
        device.put("name", name);
        device
    };
    devices.into_iter().map(named).collect()
}

/// One of `additionalBlockDevices`, without its name.
pub(super) fn block_device(fields: &mut Fields) -> Tree {
    let mut device = Tree::new(json!({"storage": {"type": "Volume"}}), fields.origin());
    fields.require("size");
    fields.copy("size", count, &mut device, "sizeGiB");
    fields.copy(
        "type",
        one_of(&["Volume", "Local"]),
        &mut device,
        "storage.type",
    );
    let volume = placement(fields);
    if device.text_at("storage.type") == Some("Local") {
        fields.moot(&["volumeType", "availabilityZone"], "on a Local device");
    } else {
        device.set("storage.volume", volume);
    }
    device
}

/// A volume's type and zone.
fn placement(fields: &mut Fields) -> Tree {
    let mut volume = Tree::empty_map(fields.origin());
    fields.copy("volumeType", text, &mut volume, "type");
    fields.copy(
        "availabilityZone",
        text,
        &mut volume,
        "availabilityZone.name",
    );
    let source = match volume.entry("availabilityZone") {
        Some(_) => "Name",
        None => "Machine",
    };
    volume.put("availabilityZone.from", source);
    volume
}
