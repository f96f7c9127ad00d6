//! One test's use of the cloud, and the cleaning up after it.

use std::cell::RefCell;
use std::ops::Deref;
use std::panic::{AssertUnwindSafe, resume_unwind};
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{env, fs};

use futures::FutureExt;
use rehearsal::cloud::{Cloud, Hosts, IdleHosts, Offer, Options, Pace};
use serde_json::{Value, json};
use tokio::time::sleep;

use crate::client::{Client, Reply, items, text};

const POLL: Duration = Duration::from_millis(100);
const PATIENCE: Duration = Duration::from_secs(300);

pub(crate) struct Session {
    client: Client,
    /// For names and tags. No other test has it.
    pub name: String,
    made: RefCell<Vec<String>>,
}

/// A resource as its creation returned it.
pub(crate) struct Made {
    pub id: String,
    pub path: String,
    pub fields: Value,
}

pub(crate) async fn contract(test: impl AsyncFnOnce(&Session)) {
    let (session, simulator) = match env::var_os("CONTRACT_CLOUDS_YAML") {
        Some(file) => (real(&fs::read_to_string(file).unwrap()).await, None),
        None => {
            let options = Options {
                pace: Pace::uniform(POLL),
                ..basic_options()
            };
            let (session, cloud) = simulated(options, Arc::new(IdleHosts)).await;
            (session, Some(cloud))
        }
    };
    let outcome = AssertUnwindSafe(test(&session)).catch_unwind().await;
    for path in session.made.take().iter().rev() {
        session.remove(path).await;
    }
    if let Err(failure) = outcome {
        resume_unwind(failure);
    }
    if let Some(simulator) = simulator {
        assert_eq!(simulator.inventory(), []);
    }
}

/// A cloud with one image and one flavor.
pub(crate) fn basic_options() -> Options {
    let machine = json!({
        "kind": "OpenStackMachine",
        "spec": {"flavor": "m1.tiny", "image": {"filter": {"name": "node"}}},
    });
    Options {
        offer: Offer::from_objects(&[machine]),
        ..Options::default()
    }
}

pub(crate) async fn simulated(options: Options, hosts: Arc<dyn Hosts>) -> (Session, Cloud) {
    let cloud = Cloud::start(options, hosts).await.unwrap();
    let entry = entry(&cloud.clouds_yaml(), "openstack");
    (Session::open(&entry, Some(cloud.ca_pem())).await, cloud)
}

async fn real(clouds_yaml: &str) -> Session {
    let name = env::var("CONTRACT_CLOUD").expect("CONTRACT_CLOUD must name an entry");
    let entry = entry(clouds_yaml, &name);
    let ca_file = entry["cacert"].as_str();
    let ca_pem = ca_file.map(|path| fs::read_to_string(path).unwrap());
    Session::open(&entry, ca_pem.as_deref()).await
}

fn entry(clouds_yaml: &str, name: &str) -> Value {
    serde_saphyr::from_str::<Value>(clouds_yaml).unwrap()["clouds"][name].clone()
}

impl Deref for Session {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.client
    }
}

impl Session {
    async fn open(entry: &Value, ca_pem: Option<&str>) -> Self {
        Self {
            client: Client::connect(&entry["auth"], ca_pem).await,
            name: format!("contract-{}", uuid::Uuid::new_v4().simple()),
            made: RefCell::default(),
        }
    }

    /// Asks for a resource. If that succeeds, it is deleted after the test.
    pub(crate) async fn attempt(&self, collection: &str, fields: Value) -> Reply {
        let plural = collection.rsplit('/').next().unwrap();
        let key = plural
            .trim_start_matches("os-")
            .trim_end_matches('s')
            .replace('-', "_");
        let reply = self.post(collection, json!({&key: fields})).await;
        if let Some(id) = reply.body[&key]["id"].as_str() {
            self.made.borrow_mut().push(format!("{collection}/{id}"));
        }
        reply
    }

    pub(crate) async fn create(&self, collection: &str, fields: Value) -> Made {
        let fields = self.attempt(collection, fields).await.content();
        let id = text(&fields["id"]).to_owned();
        let path = format!("{collection}/{id}");
        Made { id, path, fields }
    }

    pub(crate) async fn read(&self, path: &str) -> Value {
        self.get(path).await.content()
    }

    /// The IDs in a list, sorted.
    pub(crate) async fn ids(&self, path: &str) -> Vec<String> {
        let list = self.read(path).await;
        let mut ids = Vec::from_iter(items(&list).iter().map(|item| text(&item["id"]).to_owned()));
        ids.sort();
        ids
    }

    pub(crate) async fn wait_for(&self, path: &str, field: &str, wanted: &str) -> Value {
        let is_there = async || self.read(path).await[field] == wanted;
        wait_until(&format!("{path} has {field} {wanted}"), is_there).await;
        self.read(path).await
    }

    pub(crate) async fn wait_until_gone(&self, path: &str) {
        let is_gone = async || self.get(path).await.status == 404;
        wait_until(&format!("{path} is gone"), is_gone).await;
    }

    /// Keeps trying, since a resource may be busy.
    async fn remove(&self, path: &str) {
        if let Some(id) = path.strip_prefix("neutron/routers/") {
            let ports = self.read(&format!("neutron/ports?device_id={id}")).await;
            for port in items(&ports) {
                let body = json!({"port_id": port["id"]});
                self.put(&format!("{path}/remove_router_interface"), body)
                    .await;
            }
        }
        let is_gone = async || {
            self.get(path).await.status == 404 || {
                self.delete(path).await;
                self.get(path).await.status == 404
            }
        };
        wait_until(&format!("{path} is deleted"), is_gone).await;
    }
}

async fn wait_until(what: &str, holds: impl AsyncFn() -> bool) {
    let (start, mut pause) = (Instant::now(), POLL);
    while !holds().await {
        assert!(start.elapsed() < PATIENCE, "gave up waiting until {what}");
        sleep(pause).await;
        pause = (pause * 2).min(POLL * 10);
    }
}
