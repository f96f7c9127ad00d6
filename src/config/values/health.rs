//! A pool's `healthCheck`, whose `spec` is a MachineHealthCheck's in v1beta1 shape.

use super::set_list;
use crate::fields::Fields;
use crate::scalars::{count_or_percentage, flag, one_of, seconds, text};
use crate::tree::Tree;

/// Part of the MachineHealthCheck's spec.
pub(super) fn read(fields: &mut Fields) -> Option<Tree> {
    let spec = fields.section("spec", spec);
    let is_enabled = fields.optional("enabled", flag) == Some(true);
    if !is_enabled {
        fields.moot(&["spec"], "where enabled is not true");
    }
    is_enabled.then_some(spec)
}

fn spec(fields: &mut Fields) -> Tree {
    let mut spec = Tree::empty_map(fields.origin());
    let path = "checks.nodeStartupTimeoutSeconds";
    fields.copy("nodeStartupTimeout", seconds, &mut spec, path);
    let path = "remediation.triggerIf.unhealthyLessThanOrEqualTo";
    fields.copy("maxUnhealthy", count_or_percentage, &mut spec, path);
    let path = "remediation.triggerIf.unhealthyInRange";
    fields.copy("unhealthyRange", text, &mut spec, path);
    for (key, path) in [
        ("unhealthyConditions", "checks.unhealthyNodeConditions"),
        (
            "unhealthyMachineConditions",
            "checks.unhealthyMachineConditions",
        ),
    ] {
        set_list(&mut spec, path, fields.each(key, condition));
    }
    // CAPO has no kind that it could name.
    fields.not_supported(&["remediationTemplate"]);
    spec
}

fn condition(fields: &mut Fields) -> Tree {
    let mut condition = Tree::empty_map(fields.origin());
    for key in ["type", "status", "timeout"] {
        fields.require(key);
    }
    fields.copy("type", text, &mut condition, "type");
    let statuses = one_of(&["True", "False", "Unknown"]);
    fields.copy("status", statuses, &mut condition, "status");
    fields.copy("timeout", seconds, &mut condition, "timeoutSeconds");
    condition
}
