//! `controlPlane` and `compute`.

use super::cannot_honour;
use crate::demands::{Place, Wish};
use crate::fields::{self, Fields};
use crate::scalars::{self, list_of, one_of, text};
use crate::tree::Tree;
use crate::{Error, Fault, Origin};

const DEFAULT_COUNT: u64 = 3;
/// No etcd has more, and each becomes objects in memory.
const MOST_MASTERS: u64 = 9;
const POLICIES: [&str; 4] = [
    "soft-anti-affinity",
    "anti-affinity",
    "soft-affinity",
    "affinity",
];

/// A pool's `platform.openstack`, or the `defaultMachinePlatform` under it.
#[derive(Clone, Default)]
pub(super) struct Shape {
    pub(super) flavor: Option<Wish>,
    zones: Option<Vec<Wish>>,
    root_volume: Option<RootVolume>,
    networks: Option<Vec<Wish>>,
    security_groups: Option<Vec<Wish>>,
    policy: Option<String>,
}

#[derive(Clone)]
pub(super) struct RootVolume {
    pub(super) size_gib: Wish<u64>,
    pub(super) types: Vec<Wish>,
    pub(super) zones: Vec<Wish>,
}

#[derive(Clone)]
pub(super) struct Pool {
    pub(super) count: Wish<u64>,
    /// Only a pool without machines may lack one.
    pub(super) flavor: Option<Wish>,
    pub(super) zones: Vec<Wish>,
    pub(super) root_volume: Option<RootVolume>,
    /// These two by their IDs, beside the cluster's own.
    pub(super) networks: Vec<Wish>,
    pub(super) security_groups: Vec<Wish>,
    policy: Option<String>,
}

impl Shape {
    pub(super) fn read(fields: &mut Fields) -> Self {
        let zones = fields.optional("zones", names);
        Self {
            flavor: fields.optional("type", Wish::by(text)),
            zones: zones.filter(|zones| !zones.is_empty()),
            root_volume: fields
                .raw("rootVolume")
                .and_then(|it| fields.nested(it, root_volume)),
            networks: fields.optional("additionalNetworkIDs", names),
            security_groups: fields.optional("additionalSecurityGroupIDs", names),
            policy: fields.optional("serverGroupPolicy", one_of(&POLICIES)),
        }
    }
}

/// The installer writes `[""]` for no zone.
fn names(tree: &Tree) -> Result<Vec<Wish>, Fault> {
    let mut names = list_of(Wish::by(text))(tree)?;
    names.retain(|name| !name.value.is_empty());
    Ok(names)
}

fn number(tree: &Tree) -> Result<u64, Fault> {
    Ok(scalars::count(tree)?.unsigned_abs().into())
}

fn root_volume(fields: &mut Fields) -> Option<RootVolume> {
    fields.require("size");
    let single = fields.optional("type", Wish::by(text));
    let types = fields.optional("types", names).filter(|it| !it.is_empty());
    let zones = fields.optional("zones", names).unwrap_or_default();
    Some(RootVolume {
        size_gib: fields.optional("size", Wish::by(number))?,
        types: types.unwrap_or_else(|| Vec::from_iter(single)),
        zones,
    })
}

impl Pool {
    pub(super) fn of_masters(config: &Tree, defaults: &Shape) -> Result<Self, Error> {
        let origin = config.origin.field("controlPlane");
        let pool = Self::read(config.get("controlPlane"), &origin, "master", defaults)?;
        if !(1..=MOST_MASTERS).contains(&pool.count.value) {
            let message = format!("must be from 1 to {MOST_MASTERS}");
            return Err(pool.count.place.origin().fault(message).into());
        }
        Ok(pool)
    }

    pub(super) fn of_workers(config: &Tree, defaults: &Shape) -> Result<Self, Error> {
        let pools = config.get("compute").map(list_of(scalars::map));
        let pools = pools.transpose()?.unwrap_or_default();
        if let Some(second) = pools.get(1) {
            return Err(cannot_honour(&second.origin, "OpenStack has one pool, `worker`").into());
        }
        Self::read(
            pools.first(),
            &config.origin.field("compute"),
            "worker",
            defaults,
        )
    }

    fn read(
        tree: Option<&Tree>,
        origin: &Origin,
        name: &str,
        defaults: &Shape,
    ) -> Result<Self, Error> {
        let unwritten = Tree::empty_map(&origin.at_line(None));
        let tree = &scalars::map(tree.unwrap_or(&unwritten))?;
        if let Some(other) = tree.get("name").filter(|it| it.to_value() != name) {
            return Err(other.fault(format!("must be {name}")).into());
        }
        let platform = tree.get("platform").unwrap_or(&unwritten);
        let own = fields::read(platform, |fields| fields.section("openstack", Shape::read))?;
        let count = tree.get("replicas").map(Wish::by(number)).transpose()?;
        let default_count = || Wish {
            value: DEFAULT_COUNT,
            place: Place::from(&tree.origin.field("replicas").at_line(None)),
        };
        let defaults = defaults.clone();
        let mut root_volume = own.root_volume.or(defaults.root_volume.clone());
        if let (Some(volume), Some(default)) = (&mut root_volume, defaults.root_volume)
            && volume.zones.is_empty()
        {
            volume.zones = default.zones;
        }
        let pool = Self {
            count: count.unwrap_or_else(default_count),
            flavor: own.flavor.or(defaults.flavor),
            zones: own.zones.or(defaults.zones).unwrap_or_default(),
            root_volume,
            networks: own.networks.or(defaults.networks).unwrap_or_default(),
            security_groups: own
                .security_groups
                .or(defaults.security_groups)
                .unwrap_or_default(),
            policy: own.policy.or(defaults.policy),
        };
        pool.check(&tree.origin)?;
        Ok(pool)
    }

    fn check(&self, origin: &Origin) -> Result<(), Fault> {
        if self.flavor.is_none() && self.count.value > 0 {
            return Err(origin.fault(
                "needs a flavor: platform.openstack.type here, or in defaultMachinePlatform",
            ));
        }
        let of_volume = self
            .root_volume
            .iter()
            .flat_map(|it| [&it.zones, &it.types]);
        let mut lists = of_volume.chain([&self.zones]).filter(|list| list.len() > 1);
        let length = lists.next().map(Vec::len);
        match lists.all(|list| Some(list.len()) == length) {
            true => Ok(()),
            false => Err(origin.fault(
                "zones, rootVolume.zones and rootVolume.types must have one entry, or equally many",
            )),
        }
    }

    pub(super) fn policy(&self) -> &str {
        self.policy.as_deref().unwrap_or(POLICIES[0])
    }
}

/// The entry that a pool's machine gets, since they take turns.
pub(super) fn turn(list: &[Wish], index: u64) -> Option<&Wish> {
    list.get((index as usize).checked_rem(list.len())?)
}
