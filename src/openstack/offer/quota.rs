//! The project's limits, and what is used of them. Each goes by its service's own name.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::item::Item;
use crate::{Cloud, Error, ResourceKind, Service};

/// Each quota's name, and the keys of its limit and its usage.
const NOVA_LIMITS: [(&str, &str, &str); 3] = [
    ("instances", "maxTotalInstances", "totalInstancesUsed"),
    ("cores", "maxTotalCores", "totalCoresUsed"),
    ("ram", "maxTotalRAMSize", "totalRAMUsed"),
];
const OCTAVIA_LIMITS: [&str; 5] = [
    "load_balancer",
    "listener",
    "pool",
    "member",
    "health_monitor",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Quota {
    pub used: u64,
    /// `None` if there is none.
    pub limit: Option<u64>,
}

impl Quota {
    pub fn has_room_for(&self, needed: u64) -> bool {
        (self.limit).is_none_or(|limit| needed <= limit.saturating_sub(self.used))
    }
}

/// How much there is of each thing that a quota counts.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Amounts(BTreeMap<(Service, String), u64>);

impl Amounts {
    pub fn add(&mut self, service: Service, name: &str, amount: u64) {
        let sum = self.0.entry((service, name.to_owned())).or_default();
        *sum = sum.saturating_add(amount);
    }

    /// Cinder counts a volume twice: in all, and by its type.
    pub fn add_volumes(&mut self, count: u64, size_gib: u64, volume_type: Option<&str>) {
        for (name, each) in [("volumes", 1), ("gigabytes", size_gib)] {
            let amount = count.saturating_mul(each);
            self.add(Service::Volume, name, amount);
            if let Some(volume_type) = volume_type {
                self.add(Service::Volume, &format!("{name}_{volume_type}"), amount);
            }
        }
    }

    /// The larger of the two, for each thing.
    pub fn max(mut self, other: Self) -> Self {
        for (thing, amount) in other.0 {
            let own = self.0.entry(thing).or_default();
            *own = amount.max(*own);
        }
        self
    }

    pub fn get(&self, service: Service, name: &str) -> u64 {
        let amount = self.0.get(&(service, name.to_owned()));
        amount.copied().unwrap_or_default()
    }

    /// Those above zero.
    pub fn iter(&self) -> impl Iterator<Item = (Service, &str, u64)> {
        let present = self.0.iter().filter(|(_, amount)| **amount > 0);
        present.map(|((service, name), amount)| (*service, name.as_str(), *amount))
    }

    /// `pools` may also have those of other load balancers.
    pub(super) fn add_balancer(&mut self, balancer: &Item, pools: &[Value]) {
        let mut add = |name, count: usize| self.add(Service::LoadBalancer, name, count as u64);
        add("load_balancer", 1);
        add("listener", balancer.list("listeners").count());
        let is_its = |pool: &&Value| balancer.list("pools").any(|own| own["id"] == pool["id"]);
        for pool in pools.iter().filter(is_its) {
            add("pool", 1);
            add("member", pool["members"].as_array().map_or(0, Vec::len));
            add(
                "health_monitor",
                pool["healthmonitor_id"].is_string().into(),
            );
        }
    }
}

impl Cloud {
    /// Empty for a service that has no quotas.
    pub async fn quotas(&self, service: Service) -> Result<BTreeMap<String, Quota>, Error> {
        let project = &self.identity().project_id;
        let fetch = async |path: &str, query: &[(&str, &str)], key: &str| {
            let request = self.request(service, path, query)?;
            self.fetch::<Value>(&request, key).await
        };
        Ok(match service {
            Service::Compute => {
                let limits = &fetch("limits", &[], "limits").await?["absolute"];
                let read = |(name, limit, used): (&str, &str, &str)| {
                    (
                        name.to_owned(),
                        quota(&limits[limit], number(&limits[used])),
                    )
                };
                NOVA_LIMITS.map(read).into()
            }
            Service::Network => {
                let path = format!("quotas/{project}/details");
                table(&fetch(&path, &[], "quota").await?, "used")
            }
            Service::Volume => {
                let path = format!("os-quota-sets/{project}");
                let quotas = fetch(&path, &[("usage", "true")], "quota_set").await?;
                table(&quotas, "in_use")
            }
            Service::LoadBalancer => {
                let path = format!("lbaas/quotas/{project}");
                let limits = fetch(&path, &[], "quota");
                let (limits, used) = tokio::try_join!(limits, self.octavia_usage())?;
                let read = |name: &str| {
                    let used = used.get(service, name);
                    (name.to_owned(), quota(&limits[name], used))
                };
                OCTAVIA_LIMITS.map(read).into()
            }
            Service::Identity | Service::Image | Service::ObjectStore => BTreeMap::new(),
        })
    }

    /// Octavia does not tell it.
    async fn octavia_usage(&self) -> Result<Amounts, Error> {
        let query = [("project_id", self.identity().project_id.as_str())];
        let balancers = self.items(ResourceKind::LoadBalancer, &query).await?;
        let pools = self.pools_of(&balancers).await?;
        let mut used = Amounts::default();
        for balancer in &balancers {
            used.add_balancer(balancer, &pools);
        }
        Ok(used)
    }

    /// The project's pools, unless none of these load balancers has any.
    pub(super) async fn pools_of(&self, balancers: &[Item]) -> Result<Vec<Value>, Error> {
        if balancers.iter().all(|it| it.list("pools").next().is_none()) {
            return Ok(Vec::new());
        }
        let query = [("project_id", self.identity().project_id.as_str())];
        let request = self.request(Service::LoadBalancer, "lbaas/pools", &query)?;
        self.list(request, "pools").await
    }
}

pub(super) fn number(value: &Value) -> u64 {
    value.as_u64().unwrap_or_default()
}

/// Every service writes "no limit" as -1.
fn quota(limit: &Value, used: u64) -> Quota {
    let limit = limit.as_u64();
    Quota { used, limit }
}

fn table(quotas: &Value, used_key: &str) -> BTreeMap<String, Quota> {
    let read = |(name, entry): (&String, &Value)| {
        let used = number(&entry[used_key]).saturating_add(number(&entry["reserved"]));
        (name.clone(), quota(&entry["limit"], used))
    };
    quotas.as_object().into_iter().flatten().map(read).collect()
}
