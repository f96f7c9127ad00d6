//! `auth/recovery.yaml`: what it takes to get back into the cluster with no working kubeconfig.

use std::collections::BTreeMap;

use capi::ApiClient;
use serde::Serialize;

use crate::Error;
use crate::record::Record;

const FORMAT: u32 = 1;
/// Each is the Secret `CLUSTER-PURPOSE`. Only the first exists for every cluster.
const PURPOSES: [&str; 5] = ["ca", "etcd", "proxy", "sa", "etcd-key"];
const HEADER: &str = "# The cluster's root keys. Whoever holds them owns the cluster.\n";

#[derive(Serialize)]
struct Recovery<'a> {
    version: u32,
    id: &'a str,
    name: &'a str,
    namespace: &'a str,
    endpoint: &'a str,
    /// By purpose and key, in base64 as in a Secret.
    secrets: BTreeMap<&'a str, BTreeMap<String, k8s_openapi::ByteString>>,
}

pub(super) async fn gather(
    local: &ApiClient,
    record: &Record,
    endpoint: &str,
) -> Result<String, Error> {
    let (name, namespace) = (&record.binding.name, &record.binding.namespace);
    let mut secrets = BTreeMap::new();
    for purpose in PURPOSES {
        let secret_name = format!("{name}-{purpose}");
        let secret = local.secret(namespace, &secret_name).await?;
        match secret.and_then(|secret| secret.data) {
            Some(data) => drop(secrets.insert(purpose, data)),
            None if purpose == "ca" => return Err(Error::MissingSecret(secret_name)),
            None => {}
        }
    }
    let recovery = Recovery {
        version: FORMAT,
        id: &record.id,
        name,
        namespace,
        endpoint,
        secrets,
    };
    Ok(format!(
        "{HEADER}{}",
        machinery::yaml::to_string(&recovery)?
    ))
}
