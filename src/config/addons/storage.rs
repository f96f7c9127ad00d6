//! The default StorageClass.

use serde_json::{Value, json};

use crate::fields::Fields;
use crate::scalars::{self, flag, list_of, one_of, text};
use crate::tree::Tree;
use crate::{Fault, Site};

const ZONE: &str = "parameters.availability";

pub(super) struct StorageClass(Tree);

impl StorageClass {
    /// None if it is turned off.
    pub(super) fn read(fields: &mut Fields) -> Option<Self> {
        let head = json!({
            "apiVersion": "storage.k8s.io/v1",
            "kind": "StorageClass",
            "provisioner": "cinder.csi.openstack.org",
        });
        let mut class = Tree::new(head, fields.origin());
        class.put("metadata.name", fields.required("name", scalars::label));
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
        fields.copy("availabilityZone", text, &mut class, ZONE);
        fields.copy("volumeType", text, &mut class, "parameters.type");
        fields.copy("fstype", text, &mut class, "parameters.fstype");
        (fields.optional("enabled", flag) == Some(true)).then_some(Self(class))
    }

    pub(super) fn for_site(&self, site: &Site) -> Result<Value, Fault> {
        let mut class = self.0.clone();
        let zones = &site.volume_zones;
        match self.0.get(ZONE) {
            Some(zone) if zones.iter().any(|known| zone.to_value() == **known) => {}
            Some(zone) if !zone.origin.is_written_by_user() => drop(class.take(ZONE)),
            Some(zone) if !zones.is_empty() => {
                return Err(zone.fault(format!("Cinder's zones are {}", zones.join(", "))));
            }
            _ => {}
        }
        Ok(class.to_value())
    }
}
