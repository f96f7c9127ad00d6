//! The objects of each provider's release, and the other upstream files that go with them.

use std::io;

use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::Error;

/// A Cluster API provider, named as in clusterctl's inventory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Provider {
    /// The name of its inventory entry, and the value of its `cluster.x-k8s.io/provider` label.
    pub name: &'static str,
    pub provider_name: &'static str,
    pub provider_type: &'static str,
    pub version: &'static str,
    pub namespace: &'static str,
    /// The image of upstream's release, with its tag.
    pub image: &'static str,
}

/// The providers, in the order in which clusterctl installs them.
pub const PROVIDERS: [Provider; 4] = [
    Provider {
        name: "cluster-api",
        provider_name: "cluster-api",
        provider_type: "CoreProvider",
        version: env!("CAPI_VERSION"),
        namespace: "capi-system",
        image: env!("CLUSTER_API_IMAGE"),
    },
    Provider {
        name: "bootstrap-kubeadm",
        provider_name: "kubeadm",
        provider_type: "BootstrapProvider",
        version: env!("CAPI_VERSION"),
        namespace: "capi-kubeadm-bootstrap-system",
        image: env!("BOOTSTRAP_KUBEADM_IMAGE"),
    },
    Provider {
        name: "control-plane-kubeadm",
        provider_name: "kubeadm",
        provider_type: "ControlPlaneProvider",
        version: env!("CAPI_VERSION"),
        namespace: "capi-kubeadm-control-plane-system",
        image: env!("CONTROL_PLANE_KUBEADM_IMAGE"),
    },
    Provider {
        name: "infrastructure-openstack",
        provider_name: "openstack",
        provider_type: "InfrastructureProvider",
        version: env!("CAPO_VERSION"),
        namespace: "capo-system",
        image: env!("INFRASTRUCTURE_OPENSTACK_IMAGE"),
    },
];

struct Release {
    provider: &'static str,
    crds: &'static [u8],
    components: &'static [u8],
}

macro_rules! release {
    ($provider:literal) => {
        Release {
            provider: $provider,
            crds: built!($provider, "-crds.json.zst"),
            components: built!($provider, "-components.json.zst"),
        }
    };
}

static RELEASES: [Release; 4] = [
    release!("cluster-api"),
    release!("bootstrap-kubeadm"),
    release!("control-plane-kubeadm"),
    release!("infrastructure-openstack"),
];

impl Provider {
    /// Its CustomResourceDefinitions.
    pub fn crds(&self) -> Result<Vec<Value>, Error> {
        parse(self.name, self.release()?.crds)
    }

    /// Its other objects, the Namespace first, with variables resolved and with ClusterClass
    /// and Ignition on.
    ///
    /// As in a release, they still ask cert-manager for the webhooks' certificate.
    pub fn components(&self) -> Result<Vec<Value>, Error> {
        parse(self.name, self.release()?.components)
    }

    fn release(&self) -> Result<&'static Release, Error> {
        RELEASES
            .iter()
            .find(|release| release.provider == self.name)
            .ok_or(Error::UnknownProvider(self.name))
    }
}

/// The CRD of ORC's Image, without which the OpenStack provider does not start.
pub fn image_crd() -> Result<Value, Error> {
    parse("ORC", built!("image-crd.json.zst"))
}

/// The CRD of clusterctl's inventory.
pub fn inventory_crd() -> Result<Value, Error> {
    parse("clusterctl", built!("inventory-crd.json.zst"))
}

/// The OpenStack provider's default clusterctl template, with its variables unresolved.
pub fn stock_template() -> &'static str {
    include_str!(concat!(env!("OUT_DIR"), "/cluster-template.yaml"))
}

fn parse<T: DeserializeOwned>(name: &'static str, compressed: &[u8]) -> Result<T, Error> {
    zstd::decode_all(compressed)
        .and_then(|json| serde_json::from_slice(&json).map_err(io::Error::from))
        .map_err(|source| Error::Damaged { name, source })
}

#[cfg(test)]
mod tests;
