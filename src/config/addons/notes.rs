//! What the plan says about the add-ons.

use super::catalogue::Entry;
use super::chosen::Chosen;
use super::switches::{DEFAULT_CNI, State, Switches};

/// Which are installed, and which defaults are not.
pub(super) fn lists(
    chosen: &[Chosen],
    switches: &Switches,
    displaced_by: Option<&str>,
    is_values: bool,
) -> Vec<String> {
    let is_default = |entry: &&Entry| {
        let is_other_cni = entry
            .cni_type
            .as_deref()
            .is_some_and(|it| it != DEFAULT_CNI);
        entry.opt_in.is_empty() && entry.asked_by.is_none() && !entry.on_in_chart && !is_other_cni
    };
    let name = |entry: &'static Entry| entry.name.as_str();
    let turned_off = switches.matching(|state| matches!(state, State::TurnedOff(_)));
    let displaced = switches.matching(|state| *state == State::Displaced);
    let unasked = switches.matching(|state| matches!(state, State::NotAsked(_)));
    let unasked = unasked.filter(|entry| entry.on_in_chart && is_values);
    let lists: [(String, Vec<&str>); 4] = [
        (
            "Add-ons to install".to_owned(),
            chosen.iter().map(|it| it.name.as_str()).collect(),
        ),
        (
            "Default add-ons turned off by `addons`".to_owned(),
            turned_off.filter(is_default).map(name).collect(),
        ),
        (
            format!(
                "Default add-ons left out, because the directory has {}",
                displaced_by.unwrap_or_default()
            ),
            displaced.map(name).collect(),
        ),
        (
            "On in the chart, but off here until you set `enabled: true` under `addons`".to_owned(),
            unasked.map(|entry| entry.key.as_str()).collect(),
        ),
    ];
    let lists = lists.into_iter().filter(|(_, names)| !names.is_empty());
    let line = |(heading, names): (String, Vec<&str>)| format!("{heading}: {}", names.join(", "));
    lists.map(line).collect()
}

pub(super) fn guessed_version(
    entry: &Entry,
    chosen: &Chosen,
    minor: Option<u64>,
) -> Option<String> {
    let (minor, version) = (minor?, entry.version(minor)?);
    let is_guessed = !entry.versions.is_empty() && !entry.versions.contains_key(&minor);
    (is_guessed && chosen.chart.as_ref()?.version.as_ref() == Some(&version)).then(|| {
        format!(
            "Warning: the catalogue has no {} for Kubernetes 1.{minor}, so it takes {version}; \
             addons.{}.chart.version chooses another",
            entry.name, entry.key
        )
    })
}
