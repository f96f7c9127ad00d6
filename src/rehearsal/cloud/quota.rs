//! The project's limits: their refusals, and the calls that report them.

use http::Method;
use serde_json::{Value, json};

use super::fields::Fields;
use super::keystone::PROJECT_ID;
use super::message::{Reply, Request};
use super::refusal::{Answer, Refusal};
use super::state::State;
use super::{Kind, Service};

struct Meter {
    /// As the service names it.
    name: &'static str,
    kind: Kind,
    /// The field that says how much one resource takes, if that is not 1.
    field: Option<&'static str>,
    limit: Option<u64>,
}

impl Meter {
    fn amount(&self, item: &Value) -> u64 {
        if item.text("project_id") != PROJECT_ID || item.text("status") == "SOFT_DELETED" {
            return 0;
        }
        self.field.map_or(1, |field| item.number(field))
    }

    fn used(&self, state: &State) -> u64 {
        state.all(self.kind).map(|item| self.amount(item)).sum()
    }

    fn shown_limit(&self) -> Value {
        self.limit.map_or(json!(-1), Value::from)
    }
}

fn meters(state: &State) -> impl Iterator<Item = Meter> {
    let quotas = &state.options.quotas;
    let rules = quotas.security_group_rules;
    let meters = [
        ("instances", Kind::Server, None, quotas.servers),
        ("cores", Kind::Server, Some("_cores"), quotas.cores),
        ("ram", Kind::Server, Some("_ram"), quotas.ram_mib),
        ("volumes", Kind::Volume, None, quotas.volumes),
        ("gigabytes", Kind::Volume, Some("size"), quotas.volume_gib),
        ("network", Kind::Network, None, quotas.networks),
        ("subnet", Kind::Subnet, None, quotas.subnets),
        ("router", Kind::Router, None, quotas.routers),
        ("port", Kind::Port, None, quotas.ports),
        ("floatingip", Kind::FloatingIp, None, quotas.floating_ips),
        (
            "security_group",
            Kind::SecurityGroup,
            None,
            quotas.security_groups,
        ),
        ("security_group_rule", Kind::SecurityGroupRule, None, rules),
        (
            "load_balancer",
            Kind::LoadBalancer,
            None,
            quotas.load_balancers,
        ),
    ];
    meters.into_iter().map(|(name, kind, field, limit)| Meter {
        name,
        kind,
        field,
        limit,
    })
}

/// Refuses a new resource that does not fit.
pub(super) fn check(state: &State, kind: Kind, item: &Value) -> Answer {
    for meter in meters(state).filter(|meter| meter.kind == kind) {
        let Some(limit) = meter.limit else { continue };
        let (name, used, asked) = (meter.name, meter.used(state), meter.amount(item));
        if asked == 0 || used + asked <= limit {
            continue;
        }
        let (status, message) = match kind {
            Kind::Server => (
                403,
                format!(
                    "Quota exceeded for {name}: Requested {asked}, \
                     but already used {used} of {limit} {name}"
                ),
            ),
            Kind::Volume if meter.field.is_some() => (
                413,
                format!(
                    "VolumeSizeExceedsAvailableQuota: Requested volume or snapshot exceeds \
                     allowed {name} quota. Requested {asked}G, quota is {limit}G and {used}G \
                     has been consumed."
                ),
            ),
            Kind::Volume => (
                413,
                format!(
                    "VolumeLimitExceeded: Maximum number of volumes allowed ({limit}) \
                     exceeded for quota '{name}'."
                ),
            ),
            Kind::LoadBalancer => (
                403,
                "Quota has been met for resources: Load Balancer".to_owned(),
            ),
            _ => (409, format!("Quota exceeded for resources: ['{name}'].")),
        };
        return Err(Refusal::new(status, message).class("OverQuota"));
    }
    Ok(())
}

/// Answers the request if it asks for quotas or limits.
pub(super) fn report(state: &State, request: &Request, route: &[&str]) -> Option<Reply> {
    use Service::{Compute, LoadBalancer, Network, Volume};

    if request.method != Method::GET {
        return None;
    }
    let own = || meters(state).filter(|meter| meter.kind.rules().service == request.service);
    // With the key under which the service tells usage, or else only the limits.
    let table = |usage_key: Option<&str>| -> Value {
        let describe = |meter: &Meter| match usage_key {
            Some(key) => {
                json!({"limit": meter.shown_limit(), key: meter.used(state), "reserved": 0})
            }
            None => meter.shown_limit(),
        };
        own().map(|meter| (meter.name, describe(&meter))).collect()
    };
    let body = match (request.service, route) {
        (Compute | Volume, ["limits"]) => {
            let pairs = own().filter_map(|meter| {
                let (limit, used) = names_in_limits(meter.name)?;
                Some([
                    (limit, meter.shown_limit()),
                    (used, meter.used(state).into()),
                ])
            });
            json!({"limits": {"rate": [], "absolute": Value::from_iter(pairs.flatten())}})
        }
        (Compute | Volume, ["os-quota-sets", PROJECT_ID, rest @ ..]) => {
            let with_usage = match (request.service, rest) {
                (Compute, ["detail"]) => true,
                (service, []) => service == Volume && request.is_set("usage"),
                _ => return None,
            };
            let mut quotas = table(with_usage.then_some("in_use"));
            quotas.set("id", PROJECT_ID);
            json!({"quota_set": quotas})
        }
        (Network, ["quotas", PROJECT_ID, "details" | "details.json"]) => {
            json!({"quota": table(Some("used"))})
        }
        (Network, ["quotas", PROJECT_ID]) | (LoadBalancer, ["lbaas", "quotas", PROJECT_ID]) => {
            json!({"quota": table(None)})
        }
        _ => return None,
    };
    Some(match state.accounts.may_read_quotas {
        true => Reply::ok(body),
        false => Refusal::new(403, "Policy does not allow this request.").reply(request.service),
    })
}

fn names_in_limits(meter: &str) -> Option<(&'static str, &'static str)> {
    match meter {
        "instances" => Some(("maxTotalInstances", "totalInstancesUsed")),
        "cores" => Some(("maxTotalCores", "totalCoresUsed")),
        "ram" => Some(("maxTotalRAMSize", "totalRAMUsed")),
        "volumes" => Some(("maxTotalVolumes", "totalVolumesUsed")),
        "gigabytes" => Some(("maxTotalVolumeGigabytes", "totalGigabytesUsed")),
        _ => None,
    }
}
