//! One set of components serves both sides: the local API server, and the new cluster.

mod certificate;
mod cluster;
mod components;
mod inventory;
mod renewal;
mod suspension;
mod upgrade;

use serde_json::Value;

pub use cluster::{Fit, install, until_running};
pub use inventory::mark_cert_manager;
pub use renewal::{Renewal, renewals};
pub use suspension::{resume, suspend, unused_certificate};
pub use upgrade::{Standing, Stranger, misfits, prepare_for_ours, strangers, upgrade};

use crate::ApiError;
use crate::object::text;

#[derive(Debug, thiserror::Error)]
pub enum ProviderError {
    #[error(transparent)]
    Components(#[from] embedded::Error),
    #[error("the components of {0} ask for no webhook certificate")]
    NoCertificate(&'static str),
    #[error("cannot make a webhook certificate")]
    Certificate(#[from] rcgen::Error),
    #[error(transparent)]
    Api(#[from] ApiError),
}

/// The CRDs of all providers, and the one of ORC that CAPO cannot start without.
pub fn crds() -> Result<Vec<Value>, ProviderError> {
    let mut crds = vec![embedded::image_crd()?];
    for provider in &embedded::PROVIDERS {
        let mut own = provider.crds()?;
        own.iter_mut()
            .for_each(|crd| inventory::label(crd, provider));
        crds.append(&mut own);
    }
    Ok(crds)
}

/// What the local API server needs to host the controllers.
pub struct LocalComponents {
    /// CRDs, webhook configurations and the providers' namespaces.
    pub objects: Vec<Value>,
    /// Comes after `objects`. clusterctl moves a cluster only to a server that lists its providers.
    pub inventory: Vec<Value>,
    /// The names that the webhooks' serving certificate must hold.
    pub webhook_names: Vec<String>,
}

/// The webhooks all trust `ca_pem`. They keep their Service
/// references, which the server resolves through [`crate::Webhooks`].
pub fn local(ca_pem: &str) -> Result<LocalComponents, ProviderError> {
    let mut objects = crds()?;
    objects.push(inventory::crd()?);
    let mut webhook_names = Vec::new();
    for provider in &embedded::PROVIDERS {
        let components = provider.components()?;
        webhook_names.extend(certificate::Request::find(provider, &components)?.dns_names);
        objects.extend(components.into_iter().filter(|object| {
            text(object, "/kind")
                .is_some_and(|kind| kind == "Namespace" || kind.ends_with("WebhookConfiguration"))
        }));
    }
    for object in &mut objects {
        components::trust(object, ca_pem.as_bytes());
    }
    Ok(LocalComponents {
        objects,
        inventory: embedded::PROVIDERS.iter().map(inventory::entry).collect(),
        webhook_names,
    })
}
