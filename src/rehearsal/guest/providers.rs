//! The real controllers, run in place of the providers' pods. All four start and stop together.

use std::io;
use std::net::SocketAddr;
use std::path::Path;
use std::sync::{Arc, Mutex};

use apiserver::{BoxFuture, Service, Services};
use capi::{Controllers, Launch, Report, ServingCertificate, SupervisorError, Webhooks};
use embedded::PROVIDERS;
use serde_json::Value;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use super::api::{Api, secret_text};
use super::pods;
use crate::json::namespace;
use crate::lock::lock;
use crate::nodes::Surroundings;

/// The controllers exit unless these are served.
const GROUPS: [&str; 5] = [
    "bootstrap.cluster.x-k8s.io",
    "cluster.x-k8s.io",
    "controlplane.cluster.x-k8s.io",
    "infrastructure.cluster.x-k8s.io",
    "openstack.k-orc.cloud",
];

#[derive(Default)]
pub(crate) struct Providers {
    /// The certificates to run with, or `None` not to run.
    wanted: watch::Sender<Option<Vec<ServingCertificate>>>,
    state: Mutex<State>,
}

#[derive(Default)]
enum State {
    #[default]
    Stopped,
    Starting(Webhooks),
    Ready(Webhooks),
    Failed(String),
}

pub(super) fn runs_in(pod: &Value) -> bool {
    let label = &pod["metadata"]["labels"]["cluster.x-k8s.io/provider"];
    PROVIDERS
        .iter()
        .any(|provider| provider.namespace == namespace(pod) && label == provider.name)
}

/// The webhooks' certificates, if every provider has one of these `pods` and its CRDs.
pub(super) async fn prerequisites(api: &Api, pods: &[Value]) -> Option<Vec<ServingCertificate>> {
    let mut certificates = Vec::new();
    for provider in &PROVIDERS {
        let pod = pods
            .iter()
            .find(|pod| namespace(pod) == provider.namespace)?;
        certificates.push(mounted_certificate(api, pod).await?);
    }
    for group in GROUPS {
        api.get(&format!("/apis/{group}")).await.ok()?;
    }
    Some(certificates)
}

async fn mounted_certificate(api: &Api, pod: &Value) -> Option<ServingCertificate> {
    let mounted = pods::required_objects(&pod["spec"]);
    for (_, name) in mounted.into_iter().filter(|(kind, _)| *kind == "Secret") {
        let path = format!("/api/v1/namespaces/{}/secrets/{name}", namespace(pod));
        let secret = api.get(&path).await.ok()?;
        if let Some((certificate, key)) =
            secret_text(&secret, "tls.crt").zip(secret_text(&secret, "tls.key"))
        {
            return Some(ServingCertificate { certificate, key });
        }
    }
    None
}

impl Providers {
    pub(super) fn want(&self, certificates: Option<Vec<ServingCertificate>>) {
        if *self.wanted.borrow() != certificates {
            self.wanted.send_replace(certificates);
        }
    }

    pub(super) fn are_started(&self) -> bool {
        self.webhooks().is_some()
    }

    pub(super) fn are_ready(&self) -> bool {
        matches!(*lock(&self.state), State::Ready(_))
    }

    pub(super) fn failure(&self) -> Option<String> {
        match &*lock(&self.state) {
            State::Failed(why) => Some(format!("the cluster's providers do not run: {why}")),
            _ => None,
        }
    }

    fn webhooks(&self) -> Option<Webhooks> {
        match &*lock(&self.state) {
            State::Starting(webhooks) | State::Ready(webhooks) => Some(webhooks.clone()),
            State::Stopped | State::Failed(_) => None,
        }
    }

    /// Follows [`Self::want`] until `life` ends. When this returns, the processes are gone.
    pub(super) async fn run(
        &self,
        kubeconfig: String,
        logs: &Path,
        surroundings: &Surroundings,
        life: &CancellationToken,
    ) {
        let enter = |state| {
            *lock(&self.state) = state;
            surroundings.changes.send_replace(());
        };
        // The logs say why a program was restarted.
        let unheard: Report = Arc::new(drop);
        let mut wanted = self.wanted.subscribe();
        while life
            .run_until_cancelled(wanted.wait_for(Option::is_some))
            .await
            .is_some()
        {
            let Some(certificates) = wanted.borrow_and_update().clone() else {
                continue;
            };
            let launch = Launch {
                kubeconfig: kubeconfig.clone(),
                certificates,
            };
            let created = std::fs::create_dir_all(logs);
            let mut controllers = Controllers::spawn(logs, &surroundings.egress, &unheard);
            enter(State::Starting(controllers.webhooks()));
            let serving = async {
                created.map_err(|error| SupervisorError::Log(logs.to_owned(), error))?;
                controllers.launch(launch).await?;
                enter(State::Ready(controllers.webhooks()));
                Err::<(), _>(controllers.failure().await)
            };
            let failure = tokio::select! {
                outcome = serving => outcome.err(),
                _ = life.run_until_cancelled(wanted.changed()) => None,
            };
            controllers.stop().await;
            if let Some(failure) = failure {
                enter(State::Failed(failure.to_string()));
                life.run_until_cancelled(wanted.changed()).await;
            }
            enter(State::Stopped);
        }
    }
}

impl Services for Providers {
    fn address<'a>(&'a self, service: Service<'a>) -> BoxFuture<'a, io::Result<SocketAddr>> {
        Box::pin(async move {
            let address = async { self.webhooks()?.address(service.namespace).await }.await;
            let missing = format!("the Service {service} has no endpoints");
            address.ok_or_else(|| io::Error::new(io::ErrorKind::NotConnected, missing))
        })
    }

    /// No other pod runs a program, and a URL could lead beyond loopback.
    fn is_in_reach(&self, namespace: Option<&str>) -> bool {
        PROVIDERS
            .iter()
            .any(|provider| Some(provider.namespace) == namespace)
    }
}
