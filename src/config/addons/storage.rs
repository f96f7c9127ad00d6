//! The StorageClasses of a CSI driver.

use serde_json::{Value, json};

use super::catalogue::{self, Service, Storage};
use super::switches::Switches;
use crate::fields::{Fields, map_for};
use crate::scalars::{self, entries_of, flag, list_of, one_of, text, traced};
use crate::tree::{Lists, Tree};
use crate::{Fault, Site};

const ZONE: &str = "parameters.availability";

/// The classes that are on. They need to be complete only if the driver `is_on`.
pub(super) fn read(
    fields: &mut Fields,
    storage: &Storage,
    switches: &Switches,
    is_on: bool,
) -> Vec<Tree> {
    let mut base =
        catalogue::tree(&json!({"apiVersion": "storage.k8s.io/v1", "kind": "StorageClass"}));
    let with = storage.object_with.iter();
    let with = with.filter_map(|(other, part)| switches.is_on(other).then_some(part));
    for part in [&storage.object].into_iter().chain(with) {
        base.merge(catalogue::tree(part), Lists::Replace);
    }

    let read = |fields: &mut Fields| class(fields, base.clone(), storage.service);
    fields.replaced("storageClass", "defaultStorageClass");
    let mut default = Tree::new(
        storage.default_class.clone(),
        &fields.origin().field("defaultStorageClass"),
    );
    if let Some(written) = fields.optional("defaultStorageClass", map_for(read)) {
        default.merge(written, Lists::Replace);
    }
    let more = fields.optional("additionalStorageClasses", list_of(map_for(read)));
    let mut classes: Vec<Tree> = Vec::new();
    for written in [default].into_iter().chain(more.into_iter().flatten()) {
        let origin = written.origin.clone();
        let mut settings = catalogue::tree(&storage.every_class);
        settings.merge(written, Lists::Replace);
        let Some(class) = fields.nested(&settings, read).filter(|_| is_on) else {
            continue;
        };
        let name = |class: &Tree| class.get("metadata.name").map(Tree::to_value);
        if classes.iter().any(|other| name(other) == name(&class)) {
            fields.refuse(origin.fault("has the name of another storage class"));
        }
        let keys = ["provisioner", "parameters.type"];
        if storage.service == Service::Manila && keys.iter().any(|key| class.get(key).is_none()) {
            let message = "needs provisioner and parameters.type, unless addons.csi.cephfs is on";
            fields.refuse(origin.fault(message));
        }
        classes.push(class);
    }
    classes
}

/// None if it is turned off.
fn class(fields: &mut Fields, mut class: Tree, service: Service) -> Option<Tree> {
    class.put("metadata.name", fields.required("name", class_name));
    if fields.optional("isClusterDefault", flag) == Some(true) {
        let annotations = json!({"storageclass.kubernetes.io/is-default-class": "true"});
        class.put("metadata.annotations", annotations);
    }
    let policies = one_of(&["Delete", "Retain"]);
    let modes = one_of(&["Immediate", "WaitForFirstConsumer"]);
    let topologies = list_of(|item| Ok(scalars::map(item)?.to_value()));
    fields.copy("reclaimPolicy", policies, &mut class, "reclaimPolicy");
    fields.copy("volumeBindingMode", modes, &mut class, "volumeBindingMode");
    fields.copy(
        "allowVolumeExpansion",
        flag,
        &mut class,
        "allowVolumeExpansion",
    );
    fields.copy(
        "allowedTopologies",
        topologies,
        &mut class,
        "allowedTopologies",
    );
    match service {
        Service::Cinder => {
            fields.copy("availabilityZone", text, &mut class, ZONE);
            fields.copy("volumeType", text, &mut class, "parameters.type");
            fields.copy("fstype", text, &mut class, "parameters.fstype");
        }
        Service::Manila => {
            fields.copy("provisioner", text, &mut class, "provisioner");
            let written = fields.optional("parameters", entries_of(traced(text)));
            let parameters = class.get_mut("parameters")?;
            for (key, value) in written.into_iter().flatten() {
                if !value.is_empty() {
                    parameters.insert(&key, value);
                }
            }
        }
    }
    (fields.optional("enabled", flag) != Some(false)).then_some(class)
}

fn class_name(tree: &Tree) -> Result<Value, Fault> {
    let name = text(tree)?;
    match name.split('.').all(scalars::is_label) {
        true => Ok(name.into()),
        false => Err(tree.fault(scalars::LABEL_RULE)),
    }
}

/// Drops the catalogue's zone if Cinder lacks it, and refuses the user's.
pub(super) fn fit_zones(classes: &mut [Tree], site: &Site) -> Result<(), Fault> {
    let zones = &site.volume_zones;
    for class in classes {
        match class.get(ZONE) {
            Some(zone) if zones.iter().any(|known| zone.to_value() == **known) => {}
            Some(zone) if !zone.origin.is_written_by_user() => drop(class.take(ZONE)),
            Some(zone) if !zones.is_empty() => {
                return Err(zone.fault(format!("Cinder's zones are {}", zones.join(", "))));
            }
            _ => {}
        }
    }
    Ok(())
}
