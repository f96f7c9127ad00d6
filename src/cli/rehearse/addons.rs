//! Makes a plan's add-ons fit for a cluster that has no network and runs no pod.

use std::collections::BTreeSet;
use std::path::Path;

use config::{Plan, Site, Stage};
use serde_json::Value;

use crate::cli::Error;

pub(super) struct StandIns {
    /// The releases whose charts would have been downloaded.
    pub(super) charts: Vec<String>,
    /// The kinds that only those charts could have defined. Their objects are left out.
    pub(super) kinds: BTreeSet<String>,
}

/// The stand-ins are written under `dir`.
pub(super) fn stand_in(plan: &mut Plan, dir: &Path) -> Result<StandIns, Error> {
    let charts = plan
        .replace_remote_charts(|release| rehearsal::stand_in_chart(dir, release))
        .map_err(Error::Scratch)?;
    let addons = plan.addons(&Site::default())?;
    let first = addons.iter().filter(|addon| addon.stage == Stage::First);
    let first: Vec<String> = first.map(|addon| addon.name.clone()).collect();
    rehearsal::cover_missing_roles(dir, &first).map_err(Error::Scratch)?;

    let objects = addons.iter().flat_map(|addon| &addon.objects);
    let definitions = objects.filter(|object| object["kind"] == "CustomResourceDefinition");
    let defined: Vec<&Value> = definitions.map(|it| &it["spec"]["group"]).collect();
    let mut kinds = BTreeSet::new();
    plan.retain_addon_objects(|object| {
        let text = |key: &str| object[key].as_str().unwrap_or_default();
        let (group, _) = text("apiVersion").split_once('/').unwrap_or_default();
        let is_kept = charts.is_empty()
            || rehearsal::serves_group(group)
            || defined.iter().any(|defined| *defined == group);
        if !is_kept {
            kinds.insert(text("kind").to_owned());
        }
        is_kept
    });
    Ok(StandIns { charts, kinds })
}
