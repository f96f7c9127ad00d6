//! Availability zones, which Cinder and Nova list alike.

use serde::Deserialize;

use crate::{Cloud, Error, Service};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Zone {
    zone_name: String,
    zone_state: ZoneState,
}

#[derive(Deserialize)]
struct ZoneState {
    available: bool,
}

impl Cloud {
    /// The zones in which volumes can be made, sorted. A cloud without Cinder has none.
    pub async fn volume_zones(&self) -> Result<Vec<String>, Error> {
        if !self.offers(Service::Volume) {
            return Ok(Vec::new());
        }
        self.zones(Service::Volume).await
    }

    /// Nova's or Cinder's available zones, sorted.
    pub async fn zones(&self, service: Service) -> Result<Vec<String>, Error> {
        let request = self.request(service, "os-availability-zone", &[])?;
        let zones: Vec<Zone> = self.fetch(&request, "availabilityZoneInfo").await?;
        let available = zones.into_iter().filter(|zone| zone.zone_state.available);
        let mut names: Vec<String> = available.map(|zone| zone.zone_name).collect();
        names.sort();
        Ok(names)
    }
}
