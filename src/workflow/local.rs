//! The local control plane: our API server in this process, and the controllers as its children.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;

use apiserver::{BoxFuture, Pki, Server};
use capi::{ApiClient, Controllers, Egress, Launch, ServingCertificate, Webhooks, providers};
use store::Store;

use crate::directory::{Auth, Directory};
use crate::progress::Progress;
use crate::{Error, Step};

pub(crate) struct LocalPlane<'a> {
    directory: &'a Directory,
    server: Server,
    pki: Pki,
    kubeconfig: String,
    controllers: Option<Controllers>,
    pub(crate) api: ApiClient,
}

impl<'a> LocalPlane<'a> {
    /// Serves what the store holds. The controllers wait for [`Self::launch`].
    pub(crate) async fn open(
        directory: &'a Directory,
        store: &Store,
        controllers: Option<Controllers>,
        progress: &Progress,
    ) -> Result<Self, Error> {
        let pki = Pki::load_or_create(&directory.pki())?;
        let webhooks = controllers.as_ref().map(Controllers::webhooks);
        let server = Server::start(apiserver::Config {
            store: store.clone(),
            pki: pki.clone(),
            builtins: apiserver::standard_kinds(),
            services: Arc::new(WebhookServices(webhooks)),
        })
        .await?;
        let kubeconfig = server.kubeconfig()?;
        let report = progress.report(Step::Start);
        Ok(Self {
            api: ApiClient::new(&kubeconfig, &Egress::default(), report)?,
            directory,
            server,
            pki,
            kubeconfig,
            controllers,
        })
    }

    /// Installs the providers and lets their controllers run, if there are any. Then tells the
    /// user where the control plane is.
    pub(crate) async fn launch(&mut self, progress: &Progress) -> Result<(), Error> {
        if let Some(controllers) = &mut self.controllers {
            let components = providers::local(self.pki.ca_pem())?;
            let serving = self.pki.issue_server(&components.webhook_names)?;
            self.server.install(components.objects).await?;
            progress.waiting(Step::Start, "the controllers".into());
            let launch = Launch {
                kubeconfig: self.kubeconfig.clone(),
                certificates: vec![ServingCertificate {
                    certificate: serving.certificate_pem,
                    key: serving.key_pem,
                }],
            };
            let inventory = self.server.install(components.inventory);
            let (launched, listed) = tokio::join!(controllers.launch(launch), inventory);
            launched?;
            listed?;
        }
        self.directory
            .write(Auth::LocalKubeconfig, &self.kubeconfig)?;
        let path = self.directory.path(Auth::LocalKubeconfig);
        let ready = format!(
            "the local control plane is ready; its kubeconfig is {}",
            path.display()
        );
        progress.done(Step::Start, ready);
        Ok(())
    }

    /// Resolves only if the controllers cannot be kept running.
    pub(crate) async fn failure(&mut self) -> Error {
        match &mut self.controllers {
            Some(controllers) => controllers.failure().await.into(),
            None => std::future::pending().await,
        }
    }

    /// The objects can still be read afterwards.
    pub(crate) async fn stop_controllers(&mut self) {
        if let Some(controllers) = self.controllers.take() {
            controllers.stop().await;
        }
    }

    /// Stops the control plane in `slot`, if there is one.
    pub(crate) async fn stop(slot: &mut Option<Self>) -> Result<(), Error> {
        let Some(mut local) = slot.take() else {
            return Ok(());
        };
        let removed = local.directory.remove(Auth::LocalKubeconfig);
        local.stop_controllers().await;
        local.server.shutdown().await;
        removed
    }
}

/// Leads the providers' webhook Services to the children's listeners.
struct WebhookServices(Option<Webhooks>);

impl apiserver::Services for WebhookServices {
    fn address<'a>(
        &'a self,
        service: apiserver::Service<'a>,
    ) -> BoxFuture<'a, io::Result<SocketAddr>> {
        Box::pin(async move {
            let address = async { self.0.as_ref()?.address(service.namespace).await }.await;
            let missing = format!("no running controller serves the Service {service}");
            address.ok_or_else(|| io::Error::new(io::ErrorKind::NotConnected, missing))
        })
    }
}
