//! The other things that machines name, their version, and the size of their user data.

use config::demands::{Param, Pool, Role, Wish};
use openstack::offer::Named;
use openstack::{ResourceKind, Service};

use super::finding::{Findings, nearest};
use super::images;
use super::inspection::{Inspection, Outcome, require_one};

/// In bytes of base64.
const NOVA_USER_DATA_LIMIT: u64 = 65_535;
/// The estimate leaves out some of what Cluster API writes.
const USER_DATA_MARGIN: u64 = 4_000;

/// Something that pools name, which must be in a list of the cloud's.
struct Listed<'a> {
    /// Goes before the name.
    absence: &'a str,
    fix: &'a str,
}

impl Listed<'_> {
    /// Looks nothing up unless a pool names one.
    async fn require(
        &self,
        inspection: &Inspection<'_>,
        found: &mut Findings,
        wishes: impl Fn(&Pool) -> Vec<&Wish>,
        lookup: impl Future<Output = Outcome<Vec<String>>>,
    ) -> Outcome {
        let pools = &inspection.demands.pools;
        if pools.iter().all(|pool| wishes(pool).is_empty()) {
            return Ok(());
        }
        let Some(offered) = found.if_answered(lookup.await)? else {
            return Ok(());
        };
        for pool in pools {
            for Wish { value, place } in wishes(pool) {
                if !offered.contains(value) {
                    found
                        .error(format!("{} {value:?}", self.absence))
                        .at(place)
                        .offering(nearest(value, offered.clone()))
                        .fix(self.fix)
                        .warning_if(inspection.is_complete(pool));
                }
            }
        }
        Ok(())
    }
}

pub(super) async fn key_pair(inspection: &Inspection<'_>, found: &mut Findings) -> Outcome {
    let listed = Listed {
        absence: "this user has no key pair",
        fix: "name another, remove the key, or make it with `openstack keypair create`",
    };
    let lookup = inspection.cloud.key_pairs();
    (listed.require(
        inspection,
        found,
        |pool| Vec::from_iter(&pool.key_pair),
        lookup,
    ))
    .await
}

pub(super) async fn zones(inspection: &Inspection<'_>, found: &mut Findings) -> Outcome {
    fn of_servers(pool: &Pool) -> Vec<&Wish> {
        // An administrator's `zone:host` is left to Nova.
        let zones = pool.zones.iter();
        zones.filter(|zone| !zone.value.contains(':')).collect()
    }
    fn of_volumes(pool: &Pool) -> Vec<&Wish> {
        pool.all_volumes().flat_map(|it| &it.zones).collect()
    }
    let listed = Listed {
        absence: "Nova has no available zone",
        fix: "name one of Nova's zones",
    };
    let lookup = inspection.cloud.zones(Service::Compute);
    listed
        .require(inspection, found, of_servers, lookup)
        .await?;
    let listed = Listed {
        absence: "Cinder has no available zone",
        fix: "name one of Cinder's zones as the volume's availabilityZone",
    };
    let lookup = inspection.cloud.zones(Service::Volume);
    listed.require(inspection, found, of_volumes, lookup).await
}

pub(super) async fn volume_types(inspection: &Inspection<'_>, found: &mut Findings) -> Outcome {
    fn types(pool: &Pool) -> Vec<&Wish> {
        pool.all_volumes().flat_map(|it| &it.volume_type).collect()
    }
    let listed = Listed {
        absence: "Cinder has no volume type",
        fix: "name another, or remove the key for Cinder's default",
    };
    // Cinder takes an ID too.
    let lookup = async {
        let named = Vec::from_iter(inspection.demands.pools.iter().flat_map(types));
        let spelling = |Named { id, name }| match named.iter().any(|it| it.value == id) {
            true => vec![id, name],
            false => vec![name],
        };
        let types = inspection.cloud.volume_types().await?;
        Ok(types.into_iter().flat_map(spelling).collect())
    };
    listed.require(inspection, found, types, lookup).await
}

pub(super) async fn server_groups(inspection: &Inspection<'_>, found: &mut Findings) -> Outcome {
    let pools = &inspection.demands.pools;
    if pools.iter().all(|pool| pool.server_group.is_none()) {
        return Ok(());
    }
    let all = inspection.cloud.server_groups().await?;
    for pool in pools {
        let Some(param) = &pool.server_group else {
            continue;
        };
        let fits =
            |it: &&Named| param.value["id"] == it.id || param.value["filter"]["name"] == it.name;
        let matches = Vec::from_iter(all.iter().filter(fits).cloned());
        let all = async { Ok(all.clone()) };
        if let Some(finding) = require_one(found, ("server group", param), &matches, all).await {
            finding.warning_if(inspection.is_complete(pool));
        }
    }
    Ok(())
}

/// The networks, subnets and security groups that ports name.
pub(super) async fn ports(inspection: &Inspection<'_>, found: &mut Findings) -> Outcome {
    let cloud = inspection.cloud;
    for pool in &inspection.demands.pools {
        let kinds: [(_, _, &[Param]); 3] = [
            (ResourceKind::Network, "network", &pool.networks),
            (ResourceKind::Subnet, "subnet", &pool.subnets),
            (
                ResourceKind::SecurityGroup,
                "security group",
                &pool.security_groups,
            ),
        ];
        for (kind, noun, params) in kinds {
            for param in params {
                let mut matches = cloud.named(kind, Some(&param.value)).await?;
                // CAPO takes all the groups that fit, and narrows subnets by the port's network.
                if kind != ResourceKind::Network {
                    matches.truncate(1);
                }
                let all = cloud.named(kind, None);
                if let Some(finding) = require_one(found, (noun, param), &matches, all).await {
                    finding.warning_if(inspection.is_complete(pool));
                }
            }
        }
    }
    Ok(())
}

/// Cluster API holds back such a group's new machines, and says so only in its log.
pub(super) fn version(inspection: &Inspection<'_>, found: &mut Findings) {
    let pools = || inspection.demands.pools.iter();
    let control_plane = pools().find(|pool| pool.role == Role::ControlPlane);
    let Some(leading) = control_plane.and_then(images::version) else {
        return;
    };
    for pool in pools().filter(|pool| pool.user_data.is_some()) {
        let (count, held) = (pool.count.value, inspection.holdings.servers_of(&pool.name));
        if let Some(Wish { value, place }) = &pool.version
            && images::version(pool).is_some_and(|own| own.minor != leading.minor)
            && (held < count || (count > 0 && inspection.is_replaced(pool)))
        {
            found
                .error(format!(
                    "a machine of {value} cannot join a control plane of v{leading} with kubeadm"
                ))
                .at(place)
                .fix("give the group the control plane's minor version, or no new machine");
        }
    }
}

pub(super) fn user_data(inspection: &Inspection<'_>, found: &mut Findings) {
    for pool in &inspection.demands.pools {
        let is_near = |size: &&Wish<u64>| size.value + USER_DATA_MARGIN > NOVA_USER_DATA_LIMIT;
        let Some(Wish { value, place }) = pool.user_data.as_ref().filter(is_near) else {
            continue;
        };
        let is_within = *value <= NOVA_USER_DATA_LIMIT;
        let relation = if is_within { "close to" } else { "over" };
        found
            .error(format!(
                "the user data of {} would have at least {value} bytes, {relation} Nova's limit \
                 of {NOVA_USER_DATA_LIMIT}; this is its largest part",
                pool.name
            ))
            .at(place)
            .fix("put large files into the image, or give them with `encoding: gzip+base64`")
            .warning_if(is_within || inspection.is_complete(pool));
    }
}
