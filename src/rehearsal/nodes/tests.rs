mod add_ons;
mod joining;
mod proxy;
mod user_data;

use std::net::Ipv4Addr;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use machinery::yaml;
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, IsCa, KeyPair, PublicKeyData};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::*;
use crate::cloud::Console;

const ENDPOINT: &str = "api.example.test:6443";
const TOKEN: &str = "abcdef.0123456789abcdef";
const FUTURE: &str = "2999-01-01T00:00:00Z";

struct Ca(CertifiedIssuer<'static, KeyPair>);

impl Ca {
    fn new() -> Self {
        let mut params = CertificateParams::default();
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        Self(CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap())
    }

    fn hash(&self) -> String {
        let digest = Sha256::digest(self.0.key().subject_public_key_info());
        format!("sha256:{}", hex::encode(digest))
    }

    /// It serves as etcd's too.
    fn files(&self) -> Vec<Value> {
        let pair = |stem| {
            [("crt", self.0.pem()), ("key", self.0.key().serialize_pem())].map(
                |(extension, content)| {
                    json!({
                        "path": format!("/etc/kubernetes/pki/{stem}.{extension}"),
                        "content": content,
                    })
                },
            )
        };
        [pair("ca"), pair("etcd/ca")].concat()
    }
}

pub(crate) fn instance(name: &str, user_data: impl Into<Vec<u8>>) -> Instance {
    Instance {
        id: format!("id-{name}"),
        name: name.to_owned(),
        zone: "nova".to_owned(),
        flavor: "m1.small".to_owned(),
        user_data: user_data.into(),
        addresses: vec![Ipv4Addr::new(10, 0, 0, 7).into()],
        never_joins: false,
        console: Console::default(),
    }
}

fn cloud_config(verb: &str, documents: &[Value], mut files: Vec<Value>) -> String {
    let content = String::from_iter(
        documents
            .iter()
            .map(|document| format!("---\n{document}\n")),
    );
    files.push(json!({"path": "/run/kubeadm.yaml", "content": content}));
    let command = format!("kubeadm {verb} --config /run/kubeadm.yaml && echo done");
    let config = json!({"write_files": files, "runcmd": [command]});
    format!(
        "## template: jinja\n#cloud-config\n{}",
        yaml::to_string(&config).unwrap()
    )
}

fn registration() -> Value {
    json!({
        "name": "{{ local_hostname }}",
        "kubeletExtraArgs": [{"name": "cloud-provider", "value": "external"}],
    })
}

/// A control plane if it has `own` CA files.
fn joiner(name: &str, hash: &str, own: Option<&Ca>) -> Instance {
    let token = json!({"apiServerEndpoint": ENDPOINT, "token": TOKEN, "caCertHashes": [hash]});
    let join = json!({
        "kind": "JoinConfiguration",
        "discovery": {"bootstrapToken": token},
        "nodeRegistration": registration(),
        "controlPlane": own.map(|_| json!({})),
    });
    instance(
        name,
        cloud_config("join", &[join], own.map(Ca::files).unwrap_or_default()),
    )
}

async fn until(mut holds: impl AsyncFnMut() -> bool) {
    let waiting = async {
        while !holds().await {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(60), waiting)
        .await
        .unwrap();
}

/// A cluster whose one control plane is called `first`.
struct Cluster {
    nodes: Nodes,
    guest: Arc<Guest>,
    ca: Ca,
}

impl Cluster {
    async fn new() -> Self {
        let (nodes, ca) = (Nodes::new(PathBuf::new(), Egress::default()), Ca::new());
        let documents = [
            json!({
                "kind": "ClusterConfiguration",
                "controlPlaneEndpoint": ENDPOINT,
                "kubernetesVersion": "v1.35.2",
            }),
            json!({"kind": "InitConfiguration", "nodeRegistration": registration()}),
        ];
        nodes.boot(instance(
            "first",
            cloud_config("init", &documents, ca.files()),
        ));
        until(async || !nodes.guests_at(ENDPOINT).is_empty()).await;
        let guest = nodes.guests_at(ENDPOINT).remove(0);
        let cluster = Self { nodes, guest, ca };
        cluster.until_ready_is("first", "False").await;
        cluster
    }

    async fn create(&self, object: Value) -> Value {
        self.guest.api.create(&object).await.unwrap()
    }

    async fn add_token(&self, token: &str, expiration: &str) -> Value {
        let (id, proof) = token.split_once('.').unwrap();
        let [proof, expiration] = [proof, expiration].map(|text| BASE64_STANDARD.encode(text));
        self.create(json!({
            "apiVersion": "v1",
            "kind": "Secret",
            "metadata": {"namespace": "kube-system", "name": format!("bootstrap-token-{id}")},
            "data": {"token-secret": proof, "expiration": expiration},
        }))
        .await
    }

    /// Null if there is none.
    async fn get(&self, path: &str) -> Value {
        self.guest.api.get(path).await.unwrap_or_default()
    }

    async fn node(&self, name: &str) -> Value {
        self.get(&format!("/api/v1/nodes/{name}")).await
    }

    async fn until_ready_is(&self, name: &str, status: &str) {
        until(async || {
            let node = self.node(name).await;
            let mut conditions = crate::json::items(&node, "/status/conditions").iter();
            conditions.any(|found| found["type"] == "Ready" && found["status"] == status)
        })
        .await;
    }

    async fn until_diagnosed(&self, words: &str) {
        until(async || {
            self.nodes
                .diagnosis()
                .is_some_and(|found| found.contains(words))
        })
        .await;
    }
}
