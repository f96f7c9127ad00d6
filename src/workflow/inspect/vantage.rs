//! Finds an installation's record, and whichever side holds its objects.

use std::io;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use apiserver::{BoxFuture, Pki, Server};
use capi::{ApiClient, ClusterRef, Egress};
use config::{Plan, Request};
use openstack::{Cloud, Credentials};
use serde::Serialize;
use store::Store;
use tokio::time::timeout;

use super::Error;
use super::kubeconfig::ADMIN_KUBECONFIG;
use crate::access::{Access, NoAccess};
use crate::directory::Directory;
use crate::openshift::Ways;
use crate::progress::Progress;
use crate::record::{Binding, Record, Stage};
use crate::watch::{Examiner, Redactor};

const PATIENCE: Duration = Duration::from_secs(20);

/// What to look at.
pub struct Target {
    pub request: Request,
    /// In place of `auth/kubeconfig`.
    pub kubeconfig: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Side {
    Local,
    Cluster,
}

pub(super) struct Vantage {
    pub(super) record: Record,
    pub(super) cluster: ClusterRef,
    /// The side that holds the objects, if it answers.
    pub(super) management: Option<(Side, ApiClient)>,
    /// OpenShift's own API, if it answers.
    pub(super) openshift: Option<ApiClient>,
    /// The admin's, if there is one.
    pub(super) kubeconfig: Option<String>,
    pub(super) cloud: Option<Cloud>,
    /// It knows the secrets in DIR.
    pub(super) redactor: Redactor,
    /// What could not be seen, and why.
    pub(super) gaps: Vec<String>,
    pub(super) logs: PathBuf,
    egress: Egress,
    /// Serves a copy of DIR's store.
    _server: Option<Server>,
}

/// Gives up on what takes too long. A failure is put into words, with its causes.
pub(super) async fn attempt<T, E: std::error::Error>(
    answer: impl Future<Output = Result<T, E>>,
) -> Result<T, String> {
    let answer = timeout(PATIENCE, answer).await;
    let answer = answer.map_err(|_| "no answer came in time".to_owned())?;
    answer.map_err(|error| {
        let causes = std::iter::successors(error.source(), |&cause| cause.source());
        causes.fold(error.to_string(), |text, cause| format!("{text}: {cause}"))
    })
}

impl Vantage {
    pub(super) async fn take(target: &Target) -> Result<Self, Error> {
        let dir = &target.request.dir;
        let egress = crate::egress::of_directory(dir, &Progress::new(Arc::new(drop))).await?;
        let store = match Directory::has_store(dir)? {
            true => Some(Directory::peek_store(dir).await?),
            false => None,
        };
        let recorded = match &store {
            Some(store) => Record::load(store).await?,
            None => None,
        };
        let kept = Some(dir.join(ADMIN_KUBECONFIG)).filter(|path| path.exists());
        let kubeconfig = target.kubeconfig.as_ref().or(kept.as_ref());
        let kubeconfig = kubeconfig.map(|path| capi::kubeconfig::read(path));
        let kubeconfig = kubeconfig.transpose().map_err(crate::Error::from)?;

        let (mut gaps, mut server) = (Vec::new(), None);
        let (record, management) = match (recorded, store) {
            (Some(record), Some(store)) if record.stage < Stage::HandedOver => {
                let api = serve(store, &mut server).await?;
                (record, Some((Side::Local, api)))
            }
            (Some(record), _) if record.openshift.is_some() => (record, None),
            (recorded, _) => {
                let reached = reach(kubeconfig.as_deref(), recorded.as_ref(), &egress).await;
                match (reached, recorded) {
                    (Ok(Some(access)), recorded) => (
                        recorded.unwrap_or(access.record),
                        Some((Side::Cluster, access.api)),
                    ),
                    (Ok(None), None) => return Err(Error::NoInstallation(dir.clone())),
                    (Ok(None), Some(record)) => {
                        gaps.push(format!("there is no {ADMIN_KUBECONFIG}; pass --kubeconfig"));
                        (record, None)
                    }
                    (Err(Error::Silent { url, trouble }), Some(record)) => {
                        gaps.push(format!(
                            "the cluster's API at {url} does not answer: {trouble}"
                        ));
                        (record, None)
                    }
                    (
                        Err(Error::Workflow(crate::Error::NoAccess(NoAccess::NoRecord(_)))),
                        Some(record),
                    ) => {
                        gaps.push("the cluster has no record of capo-boot's yet".to_owned());
                        (record, None)
                    }
                    (Err(error), _) => return Err(error),
                }
            }
        };

        let plan = Plan::load(&target.request).ok();
        let mut openshift = None;
        if let (Some(_), Some(kubeconfig)) = (&record.openshift, &kubeconfig) {
            let described = plan.as_ref().and_then(|plan| plan.openshift.as_ref());
            let unseen = |trouble| gaps.push(format!("OpenShift's API does not answer: {trouble}"));
            openshift = Ways::new(kubeconfig, described, &egress)?
                .try_all()
                .await
                .map_err(unseen)
                .ok();
        }
        let (redactor, credentials) = read_directory(plan, &target.request);
        let cloud = match credentials {
            Ok(credentials) => attempt(connect(&credentials, &record.binding)).await,
            Err(error) => Err(error.to_string()),
        };
        let unseen = |trouble| gaps.push(format!("the cloud was not asked: {trouble}"));
        Ok(Self {
            cluster: record.cluster(),
            cloud: cloud.map_err(unseen).ok(),
            logs: dir.join(".capo-boot/logs"),
            _server: server,
            record,
            management,
            openshift,
            kubeconfig,
            redactor,
            gaps,
            egress,
        })
    }

    pub(super) fn examiner(&self) -> Option<Examiner<'_>> {
        let (_, management) = self.management.as_ref()?;
        Some(Examiner {
            management: management.clone(),
            cluster: &self.cluster,
            cloud: self.cloud.as_ref(),
            id: &self.record.id,
            egress: &self.egress,
            logs: &self.logs,
        })
    }
}

/// `None` without a kubeconfig.
async fn reach(
    kubeconfig: Option<&str>,
    recorded: Option<&Record>,
    egress: &Egress,
) -> Result<Option<Access>, Error> {
    let Some(kubeconfig) = kubeconfig else {
        return Ok(None);
    };
    let api = ApiClient::new(kubeconfig, egress, Arc::new(drop)).map_err(crate::Error::from)?;
    let silent = |trouble| Error::Silent {
        url: api.url().to_owned(),
        trouble,
    };
    api.probe().await.map_err(silent)?;
    let access = Access::open(kubeconfig.to_owned(), recorded, egress, Arc::new(drop));
    let access = timeout(PATIENCE, access).await;
    Ok(Some(
        access.map_err(|elapsed| silent(elapsed.to_string()))??,
    ))
}

async fn serve(copy: Store, server: &mut Option<Server>) -> Result<ApiClient, crate::Error> {
    let started = Server::start(apiserver::Config {
        store: copy,
        pki: Pki::generate()?,
        builtins: apiserver::standard_kinds(),
        services: Arc::new(NoWebhooks),
    });
    let kubeconfig = server.insert(started.await?).kubeconfig()?;
    Ok(ApiClient::new(
        &kubeconfig,
        &Egress::default(),
        Arc::new(drop),
    )?)
}

/// Broken files are a usual reason to look, and must not keep the cloud from being asked.
fn read_directory(
    plan: Option<Plan>,
    request: &Request,
) -> (Redactor, Result<Credentials, config::Error>) {
    if let Some(plan) = plan {
        return (Redactor::of_plan(&plan), Ok(plan.credentials));
    }
    let credentials = config::premises::credentials_without_a_plan(request);
    let mut redactor = Redactor::default();
    if let Ok(credentials) = &credentials {
        redactor.learn_credentials(credentials);
    }
    (redactor, credentials)
}

async fn connect(credentials: &Credentials, binding: &Binding) -> Result<Cloud, crate::Error> {
    let cloud = Cloud::connect(credentials).await?;
    binding.require(&Binding::new(&cloud, &binding.namespace, &binding.name))?;
    Ok(cloud)
}

/// Reading an object at its stored version calls none.
struct NoWebhooks;

impl apiserver::Services for NoWebhooks {
    fn address(&self, _: apiserver::Service<'_>) -> BoxFuture<'_, io::Result<SocketAddr>> {
        Box::pin(async { Err(io::ErrorKind::NotConnected.into()) })
    }
}
