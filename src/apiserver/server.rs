//! Starting and stopping the server.

use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::Value;
use store::Store;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::api::Api;
use crate::builtins::{self, BuiltinKind};
use crate::listener::{Listener, Tasks};
use crate::registry::Registry;
use crate::webhook::{self, Services};
use crate::{ADMINISTRATOR, Error, Pki, collector, install, request, tls};

/// How long clients get to read their last responses.
const FAREWELL: Duration = Duration::from_millis(200);

pub struct Config {
    pub store: Store,
    /// Signs the server's certificate. Whoever has a client certificate from it may do anything.
    pub pki: Pki,
    /// Such as [`standard_kinds`](crate::standard_kinds). CRDs and webhook configurations are
    /// always served.
    pub builtins: Vec<BuiltinKind>,
    pub services: Arc<dyn Services>,
}

/// A running server. Dropping it cuts its connections.
pub struct Server {
    api: Arc<Api>,
    pki: Pki,
    url: String,
    tasks: Tasks,
}

impl Server {
    /// Listens on any free port of 127.0.0.1.
    pub async fn start(config: Config) -> Result<Self, Error> {
        let address = Ipv4Addr::LOCALHOST;
        let names = [address.to_string(), "localhost".to_owned()];
        let identity = config.pki.issue_server(&names)?;
        let tls = tls::acceptor(&identity, config.pki.ca_pem()).map_err(Error::Tls)?;
        let socket = TcpListener::bind((address, 0)).await;
        let socket = socket.map_err(Error::Listen)?;
        let url = format!("https://{}", socket.local_addr().map_err(Error::Listen)?);

        let kinds = config
            .builtins
            .into_iter()
            .chain(builtins::configuring_kinds());
        let registry = Registry::load(kinds.map(Into::into).collect(), &config.store).await;
        let stopping = CancellationToken::new();
        let api = Arc::new(Api {
            registry: registry.map_err(|status| Error::Load(status.message))?,
            store: config.store,
            webhooks: webhook::Client::new(config.services, stopping.clone()),
            containers: tokio::sync::RwLock::default(),
            writes: TaskTracker::new(),
            stopping: stopping.clone(),
        });
        install::standard_namespaces(&api).await?;

        let tasks = Tasks::default();
        let listener = Listener {
            tls,
            router: router(&api),
            tasks: tasks.clone(),
            stopping: stopping.clone(),
        };
        tasks.spawn(listener.accept(socket));
        let collecting = stopping.run_until_cancelled_owned(collector::run(api.clone()));
        tasks.tracker.spawn(collecting);
        Ok(Self {
            api,
            pki: config.pki,
            url,
            tasks,
        })
    }

    /// Such as `https://127.0.0.1:40123`.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// The same API with no listener before it. The caller decides who may reach it.
    pub fn router(&self) -> Router {
        router(&self.api)
    }

    /// A self-contained kubeconfig, with a new client certificate.
    pub fn kubeconfig(&self) -> Result<String, Error> {
        let client = self.pki.issue_client(ADMINISTRATOR)?;
        let [authority, certificate, key] =
            [self.pki.ca_pem(), &client.certificate_pem, &client.key_pem]
                .map(|pem| BASE64_STANDARD.encode(pem));
        let url = &self.url;
        Ok(format!(
            "\
apiVersion: v1
kind: Config
current-context: capo-boot
clusters:
- name: capo-boot
  cluster:
    server: {url}
    certificate-authority-data: {authority}
users:
- name: {ADMINISTRATOR}
  user:
    client-certificate-data: {certificate}
    client-key-data: {key}
contexts:
- name: capo-boot
  context:
    cluster: capo-boot
    user: {ADMINISTRATOR}
"
        ))
    }

    /// Creates or replaces objects that are known to be sound, such as the CRDs and webhook
    /// configurations that ship with the program. They are in force when this returns, and one that
    /// is unchanged is not written. They pass no webhooks, and a CRD's schemas are not checked.
    pub async fn install(&self, objects: Vec<Value>) -> Result<(), Error> {
        install::objects(&self.api, objects).await
    }

    /// Ends watches at once and lets writes finish. Afterwards no task holds the store.
    pub async fn shutdown(self) {
        self.api.stopping.cancel();
        self.api.writes.close();
        self.api.writes.wait().await;
        self.tasks.tracker.close();
        let _ = tokio::time::timeout(FAREWELL, self.tasks.tracker.wait()).await;
        self.tasks.abort.cancel();
        self.tasks.tracker.wait().await;
    }
}

fn router(api: &Arc<Api>) -> Router {
    Router::new()
        .fallback(request::handle)
        .with_state(api.clone())
}

impl Drop for Server {
    fn drop(&mut self) {
        self.api.stopping.cancel();
        self.tasks.abort.cancel();
    }
}
