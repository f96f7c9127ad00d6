//! Puts the offer into an empty cloud.

use std::mem;

use serde_json::{Value, json};

use super::flavor::{DEFAULT_FLAVOR, FlavorSize};
use super::{Offer, networks};
use crate::cloud::fields::{Fields, entries};
use crate::cloud::refusal::Answer;
use crate::cloud::state::{Item, OFFERED, State};
use crate::cloud::{Kind, cinder, octavia};

const DEFAULT_ZONE: &str = "nova";
/// Room for any local block device that a machine asks for.
const EPHEMERAL_GIB: u64 = 10_000;

pub(in crate::cloud) fn seed(state: &mut State) -> Answer {
    let offer = state.options.offer.clone();
    // What exists counts against a quota, but may exceed it.
    let quotas = mem::take(&mut state.options.quotas);
    add_resources(state, &offer)?;
    networks::add(state, &offer)?;
    state.options.quotas = quotas;

    for &kind in Kind::ALL {
        for item in Vec::from_iter(state.all(kind).cloned()) {
            state.set(kind, item.id(), json!({OFFERED: true}));
        }
    }
    Ok(())
}

fn add_resources(state: &mut State, offer: &Offer) -> Answer {
    let standard = [
        (Kind::SecurityGroup, "default"),
        (Kind::VolumeType, cinder::DEFAULT_TYPE),
        (Kind::BalancerProvider, octavia::DEFAULT_PROVIDER),
    ];
    let mut wishes = Vec::from(standard.map(|(kind, name)| (kind, json!({"name": name}))));
    wishes.extend(offer.resources.iter().cloned());
    wishes.retain(|(_, fields)| !offer.is_made_by_capo(fields));
    if !wishes.iter().any(|(kind, _)| *kind == Kind::Zone) {
        wishes.push((Kind::Zone, json!({"name": DEFAULT_ZONE})));
    }
    // A filter without a name may fit what another names, and must not fit two.
    wishes.sort_by_key(|(_, fields)| fields["name"].is_null());

    for (kind, mut fields) in wishes {
        match kind {
            Kind::Flavor => {
                let name = fields["name"].as_str().unwrap_or(fields.id());
                let size = FlavorSize::from_name(name);
                let FlavorSize { cores, ram_mib } = size.unwrap_or(DEFAULT_FLAVOR);
                fields.merge(json!({"vcpus": cores, "ram": ram_mib, "_guessed": size.is_none()}));
                fields.set("OS-FLV-EXT-DATA:ephemeral", EPHEMERAL_GIB);
            }
            Kind::KeyPair => fields.set("id", fields["name"].clone()),
            Kind::Zone => _ = ensure(state, Kind::VolumeZone, &fields)?,
            _ => {}
        }
        ensure(state, kind, &fields)?;
    }
    Ok(())
}

/// The resource that has this name, or else all these fields.
pub(super) fn existing<'a>(items: impl Iterator<Item = &'a Item>, fields: &Value) -> Option<Item> {
    let fits = |item: &&Item| match fields.get("name") {
        Some(name) => item["name"] == *name,
        None => entries(fields).all(|(key, value)| match value.as_array() {
            Some(tags) => tags.iter().all(|tag| item.list(key).contains(tag)),
            None => item[key] == *value,
        }),
    };
    items.into_iter().find(fits).cloned()
}

/// Finds or makes a resource, so that it has these fields.
pub(super) fn ensure(state: &mut State, kind: Kind, fields: &Value) -> Answer<Item> {
    match existing(state.all(kind), fields) {
        Some(item) => Ok(extend(state, kind, &item, fields)),
        None => create(state, kind, fields.clone()),
    }
}

pub(super) fn extend(state: &mut State, kind: Kind, item: &Value, fields: &Value) -> Item {
    let mut extended = item.clone();
    extended.merge(fields.clone());
    for tag in item.list("tags") {
        if !extended.list("tags").contains(tag) {
            extended.push("tags", tag.clone());
        }
    }
    state.set(kind, item.id(), extended.clone());
    extended.into()
}

/// One that is not named takes its ID for a name, since Nova tells networks apart by name.
pub(super) fn create(state: &mut State, kind: Kind, fields: Value) -> Answer<Item> {
    let item = state.create(kind, fields)?;
    Ok(match item.text("name") {
        "" => extend(state, kind, &item, &json!({"name": item.id()})),
        _ => item,
    })
}
