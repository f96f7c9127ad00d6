//! The external network, which gives floating IPs and the routers' gateways.

use config::demands::External;
use openstack::ResourceKind;
use openstack::offer::Named;

use super::finding::{Findings, labelled};
use super::inspection::{Inspection, Outcome, require_one};

impl Inspection<'_> {
    async fn external_networks(&self) -> Outcome<&[Named]> {
        let look_up = async || {
            let networks = self.cloud.external_networks().await?;
            Outcome::Ok(networks.into_iter().map(Named::from).collect())
        };
        Ok(self.external_networks.get_or_try_init(look_up).await?)
    }

    /// Those that CAPO could take for the cluster's. It needs exactly one.
    async fn external_candidates(&self) -> Outcome<Vec<Named>> {
        let param = match &self.demands.infrastructure.external {
            External::None => return Ok(Vec::new()),
            External::Any(_) => return Ok(self.external_networks().await?.to_vec()),
            External::Named(param) => param,
        };
        let all = self.external_networks().await?;
        let mut named = match param.value["id"].as_str() {
            Some(id) => Vec::from_iter(all.iter().filter(|it| it.id == id).cloned()),
            None => (self.cloud.named(ResourceKind::Network, Some(&param.value))).await?,
        };
        named.retain(|network| all.contains(network));
        Ok(named)
    }

    pub(super) async fn external_network(&self) -> Outcome<Option<Named>> {
        let only = <[Named; 1]>::try_from(self.external_candidates().await?);
        Ok(only.ok().map(|[only]| only))
    }
}

pub(super) async fn check(inspection: &Inspection<'_>, found: &mut Findings) -> Outcome {
    let infrastructure = &inspection.demands.infrastructure;
    let candidates = inspection.external_candidates().await?;
    match &infrastructure.external {
        External::Named(param) => {
            let all = async { Ok(inspection.external_networks().await?.to_vec()) };
            require_one(found, ("external network", param), &candidates, all).await;
        }
        External::Any(place) if candidates.len() > 1 => {
            found
                .error("the cloud has several external networks, and none is named")
                .at(place)
                .offering(candidates.iter().map(labelled))
                .fix("name one by its ID");
        }
        External::Any(place) if candidates.is_empty() && infrastructure.has_floating_ips() => {
            let off = inspection.key(
                "apiServer.associateFloatingIP: false",
                "disableAPIServerFloatingIP: true",
            );
            found
                .error("the cloud has no external network, which floating IPs need")
                .at(place)
                .fix(format!("use a subnet that this host can reach, with {off}"));
        }
        _ => {}
    }
    Ok(())
}
