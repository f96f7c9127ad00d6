//! The ways to OpenShift's API: by its address, since the user's DNS records may come later, and by
//! its name, since the address may be one that only the nodes reach.

use std::sync::Arc;
use std::time::Duration;

use capi::{ApiClient, Egress, kubeconfig};
use config::openshift::OpenShift;
use futures::future::select_ok;
use tokio::time::sleep;

use super::Error as Failed;
use crate::Error;

const PORT: u16 = 6443;
const PAUSE: Duration = Duration::from_secs(1);

pub(crate) struct Ways(Vec<ApiClient>);

impl Ways {
    /// Without the config, there is only the kubeconfig's own.
    pub(crate) fn new(
        kubeconfig: &str,
        openshift: Option<&OpenShift>,
        egress: &Egress,
    ) -> Result<Self, Error> {
        let kubeconfigs = match openshift {
            None => vec![Some(kubeconfig.to_owned())],
            Some(openshift) => {
                let name = openshift.api_name();
                let hosts = [name.clone(), openshift.api().outermost()];
                Vec::from(
                    hosts.map(|host| kubeconfig::redirected(kubeconfig, &Self::url(&host), &name)),
                )
            }
        };
        let client =
            |kubeconfig: Option<String>| ApiClient::new(&kubeconfig?, egress, Arc::new(drop)).ok();
        let clients: Option<_> = kubeconfigs.into_iter().map(client).collect();
        Ok(Self(clients.ok_or(Failed::NoKubeconfig)?))
    }

    pub(crate) fn url(host: &str) -> String {
        format!("https://{host}:{PORT}")
    }

    /// The first that answers, or else why one did not.
    pub(crate) async fn try_all(&self) -> Result<ApiClient, String> {
        let probes = self.0.iter().map(|api| {
            Box::pin(async move {
                let answer = api.probe().await.map(|()| api.clone());
                answer.map_err(|trouble| format!("{}: {trouble}", api.url()))
            })
        });
        select_ok(probes).await.map(|(api, _)| api)
    }

    pub(crate) async fn until_open(&self) -> ApiClient {
        loop {
            match self.try_all().await {
                Ok(api) => return api,
                Err(_) => sleep(PAUSE).await,
            }
        }
    }

    pub(crate) fn describe(&self) -> String {
        Vec::from_iter(self.0.iter().map(ApiClient::url)).join(" or ")
    }
}
