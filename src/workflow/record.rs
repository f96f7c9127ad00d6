//! The little that cannot be observed. Each change is written before the act that it describes.

use std::collections::BTreeSet;
use std::path::Path;

use capi::readiness::Servers;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use store::Store;

use crate::directory::Directory;
use crate::{Error, stored};

const KEY: &str = "record";
const FORMAT: u64 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Record {
    version: u64,
    /// Tags everything that the installation owns in the cloud.
    pub(crate) id: String,
    pub(crate) binding: Binding,
    /// Where DIR was at first, which tells it from a copy when its files cannot.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) directory: Option<String>,
    claim: Claim,
    pub(crate) stage: Stage,
    /// The servers as they were when the pivot began.
    pub(crate) servers: Servers,
    /// The services that refused the credentials when the claim was made.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) closed_services: Vec<openstack::Service>,
    /// The volumes that `down` has found only to look like the machines' disks.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub(crate) disowned_volumes: BTreeSet<String>,
    /// Whether the nodes get images only from bundles.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_sealed: bool,
    /// With it, `id` is the infrastructure ID.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) openshift: Option<OpenShift>,
}

/// Such an installation goes from `Creating` to `HandedOver`, once the bootstrap machine is gone,
/// and to `Retired`, once it is complete.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct OpenShift {
    /// Of the files that it was made from.
    pub(crate) digest: String,
    /// Whether the files of `auth/` are the user's.
    pub(crate) has_users_auth: bool,
    /// The bootstrap machine has done its work, and must never be made again.
    pub(crate) is_bootstrapped: bool,
    pub(crate) console: Option<String>,
}

/// Where the installation lives. A run that would act anywhere else is refused.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Binding {
    pub(crate) keystone_url: String,
    pub(crate) project_id: String,
    pub(crate) region: String,
    pub(crate) name: String,
    pub(crate) namespace: String,
}

/// At this time nothing in the project bore CAPO's names for the cluster, so what does now is ours.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Claim {
    proven_at: Timestamp,
    server_prefixes: Vec<String>,
}

/// It only moves forward.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Stage {
    /// The local controllers are in charge.
    Creating,
    /// Nobody is. The local controllers never run again, so their objects can no longer drift
    /// from copies that were already made.
    Copying,
    /// The cluster's controllers are in charge, once the copies are unpaused.
    HandedOver,
    /// The copies were unpaused, so a pause is now the user's.
    Unpaused,
    /// They have proven it, and the local objects are being wiped.
    Retiring,
    Retired,
    /// `down` has begun, from any other stage. No controllers may run again.
    Deleting,
}

impl Record {
    /// `proven_at` is by the cloud's clock.
    pub(crate) fn new(
        id: String,
        binding: Binding,
        server_prefixes: Vec<String>,
        proven_at: Timestamp,
    ) -> Self {
        Self {
            version: FORMAT,
            id,
            binding,
            directory: None,
            claim: Claim {
                proven_at,
                server_prefixes,
            },
            stage: Stage::Creating,
            servers: Servers::new(),
            closed_services: Vec::new(),
            disowned_volumes: BTreeSet::new(),
            is_sealed: false,
            openshift: None,
        }
    }

    /// The Cluster object.
    pub(crate) fn cluster(&self) -> capi::ClusterRef {
        let name = self
            .openshift
            .as_ref()
            .map_or(&self.binding.name, |_| &self.id);
        capi::ClusterRef {
            namespace: self.binding.namespace.clone(),
            name: name.clone(),
        }
    }

    /// `cluster_spec` is that of the local OpenStackCluster, if there is one.
    pub(crate) fn claim(&self, cluster_spec: Option<Value>) -> openstack::Claim {
        openstack::Claim {
            names: openstack::Names {
                namespace: self.binding.namespace.clone(),
                cluster: self.cluster().name,
                server_prefixes: self.claim.server_prefixes.clone(),
            },
            proven_at: self.claim.proven_at,
            cluster_spec,
        }
    }

    /// Widens the claim to node groups that were added since. Says whether there were any.
    pub(crate) fn claim_also(&mut self, server_prefixes: Vec<String>) -> bool {
        let claimed = &mut self.claim.server_prefixes;
        let new: Vec<_> = server_prefixes
            .into_iter()
            .filter(|it| !claimed.contains(it))
            .collect();
        claimed.extend_from_slice(&new);
        !new.is_empty()
    }

    pub(crate) async fn load(store: &Store) -> Result<Option<Self>, Error> {
        let entry = store.get(KEY).await?;
        entry.map(|entry| Self::parse(&entry.value)).transpose()
    }

    /// DIR's, without taking its lock or creating anything.
    pub(crate) async fn peek(dir: &Path) -> Result<Option<Self>, Error> {
        Self::load(&Directory::peek_store(dir).await?).await
    }

    /// The copy that a cluster keeps, if capo-boot made that cluster.
    pub(crate) async fn from_cluster(cluster: &capi::ApiClient) -> Result<Option<Self>, Error> {
        let copy = cluster.config_map("kube-system", "capo-boot").await?;
        let text = copy.and_then(|copy| copy.data?.remove("record.json"));
        text.map(|text| Self::parse(text.as_bytes())).transpose()
    }

    fn parse(bytes: &[u8]) -> Result<Self, Error> {
        stored::parse(bytes, FORMAT)
    }

    pub(crate) async fn save(&self, store: &Store) -> Result<(), Error> {
        stored::save(store, KEY, self.to_json()).await
    }

    pub(crate) async fn remove(store: &Store) -> Result<(), Error> {
        stored::remove(store, KEY).await
    }

    pub(crate) async fn advance(&mut self, stage: Stage, store: &Store) -> Result<(), Error> {
        self.stage = stage;
        self.save(store).await
    }

    /// The copy that the cluster keeps.
    pub(crate) fn config_map(&self) -> Value {
        let copy = Self {
            directory: None,
            ..self.clone()
        };
        json!({
            "apiVersion": "v1",
            "kind": "ConfigMap",
            "metadata": {"name": "capo-boot", "namespace": "kube-system"},
            "data": {"record.json": copy.to_json()},
        })
    }

    fn to_json(&self) -> String {
        json!(self).to_string()
    }
}

impl Binding {
    pub(crate) fn of(plan: &config::Plan, cloud: &openstack::Cloud) -> Self {
        Self::new(cloud, &plan.namespace, plan.own_name())
    }

    pub(crate) fn new(cloud: &openstack::Cloud, namespace: &str, name: &str) -> Self {
        let identity = cloud.identity();
        Self {
            keystone_url: identity.keystone_url.clone(),
            project_id: identity.project_id.clone(),
            region: identity.region.clone(),
            name: name.to_owned(),
            namespace: namespace.to_owned(),
        }
    }

    pub(crate) fn require(&self, found: &Self) -> Result<(), Error> {
        let fields = [
            ("Keystone URL", &self.keystone_url, &found.keystone_url),
            ("project", &self.project_id, &found.project_id),
            ("region", &self.region, &found.region),
            ("cluster name", &self.name, &found.name),
            ("namespace", &self.namespace, &found.namespace),
        ];
        match fields.into_iter().find(|(_, ours, theirs)| ours != theirs) {
            None => Ok(()),
            Some((field, recorded, found)) => Err(Error::Binding {
                field,
                recorded: recorded.clone(),
                found: found.clone(),
            }),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FORMAT_1: &str = r#"{
        "version": 1,
        "id": "capo-boot-0123456789ab",
        "binding": {
            "keystoneUrl": "https://keystone.example.org/v3",
            "projectId": "p1",
            "region": "RegionOne",
            "name": "demo",
            "namespace": "default"
        },
        "claim": {"provenAt": "2026-01-02T03:04:05Z", "serverPrefixes": ["demo-md-0"]},
        "stage": "handedOver",
        "servers": {"demo-md-0-abcde": "s1"}
    }"#;

    #[test]
    fn format_1_is_read_and_written_whole() {
        let record = Record::parse(FORMAT_1.as_bytes()).unwrap();
        assert_eq!(record.stage, Stage::HandedOver);
        assert_eq!(
            json!(record),
            serde_json::from_str::<Value>(FORMAT_1).unwrap()
        );
    }

    #[test]
    fn the_optional_fields_of_format_1_are_read_and_written_whole() {
        let mut sample: Value = serde_json::from_str(FORMAT_1).unwrap();
        let optional = json!({
            "directory": "/srv/demo",
            "closedServices": ["loadBalancer", "volume"],
            "disownedVolumes": ["v1"],
            "isSealed": true,
            "openshift": {
                "digest": "0123",
                "hasUsersAuth": true,
                "isBootstrapped": true,
                "console": "https://console.example.org",
            },
        });
        machinery::patch::merge(&mut sample, &optional);
        let record = Record::parse(sample.to_string().as_bytes()).unwrap();
        assert_eq!(json!(record), sample);
    }

    #[test]
    fn a_newer_format_is_refused_whatever_its_shape() {
        let refused = Record::parse(br#"{"version": 2, "stage": {}}"#);
        assert!(matches!(refused, Err(Error::NewerRecord(2))));
    }

    #[test]
    fn every_part_of_the_binding_must_match() {
        let recorded = Record::parse(FORMAT_1.as_bytes()).unwrap().binding;
        assert!(recorded.require(&recorded).is_ok());
        for field in json!(recorded).as_object().unwrap().keys() {
            let mut other = json!(recorded);
            other[field] = "other".into();
            let error = recorded.require(&serde_json::from_value(other).unwrap());
            assert!(error.unwrap_err().to_string().contains("\"other\""));
        }
    }
}
