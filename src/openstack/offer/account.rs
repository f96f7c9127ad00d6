//! The credentials' lifetime, and this host's way to the cloud.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::time::Duration;

use jiff::Timestamp;
use jiff::tz::Offset;
use serde_json::Value;
use tokio::net::{UdpSocket, lookup_host};
use url::Position;

use crate::transport::Request;
use crate::{Cloud, Error, ResourceKind, Service};

/// Behind a proxy, a resolver may never answer for an outside name.
const LOOKUP_PATIENCE: Duration = Duration::from_secs(2);

impl Cloud {
    /// When the application credential stops working. `None` for a password, or if it never does.
    pub async fn credential_expiry(&self) -> Result<Option<Timestamp>, Error> {
        let account = self.account();
        let Some(id) = &account.application_credential else {
            return Ok(None);
        };
        let path = format!("users/{}/application_credentials/{id}", account.user_id);
        let request = Request::new(Service::Identity, self.keystone_url(), &path);
        let credential: Value = self.fetch(&request, "application_credential").await?;
        // In UTC, without saying so.
        let expiry = credential["expires_at"].as_str();
        let expiry = expiry.and_then(|text| text.trim_end_matches('Z').parse().ok());
        Ok(expiry.and_then(|time| Offset::UTC.to_timestamp(time).ok()))
    }

    /// Makes the least request that shows whether the service lets these credentials in.
    pub async fn knock(&self, service: Service) -> Result<(), Error> {
        let kind = match service {
            Service::Identity => return Ok(()),
            Service::Compute => ResourceKind::Server,
            Service::Network => ResourceKind::Router,
            Service::LoadBalancer => ResourceKind::LoadBalancer,
            Service::Volume => ResourceKind::Volume,
            Service::Image => ResourceKind::Image,
            Service::ObjectStore => ResourceKind::Container,
        };
        let request = self.request(service, kind.collection().0, &[("limit", "1")])?;
        self.send(&request).await.map(drop)
    }

    /// The user's roles in the project, implied ones included.
    pub fn roles(&self) -> &[String] {
        &self.account().roles
    }

    /// `None` if this host cannot resolve Keystone's name, as behind a proxy.
    pub async fn keystone_address(&self) -> Option<SocketAddr> {
        let url = self.keystone_url();
        let host = &url[Position::BeforeHost..Position::AfterHost];
        let found = lookup_host(format!("{host}:{}", url.port_or_known_default()?));
        let found = tokio::time::timeout(LOOKUP_PATIENCE, found).await.ok()?;
        found.ok()?.min_by_key(SocketAddr::is_ipv6)
    }

    /// The address from which this host would reach Keystone, before any NAT or proxy.
    pub async fn own_address(&self) -> Option<IpAddr> {
        let keystone = self.keystone_address().await?;
        let any: IpAddr = match keystone {
            SocketAddr::V4(_) => Ipv4Addr::UNSPECIFIED.into(),
            SocketAddr::V6(_) => Ipv6Addr::UNSPECIFIED.into(),
        };
        // This only consults the routing table, and sends nothing.
        let socket = UdpSocket::bind((any, 0)).await.ok()?;
        socket.connect(keystone).await.ok()?;
        Some(socket.local_addr().ok()?.ip())
    }
}
