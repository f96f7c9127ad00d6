//! A simulated cloud, and a client with which a test plays CAPO, the cloud controller or a user.

use std::collections::BTreeSet;
use std::process::{Command, Output};
use std::sync::Arc;

use rehearsal::cloud::{Call, Cloud, IdleHosts, Offer, Options};
use reqwest::{Certificate, Client};
use serde_json::{Value, json};
use store::Store;

use crate::support::{Dir, VALUES, capo_boot, stderr};

pub(super) struct Project {
    pub(super) cloud: Cloud,
    client: Client,
    token: String,
    details: Value,
}

impl Project {
    pub(super) async fn start() -> Self {
        Self::with(Options::default()).await
    }

    pub(super) async fn with(options: Options) -> Self {
        let machine = json!({"flavor": "small", "image": {"filter": {"name": "node"}}});
        let offer = Offer::from_objects(&[json!({"kind": "OpenStackMachine", "spec": machine})]);
        let cloud = Cloud::start(Options { offer, ..options }, Arc::new(IdleHosts));
        let cloud = cloud.await.unwrap();
        #[allow(deprecated, reason = "ring is the only provider in this build")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let ca = Certificate::from_pem(cloud.ca_pem().as_bytes()).unwrap();
        let client = Client::builder()
            .tls_certs_only([ca])
            .no_proxy()
            .build()
            .unwrap();

        let clouds = machinery::yaml::documents(&cloud.clouds_yaml_with_application_credential());
        let auth = &clouds.unwrap()[0]["clouds"]["openstack"]["auth"];
        let credential = json!({"id": auth["application_credential_id"], "secret": auth["application_credential_secret"]});
        let identity =
            json!({"methods": ["application_credential"], "application_credential": credential});
        let login = client.post(format!("{}/identity/v3/auth/tokens", origin(&cloud)));
        let reply = login
            .json(&json!({"auth": {"identity": identity}}))
            .send()
            .await
            .unwrap();
        Self {
            token: reply.headers()["x-subject-token"]
                .to_str()
                .unwrap()
                .to_owned(),
            details: reply.json().await.unwrap(),
            cloud,
            client,
        }
    }

    /// The resource or list in the answer. `path` begins with a collection, such as `ports`.
    pub(super) async fn call(&self, method: &str, path: &str, body: Value) -> Value {
        let root = match path.split(['/', '?']).next().unwrap() {
            "servers" | "flavors" => "compute/v2.1",
            "images" => "image/v2",
            "lbaas" => "load-balancer/v2.0",
            "volumes" | "snapshots" | "backups" => "volume/v3",
            _ => "network/v2.0",
        };
        let url = format!("{}/{root}/{path}", origin(&self.cloud));
        let mut request = self.client.request(method.parse().unwrap(), url);
        if !body.is_null() {
            request = request.json(&body);
        }
        let request = request.header("x-auth-token", &self.token);
        let reply = request
            .header("openstack-api-version", "compute 2.79")
            .send()
            .await
            .unwrap();
        let (status, text) = (reply.status(), reply.text().await.unwrap());
        assert!(status.is_success(), "{method} {path}: {text}");
        let answer: Value = serde_json::from_str(&text).unwrap_or_default();
        let mut members = answer
            .as_object()
            .into_iter()
            .flat_map(|members| members.values());
        let first = members.find(|member| !member.is_string());
        first.cloned().unwrap_or_default()
    }

    pub(super) async fn get(&self, path: &str) -> Value {
        self.call("GET", path, Value::Null).await
    }

    /// Returns the new resource's ID.
    pub(super) async fn create(&self, path: &str, fields: Value) -> String {
        let key = path
            .trim_start_matches("lbaas/")
            .trim_end_matches('s')
            .replace('-', "_");
        id_of(&self.call("POST", path, json!({key: fields})).await)
    }

    /// For Neutron, which takes tags only afterwards.
    pub(super) async fn create_tagged(&self, path: &str, fields: Value, tag: &str) -> String {
        let id = self.create(path, fields).await;
        self.tag(path, &id, &[tag]).await;
        id
    }

    pub(super) async fn tag(&self, path: &str, id: &str, tags: &[&str]) {
        self.call("PUT", &format!("{path}/{id}/tags"), json!({"tags": tags}))
            .await;
    }

    pub(super) async fn delete(&self, path: &str, id: &str) {
        self.call("DELETE", &format!("{path}/{id}"), Value::Null)
            .await;
    }

    pub(super) async fn act(&self, server: &str, action: &str) {
        self.call(
            "POST",
            &format!("servers/{server}/action"),
            json!({action: null}),
        )
        .await;
    }

    /// The IDs of all that has been made.
    pub(super) fn contents(&self) -> BTreeSet<String> {
        let inventory = self.cloud.inventory();
        inventory.into_iter().map(|resource| resource.id).collect()
    }

    pub(super) fn our_writes(&self) -> Vec<Call> {
        let calls = self.cloud.calls().into_iter();
        calls
            .filter(|call| call.is_ours() && call.is_write())
            .collect()
    }

    /// A directory for the cluster `demo`, on which nothing has been run.
    pub(super) fn directory(&self) -> Dir {
        let clouds = self.cloud.clouds_yaml() + "    cacert: ca.pem\n";
        let values = format!("{VALUES}addons: {{enabled: false}}\n");
        Dir::with(&[
            ("cluster.yaml", &values),
            ("clouds.yaml", &clouds),
            ("ca.pem", self.cloud.ca_pem()),
        ])
    }

    /// The same, as `up` leaves it once the cluster manages itself.
    pub(super) async fn recorded(&self, id: &str, claimed_at: &str) -> Dir {
        self.recorded_with(id, claimed_at, |_| {}).await
    }

    pub(super) async fn recorded_with(
        &self,
        id: &str,
        claimed_at: &str,
        edit: impl FnOnce(&mut Value),
    ) -> Dir {
        let binding = json!({
            "keystoneUrl": format!("{}/identity/v3", origin(&self.cloud)),
            "projectId": self.details["token"]["project"]["id"],
            "region": "RegionOne",
            "name": "demo",
            "namespace": "default",
        });
        let claim = json!({"provenAt": claimed_at, "serverPrefixes": ["demo-control-plane-", "demo-md-0-"]});
        let mut record = json!({"version": 1, "id": id, "binding": binding, "claim": claim, "stage": "retired", "servers": {}});
        edit(&mut record);
        let dir = self.directory();
        std::fs::create_dir(dir.path().join(".capo-boot")).unwrap();
        let store = Store::open(&dir.path().join(".capo-boot/store")).unwrap();
        store
            .put("record", record.to_string().into(), None)
            .await
            .unwrap();
        store.close().await;
        dir
    }

    /// Runs the binary as on another machine: with credentials, and no cluster's directory.
    pub(super) fn run_elsewhere(&self, arguments: &[&str]) -> Output {
        let holder = self.directory();
        let mut command: Command = capo_boot();
        command.env("OS_CLIENT_CONFIG_FILE", holder.path().join("clouds.yaml"));
        command.args(arguments).output().unwrap()
    }
}

fn origin(cloud: &Cloud) -> String {
    cloud.url().split_once("/identity").unwrap().0.to_owned()
}

pub(super) fn id_of(resource: &Value) -> String {
    resource["id"].as_str().unwrap().to_owned()
}

/// Checks the exit code, and returns both streams.
#[track_caller]
pub(super) fn exits(code: i32, output: Output) -> String {
    let text = format!(
        "{}{}",
        stderr(&output),
        String::from_utf8_lossy(&output.stdout)
    );
    assert_eq!(output.status.code(), Some(code), "{text}");
    text
}

/// Checks the exit code, and returns what `-o json` printed.
#[track_caller]
pub(super) fn json_of(code: i32, output: Output) -> Value {
    exits(code, output.clone());
    let events = str::from_utf8(&output.stdout).unwrap();
    serde_json::from_str(events.lines().last().unwrap()).unwrap()
}

/// The IDs in one of the lists that `down -o json` prints.
pub(super) fn listed(report: &Value, list: &str) -> BTreeSet<String> {
    report["resources"][list]
        .as_array()
        .unwrap()
        .iter()
        .map(id_of)
        .collect()
}

pub(super) fn set<const N: usize>(ids: [&String; N]) -> BTreeSet<String> {
    ids.into_iter().cloned().collect()
}
