//! Which rows of the catalogue are on, and why the others are not.

use std::iter;

use super::catalogue::{Asker, Entry};
use crate::Fault;
use crate::tree::Tree;

pub(super) const DEFAULT_CNI: &str = "calico";

/// What has a say, apart from `addons`.
pub(super) struct Circumstances {
    pub(super) askers: Vec<Asker>,
    /// What the directory brings in place of the default add-ons.
    pub(super) displaced_by: Option<&'static str>,
}

#[derive(PartialEq)]
pub(super) enum State {
    On,
    /// By `enabled: false` at this switch.
    TurnedOff(String),
    /// Until this switch is true.
    NotAsked(String),
    OtherCni,
    Displaced,
}

pub(super) struct Switches(Vec<(&'static Entry, State)>);

impl Switches {
    /// `written` has not been checked yet. A mistake in it counts as silence here.
    pub(super) fn decide(
        entries: &'static [Entry],
        written: &Tree,
        circumstances: &Circumstances,
    ) -> Self {
        let states = entries
            .iter()
            .map(|entry| (entry, state(entry, written, circumstances)));
        let mut switches = Self(states.collect());
        let needed: Vec<_> = switches.on().flat_map(|entry| &entry.needs).collect();
        for (entry, state) in &mut switches.0 {
            if needed.contains(&&entry.name) {
                *state = State::On;
            }
        }
        switches
    }

    pub(super) fn on(&self) -> impl Iterator<Item = &'static Entry> {
        self.matching(|state| *state == State::On)
    }

    pub(super) fn is_on(&self, name: &str) -> bool {
        self.on().any(|entry| entry.name == name)
    }

    pub(super) fn matching(
        &self,
        wanted: impl Fn(&State) -> bool,
    ) -> impl Iterator<Item = &'static Entry> {
        let found = self.0.iter().filter(move |(_, state)| wanted(state));
        found.map(|(entry, _)| *entry)
    }

    /// Refuses two add-ons that cannot be on together.
    pub(super) fn check(&self, written: &Tree) -> Result<(), Fault> {
        for entry in self.on() {
            let is_rival = |other: &&Entry| entry.excludes.as_ref() == Some(&other.name);
            if let Some(rival) = self.on().find(is_rival) {
                return Err(written.get(&entry.key).unwrap_or(written).fault(format!(
                    "cannot be on together with {}; set addons.{}.enabled to false",
                    rival.name, rival.key
                )));
            }
        }
        Ok(())
    }

    /// What the user wrote in vain, for each add-on.
    pub(super) fn warnings(&self, written: &Tree) -> Vec<String> {
        let warning = |(entry, state): &(&Entry, State)| {
            let settings = written.get(&entry.key)?;
            if *state == State::On {
                let own = settings.entry("enabled");
                let refusal = own.filter(|switch| switch.to_value() == false)?;
                let needer = self.on().find(|other| other.needs.contains(&entry.name))?;
                let message = format!("has no effect, since {} needs it", needer.name);
                return Some(refusal.origin.warning(message));
            }
            let reason = match state {
                State::TurnedOff(switch) => format!("while addons.{switch} is false"),
                State::NotAsked(switch) => format!("unless addons.{switch} is true"),
                State::OtherCni => {
                    format!("unless addons.cni.type is {}", entry.cni_type.as_ref()?)
                }
                State::On | State::Displaced => {
                    format!("unless addons.{}.enabled is true", entry.key)
                }
            };
            let is_said = |(key, tree): (&str, &Tree)| {
                !tree.is_empty() && (key != "enabled" || tree.to_value() == true)
            };
            let message = format!("has no effect {reason}");
            let has_settings = settings.entries().any(is_said);
            has_settings.then(|| settings.origin.warning(message))
        };
        self.0.iter().filter_map(warning).collect()
    }
}

fn state(entry: &Entry, written: &Tree, circumstances: &Circumstances) -> State {
    let switch = |key: &str| format!("{key}.enabled");
    let ends = entry.key.match_indices('.').map(|(end, _)| end);
    let groups = ends.filter_map(|end| entry.key.get(..end));
    // In the chart the autoscaler is no add-on, so `addons.enabled` says nothing of it.
    let root = (entry.asked_by != Some(Asker::Autoscale)).then(|| "enabled".to_owned());
    let below = groups.chain(iter::once(entry.key.as_str())).map(switch);
    let chain: Vec<String> = root.into_iter().chain(below).collect();
    let is = |switch: &String, wanted| written.flag_at(switch) == Some(wanted);

    if let Some(off) = chain.iter().find(|switch| is(switch, false)) {
        return State::TurnedOff(off.clone());
    }
    let cni = written.text_at("cni.type");
    let cni = entry.cni_type.as_ref().map(|own| (own, cni));
    if cni.is_some_and(|(own, chosen)| own != chosen.unwrap_or(DEFAULT_CNI)) {
        return State::OtherCni;
    }
    let own = switch(&entry.key);
    let mut opt_ins = entry.opt_in.iter().map(|key| switch(key));
    if let Some(missing) = opt_ins.find(|switch| !is(switch, true)) {
        return State::NotAsked(missing);
    }
    let is_asked = |asker| circumstances.askers.contains(&asker) || is(&own, true);
    let is_unmentioned = entry.on_in_chart && written.get(&entry.key).is_none();
    if is_unmentioned || !entry.asked_by.is_none_or(is_asked) {
        return State::NotAsked(own);
    }
    let is_named = entry.on_in_chart
        || cni.is_some_and(|(_, chosen)| chosen.is_some())
        || chain.iter().any(|switch| is(switch, true));
    match circumstances.displaced_by {
        Some(_) if !is_named => State::Displaced,
        _ => State::On,
    }
}
