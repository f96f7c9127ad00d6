//! What has been made in the cloud.

use std::collections::BTreeSet;

use serde::Serialize;

use super::Kind;
use super::fields::Fields;
use super::keystone::PROJECT_ID;
use super::state::{Item, OFFERED, State};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Resource {
    pub kind: Kind,
    pub id: String,
    /// For a floating IP, its address.
    pub name: String,
    pub tags: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Usage {
    pub servers: u64,
    pub cores: u64,
    pub ram_mib: u64,
    pub volumes: u64,
    pub volume_gib: u64,
    /// With those of routers and of load balancers' addresses.
    pub ports: u64,
    pub floating_ips: u64,
    pub load_balancers: u64,
    /// The flavors in use whose names tell no size. They count as 2 cores and 4 GiB.
    pub guessed_flavors: Vec<String>,
}

fn made(state: &State, kind: Kind) -> impl Iterator<Item = &Item> {
    let items = state.all(kind);
    items.filter(|item| !item.flag(OFFERED) && item.text("project_id") == PROJECT_ID)
}

pub(super) fn inventory(state: &State) -> Vec<Resource> {
    let of_kind = |&kind: &Kind| {
        let name = match kind {
            Kind::FloatingIp => "floating_ip_address",
            _ => "name",
        };
        made(state, kind).map(move |item| Resource {
            kind,
            id: item.id().to_owned(),
            name: item.text(name).to_owned(),
            tags: item.texts("tags").map(str::to_owned).collect(),
        })
    };
    Kind::ALL.iter().flat_map(of_kind).collect()
}

pub(super) fn usage(state: &State) -> Usage {
    let count = |kind| made(state, kind).count() as u64;
    let sum = |kind, field| made(state, kind).map(|item| item.number(field)).sum();
    let guessed: BTreeSet<String> = made(state, Kind::Server)
        .filter_map(|server| state.find(Kind::Flavor, server.text("_flavor")))
        .filter(|flavor| flavor.flag("_guessed"))
        .map(|flavor| flavor.text("name").to_owned())
        .collect();
    Usage {
        servers: count(Kind::Server),
        cores: sum(Kind::Server, "_cores"),
        ram_mib: sum(Kind::Server, "_ram"),
        volumes: count(Kind::Volume),
        volume_gib: sum(Kind::Volume, "size"),
        ports: count(Kind::Port),
        floating_ips: count(Kind::FloatingIp),
        load_balancers: count(Kind::LoadBalancer),
        guessed_flavors: guessed.into_iter().collect(),
    }
}
