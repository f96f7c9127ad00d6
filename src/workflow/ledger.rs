//! What `up` has put into a cluster, kept in that cluster. Only what it names is ever pruned, and
//! it names each thing before that is applied.

use capi::{ApiClient, ObjectRef};
use config::Addon;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{Error, stored};

const NAMESPACE: &str = "kube-system";
/// A Secret, since a fingerprint would let a weak password be guessed.
const NAME: &str = "capo-boot-ledger";
const KEY: &str = "ledger.json";
const FORMAT: u64 = 1;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Ledger {
    /// Cluster API's, and what they refer to.
    pub(crate) objects: Vec<ObjectRef>,
    /// In the order of their installation.
    pub(crate) addons: Vec<Installed>,
    /// The cluster's own providers may be suspended.
    pub(crate) repairing: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Installed {
    pub(crate) name: String,
    /// Absent while it is being installed or removed.
    pub(crate) fingerprint: Option<String>,
    /// The chart's, if it has one.
    pub(crate) version: Option<String>,
    pub(crate) parts: Vec<Part>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Part {
    Object(ObjectRef),
    Release { namespace: String, name: String },
}

impl Part {
    pub(crate) fn all_of(addon: &Addon) -> impl Iterator<Item = Self> {
        let objects = addon.objects.iter().map(ObjectRef::of).map(Self::Object);
        objects.chain(addon.release.iter().map(|release| Self::Release {
            namespace: release.namespace.clone(),
            name: release.name.clone(),
        }))
    }

    pub(crate) fn is(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Object(this), Self::Object(other)) => this.is(other),
            _ => self == other,
        }
    }
}

impl std::fmt::Display for Part {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Object(object) => object.fmt(formatter),
            Self::Release { name, .. } => write!(formatter, "Helm release {name}"),
        }
    }
}

impl Ledger {
    /// Without one, nothing is pruned and every add-on is installed again.
    pub(crate) async fn load(cluster: &ApiClient) -> Result<Self, Error> {
        let secret = cluster.secret(NAMESPACE, NAME).await?;
        let kept = secret.and_then(|secret| secret.data?.remove(KEY));
        kept.map_or_else(|| Ok(Self::default()), |bytes| Self::parse(&bytes.0))
    }

    fn parse(bytes: &[u8]) -> Result<Self, Error> {
        stored::parse(bytes, FORMAT)
    }

    fn to_json(&self) -> Value {
        let mut value = json!(self);
        machinery::patch::merge(&mut value, &json!({"version": FORMAT}));
        value
    }

    pub(crate) async fn save(&self, cluster: &ApiClient) -> Result<(), Error> {
        let bytes = k8s_openapi::ByteString(self.to_json().to_string().into_bytes());
        let secret = json!({
            "apiVersion": "v1",
            "kind": "Secret",
            "metadata": {"name": NAME, "namespace": NAMESPACE},
            "data": {KEY: bytes},
        });
        Ok(cluster.apply(&secret).await?)
    }

    pub(crate) fn addon(&self, name: &str) -> Option<&Installed> {
        self.addons.iter().find(|installed| installed.name == name)
    }

    pub(crate) fn note_object(&mut self, object: ObjectRef) {
        match self.objects.iter_mut().find(|known| known.is(&object)) {
            Some(known) => *known = object,
            None => self.objects.push(object),
        }
    }

    /// Adds the add-on's parts to those that it had before.
    pub(crate) fn note_addon(&mut self, addon: &Addon, is_complete: bool) {
        let known = self.addon(&addon.name).map(|known| known.parts.clone());
        let mut parts = known.unwrap_or_default();
        for part in Part::all_of(addon) {
            parts.retain(|known| !known.is(&part));
            parts.push(part);
        }
        let noted = Installed {
            name: addon.name.clone(),
            fingerprint: is_complete.then(|| addon.fingerprint()),
            version: addon
                .release
                .as_ref()
                .and_then(|it| it.chart.version.clone()),
            parts,
        };
        match self.addons.iter_mut().find(|it| it.name == addon.name) {
            Some(known) => *known = noted,
            None => self.addons.push(noted),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FORMAT_1: &str = r#"{
        "version": 1,
        "objects": [{"apiVersion": "v1", "kind": "Secret", "namespace": "default", "name": "a"}],
        "addons": [{
            "name": "cni",
            "fingerprint": null,
            "version": "3.31.0",
            "parts": [
                {"object": {"apiVersion": "v1", "kind": "Namespace", "namespace": "default", "name": "b"}},
                {"release": {"namespace": "b", "name": "cni"}}
            ]
        }],
        "repairing": true
    }"#;

    #[test]
    fn format_1_is_read_and_written_whole() {
        let ledger = Ledger::parse(FORMAT_1.as_bytes()).unwrap();
        assert_eq!(
            ledger.to_json(),
            serde_json::from_str::<Value>(FORMAT_1).unwrap()
        );
    }

    #[test]
    fn a_newer_format_is_refused_whatever_its_shape() {
        let refused = Ledger::parse(br#"{"version": 2, "objects": 1}"#);
        assert!(matches!(refused, Err(Error::NewerRecord(2))));
    }
}
