//! The keys of a pool of machines: `controlPlane`, or a group over `nodeGroupDefaults`.

use crate::Fault;
use crate::fields::Fields;
use crate::scalars::{self, count, count_or_percentage, flag, one_of, seconds, text};
use crate::tree::{Content, Tree};

/// What the top level of the values gives to every pool.
pub(super) struct Inherited {
    /// `kubernetesVersion` as written, for image names.
    written_version: String,
    version: Option<Tree>,
    /// Part of an OpenStackMachine's spec.
    machine: Tree,
    /// False if the image is missing, as opposed to faulty.
    names_image: bool,
}

impl Inherited {
    pub(super) fn read(fields: &mut Fields) -> Self {
        fields.require("kubernetesVersion");
        let written = fields.raw("kubernetesVersion").map(text);
        let written_version = written.and_then(Result::ok).unwrap_or_default();
        let mut machine = Tree::empty_map(fields.origin());
        fields.copy("machineSSHKeyName", text, &mut machine, "sshKeyName");
        Self {
            names_image: image(fields, &written_version, &mut machine),
            version: fields.traced("kubernetesVersion", version),
            written_version,
            machine,
        }
    }
}

pub(super) struct Pool {
    /// Part of the KubeadmControlPlane's or MachineDeployment's spec.
    pub(super) owner: Tree,
    /// Part of an OpenStackMachine's spec.
    pub(super) machine: Tree,
    /// Part of the MachineHealthCheck's spec.
    pub(super) health_check: Option<Tree>,
    /// In v1beta1 shape.
    pub(super) kubeadm: Tree,
}

impl Pool {
    pub(super) fn control_plane(fields: &mut Fields, inherited: &Inherited) -> Self {
        fields.not_supported(&["failureDomains", "omitFailureDomain"]);
        let mut pool = Self::read(fields, inherited, "version", "machineTemplate.spec");
        let spec = &mut pool.owner;
        if let Some(days) = fields.traced("certificatesExpiryDays", count)
            && days.to_value() != 0
        {
            spec.set("rollout.before.certificatesExpiryDays", days);
        }
        fields.section("remediationStrategy", |fields| {
            fields.copy("maxRetry", count, spec, "remediation.maxRetry");
            for key in ["retryPeriod", "minHealthyPeriod"] {
                fields.copy(key, seconds, spec, &format!("remediation.{key}Seconds"));
            }
        });
        rollout(fields, spec, &["RollingUpdate"], |_, _| {});
        pool
    }

    pub(super) fn group(fields: &mut Fields, inherited: &Inherited) -> Self {
        fields.not_supported(&[
            "autoscale",
            "failureDomain",
            "machineCountMax",
            "machineCountMin",
        ]);
        let mut pool = Self::read(fields, inherited, "template.spec.version", "template.spec");
        let types = ["RollingUpdate", "OnDelete"];
        rollout(fields, &mut pool.owner, &types, |fields, spec| {
            let path = "rollout.strategy.rollingUpdate.maxUnavailable";
            fields.copy("maxUnavailable", count_or_percentage, spec, path);
            let policies = one_of(&["Random", "Newest", "Oldest"]);
            fields.copy("deletePolicy", policies, spec, "deletion.order");
        });
        pool
    }

    /// The keys that all pools have. The paths are within the owner's spec.
    fn read(
        fields: &mut Fields,
        inherited: &Inherited,
        version_path: &str,
        machine_path: &str,
    ) -> Self {
        fields.not_supported(&[
            "additionalBlockDevices",
            "machineConfigDrive",
            "machineMetadata",
            "machineNetworking",
            "machineRootVolume",
            "nodeLabels",
            "serverGroupId",
        ]);
        fields.replaced("machineRootVolumeSize", "machineRootVolume.diskSize");

        let mut owner = Tree::empty_map(fields.origin());
        fields.require("machineCount");
        fields.copy("machineCount", count, &mut owner, "replicas");
        let own_version = fields.traced("kubernetesVersion", version);
        if let Some(version) = own_version.or_else(|| inherited.version.clone()) {
            owner.set(version_path, version);
        }
        for key in [
            "nodeDrainTimeout",
            "nodeVolumeDetachTimeout",
            "nodeDeletionTimeout",
        ] {
            let path = format!("{machine_path}.deletion.{key}Seconds");
            fields.copy(key, seconds, &mut owner, &path);
        }

        let mut machine = inherited.machine.clone();
        fields.require("machineFlavor");
        fields.copy("machineFlavor", text, &mut machine, "flavor");
        if !image(fields, &inherited.written_version, &mut machine) && !inherited.names_image {
            let message = "machineImage or machineImageId is required, here or at the top level";
            fields.refuse(fields.origin().fault(message));
        }

        let kubeadm = fields.optional("kubeadmConfigSpec", scalars::map);
        Self {
            owner,
            machine,
            health_check: fields.section("healthCheck", health_check),
            kubeadm: kubeadm.unwrap_or_else(|| Tree::empty_map(fields.origin())),
        }
    }
}

pub(super) fn group_name(tree: &Tree, cluster: &str) -> Result<String, Fault> {
    let name = scalars::label(tree)?;
    if name.len() < 3 || !name.starts_with(|first: char| first.is_ascii_lowercase()) {
        Err(tree.fault("must have 3 or more characters, and start with a letter"))
    } else if name == "control-plane" {
        Err(tree.fault("is taken by the control plane"))
    } else if !scalars::is_label(&format!("{cluster}-{name}")) {
        Err(tree.fault(format!("{cluster}-{name} is longer than 63 characters")))
    } else {
        Ok(name)
    }
}

/// With exactly one leading `v`.
fn version(tree: &Tree) -> Result<String, Fault> {
    let written = text(tree)?;
    let bare = written.strip_prefix('v').unwrap_or(&written);
    match semver::Version::parse(bare) {
        Ok(_) => Ok(format!("v{bare}")),
        Err(_) => Err(tree.fault("must be a version of three numbers, such as 1.34.3")),
    }
}

/// Sets the machine's image if this level names one, an ID before a name, and says whether it does.
fn image(fields: &mut Fields, version: &str, machine: &mut Tree) -> bool {
    let name = fields.traced("machineImage", |tree| image_name(tree, version));
    let id = fields.traced("machineImageId", text);
    let choice = id.map(|id| ("image.id", id));
    if let Some((path, tree)) = choice.or(name.map(|name| ("image.filter.name", name))) {
        machine.remove("image");
        machine.set(path, tree);
    }
    fields
        .raw("machineImage")
        .or(fields.raw("machineImageId"))
        .is_some()
}

/// The chart takes any Go template here. This is the one expression that files use.
fn image_name(tree: &Tree, version: &str) -> Result<String, Fault> {
    let written = text(tree)?;
    let mut parts = written.split("{{");
    let mut name = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        match part.split_once("}}") {
            Some((expression, rest)) if expression.trim() == ".Values.kubernetesVersion" => {
                name.extend([version, rest]);
            }
            _ => {
                let message = "{{ .Values.kubernetesVersion }} is the only expression allowed";
                return Err(tree.fault(message));
            }
        }
    }
    Ok(name)
}

fn rollout(
    fields: &mut Fields,
    spec: &mut Tree,
    types: &[&str],
    more_keys: impl FnOnce(&mut Fields, &mut Tree),
) {
    fields.section("rolloutStrategy", |fields| {
        fields.copy("type", one_of(types), spec, "rollout.strategy.type");
        fields.section("rollingUpdate", |fields| {
            let path = "rollout.strategy.rollingUpdate.maxSurge";
            fields.copy("maxSurge", count_or_percentage, spec, path);
            more_keys(fields, spec);
        });
    });
}

fn health_check(fields: &mut Fields) -> Option<Tree> {
    let mut spec = Tree::empty_map(fields.origin());
    fields.section("spec", |fields| {
        let path = "checks.nodeStartupTimeoutSeconds";
        fields.copy("nodeStartupTimeout", seconds, &mut spec, path);
        let path = "remediation.triggerIf.unhealthyLessThanOrEqualTo";
        fields.copy("maxUnhealthy", count_or_percentage, &mut spec, path);
        let path = "remediation.triggerIf.unhealthyInRange";
        fields.copy("unhealthyRange", text, &mut spec, path);

        let listed = fields.list("unhealthyConditions");
        let conditions = listed.iter().map(|item| fields.nested(item, condition));
        let conditions = Content::List(conditions.collect());
        if !listed.is_empty() {
            let conditions = Tree::of(conditions, fields.origin());
            spec.set("checks.unhealthyNodeConditions", conditions);
        }
    });
    (fields.optional("enabled", flag) == Some(true)).then_some(spec)
}

fn condition(fields: &mut Fields) -> Tree {
    let mut condition = Tree::empty_map(fields.origin());
    for key in ["type", "status", "timeout"] {
        fields.require(key);
    }
    fields.copy("type", text, &mut condition, "type");
    fields.copy(
        "status",
        one_of(&["True", "False", "Unknown"]),
        &mut condition,
        "status",
    );
    fields.copy("timeout", seconds, &mut condition, "timeoutSeconds");
    condition
}
