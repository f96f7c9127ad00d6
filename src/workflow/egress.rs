//! From the site's settings to the way out.

use std::sync::Arc;

use capi::{Egress, Proxy, Tunnel};
use config::premises::Premises;

use crate::progress::Progress;
use crate::{Error, Sink};

pub async fn egress(premises: &Premises, sink: Sink) -> Result<Egress, Error> {
    of_site(premises, &Progress::new(sink)).await
}

pub(crate) async fn of_site(premises: &Premises, progress: &Progress) -> Result<Egress, Error> {
    let route = premises.route.clone();
    let mut egress = Egress {
        proxy: route.proxy.map(|it| Proxy {
            http: it.http,
            https: it.https,
            no_proxy: it.no_proxy,
        }),
        ..Egress::default()
    };
    if !route.ca_pem.is_empty() {
        egress.trust(&route.ca_pem).map_err(Error::Scratch)?;
    }
    if let Some(jump_host) = &premises.jump_host {
        let tunnel = Tunnel::open(jump_host, &egress, progress.warnings()).await;
        egress.tunnel = Some(Arc::new(tunnel.map_err(Error::Scratch)?));
    }
    Ok(egress)
}

/// For a command that must work even if the files are broken.
pub(crate) async fn of_directory(
    dir: &std::path::Path,
    progress: &Progress,
) -> Result<Egress, Error> {
    of_site(&Premises::of_directory(dir).unwrap_or_default(), progress).await
}
