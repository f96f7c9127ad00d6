//! `auth/recovery.yaml`: what it takes to get back into the cluster with no working kubeconfig.

use std::collections::BTreeMap;

use capi::ApiClient;
use k8s_openapi::ByteString;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::Error;
use crate::directory::{Auth, Directory};
use crate::record::Record;

const FORMAT: u64 = 1;
const AUTHORITY: &str = "ca";
/// Each is the Secret `CLUSTER-PURPOSE`. Only the first exists for every cluster.
const PURPOSES: [&str; 5] = [AUTHORITY, "etcd", "proxy", "sa", "etcd-key"];
const HEADER: &str = "# The cluster's root keys. Whoever holds them owns the cluster.\n";

#[derive(Debug, thiserror::Error)]
pub enum Unusable {
    // The parser's own message could quote a key.
    #[error("auth/recovery.yaml is damaged")]
    Damaged,
    #[error("auth/recovery.yaml has format {0}, which only a newer capo-boot can read")]
    Newer(u64),
    #[error("auth/recovery.yaml belongs to the installation {0}, and not to this one")]
    Foreign(String),
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Recovery {
    version: u64,
    id: String,
    name: String,
    namespace: String,
    endpoint: String,
    /// By purpose and key, in base64 as in a Secret.
    secrets: BTreeMap<String, BTreeMap<String, ByteString>>,
}

impl Recovery {
    /// `management` is whichever side holds the cluster's objects.
    pub(crate) async fn gather(
        management: &ApiClient,
        record: &Record,
        endpoint: &str,
    ) -> Result<Self, Error> {
        let (name, namespace) = (&record.binding.name, &record.binding.namespace);
        let mut secrets = BTreeMap::new();
        for purpose in PURPOSES {
            let secret_name = format!("{name}-{purpose}");
            let secret = management.secret(namespace, &secret_name).await?;
            match secret.and_then(|secret| secret.data) {
                Some(data) => drop(secrets.insert(purpose.to_owned(), data)),
                None if purpose == AUTHORITY => return Err(Error::MissingSecret(secret_name)),
                None => {}
            }
        }
        Ok(Self {
            version: FORMAT,
            id: record.id.clone(),
            name: name.clone(),
            namespace: namespace.clone(),
            endpoint: endpoint.to_owned(),
            secrets,
        })
    }

    pub(crate) fn read(directory: &Directory, record: &Record) -> Result<Option<Self>, Error> {
        if !directory.path(Auth::Recovery).exists() {
            return Ok(None);
        }
        let recovery = Self::parse(&directory.read(Auth::Recovery)?)?;
        match recovery.id == record.id {
            true => Ok(Some(recovery)),
            false => Err(Unusable::Foreign(recovery.id).into()),
        }
    }

    fn parse(text: &str) -> Result<Self, Unusable> {
        let value = machinery::yaml::from_str(text).map_err(|_| Unusable::Damaged)?;
        match value["version"].as_u64() {
            Some(version) if version > FORMAT => Err(Unusable::Newer(version)),
            _ => serde_json::from_value(value).map_err(|_| Unusable::Damaged),
        }
    }

    pub(crate) fn write(&self, directory: &Directory) -> Result<(), Error> {
        let text = machinery::yaml::to_string(self)?;
        directory.write(Auth::Recovery, &format!("{HEADER}{text}"))
    }

    /// A new one, made offline.
    pub(crate) fn admin_kubeconfig(&self) -> Result<String, Error> {
        let part = |key| {
            let part = self.secrets.get(AUTHORITY).and_then(|data| data.get(key));
            part.map(|part| part.0.as_slice()).ok_or(Unusable::Damaged)
        };
        let (certificate, key) = (part("tls.crt")?, part("tls.key")?);
        Ok(capi::kubeconfig::issue(
            &self.name,
            &self.endpoint,
            certificate,
            key,
        )?)
    }

    /// Whether a Secret of this name holds one of the cluster's root keys.
    pub(crate) fn covers(cluster: &str, secret: &str) -> bool {
        PURPOSES
            .iter()
            .any(|purpose| secret == format!("{cluster}-{purpose}"))
    }

    /// The `data` that the Secret of this name had.
    pub(crate) fn secret_data(&self, name: &str) -> Option<Value> {
        let purpose = name.strip_prefix(&self.name)?.strip_prefix('-')?;
        self.secrets.get(purpose).map(|data| json!(data))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FORMAT_1: &str = "
version: 1
id: capo-boot-0123456789ab
name: demo
namespace: default
endpoint: https://192.0.2.10:6443
secrets:
  etcd-key: {key: Y2FuYXJ5}
";

    #[test]
    fn format_1_is_read_and_written_whole() {
        let recovery = Recovery::parse(FORMAT_1).unwrap();
        assert_eq!(
            json!(recovery),
            machinery::yaml::from_str(FORMAT_1).unwrap()
        );
        assert_eq!(
            recovery.secret_data("demo-etcd-key"),
            Some(json!({"key": "Y2FuYXJ5"}))
        );
        assert_eq!(recovery.secret_data("other-etcd-key"), None);
    }

    #[test]
    fn a_newer_or_damaged_file_is_refused() {
        assert!(matches!(
            Recovery::parse("version: 2"),
            Err(Unusable::Newer(2))
        ));
        let cut_short = Recovery::parse(&FORMAT_1[..FORMAT_1.len() - 5]);
        assert!(matches!(cut_short, Err(Unusable::Damaged)));
    }
}
