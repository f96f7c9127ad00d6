//! A server's first boot: it founds a cluster, joins one, or says why it cannot.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;

use super::Nodes;
use super::host::{Host, hostname};
use super::kubeadm::{self, Action, Discovery, Kubeadm};
use super::user_data::{self, UserData};
use crate::guest::{self, Authorities, Guest, secret_text};
use crate::lock::lock;
use crate::openshift;

/// kubeadm's default.
const DISCOVERY_TIMEOUT: Duration = Duration::from_secs(5 * 60);

#[derive(Debug, thiserror::Error)]
enum Error {
    #[error("it was made to fail")]
    Injected,
    #[error("it was stopped before kubeadm had finished")]
    Stopped,
    #[error("its user data cannot be read: {0}")]
    UserData(#[from] user_data::Error),
    #[error(transparent)]
    Kubeadm(#[from] kubeadm::Error),
    #[error("the CA of the cluster at {0} matches none of its hashes")]
    WrongCa(String),
    #[error("kubeadm gave up, because {0}")]
    GaveUp(Obstacle),
    #[error(transparent)]
    Guest(#[from] guest::Error),
    #[error(transparent)]
    OpenShift(#[from] openshift::Error),
}

/// What kubeadm retries.
#[derive(Debug, thiserror::Error)]
enum Obstacle {
    #[error("no API server answers at {0}")]
    NoAnswer(String),
    #[error("the cluster does not know its bootstrap token")]
    UnknownToken,
    #[error("its bootstrap token has expired")]
    ExpiredToken,
}

pub(super) async fn first_boot(nodes: Nodes, host: Arc<Host>) {
    host.say(format_args!("booting {}", hostname(&host.instance)));
    let outcome = host
        .power()
        .run_until_cancelled(provision(&nodes, &host))
        .await;
    let failure = outcome.unwrap_or(Err(Error::Stopped)).err();
    host.set_trouble(failure.map(|error| error.to_string()));
    nodes.surroundings.changes.send_replace(());
}

async fn provision(nodes: &Nodes, host: &Arc<Host>) -> Result<(), Error> {
    if host.instance.never_joins {
        return Err(Error::Injected);
    }
    if let Some(pointer) = openshift::Pointer::read(&host.instance.user_data) {
        return Ok(openshift::boot(nodes, host, &pointer).await?);
    }
    let data = UserData::read(&host.instance)?;
    let Kubeadm {
        action,
        registration,
    } = Kubeadm::read(&data, &hostname(&host.instance))?;
    let authorities = registration
        .api_port
        .map(|_| Authorities::read(&data))
        .transpose()?;
    let name = registration.name.clone();
    let guest = match action {
        Action::Init {
            cluster,
            has_kube_proxy,
        } => {
            host.say("kubeadm init");
            let authorities = Authorities::read(&data)?;
            let founding =
                Guest::found(&nodes.surroundings, &cluster, &authorities, has_kube_proxy);
            let guest = founding.await?;
            lock(&nodes.guests).push(guest.clone());
            host.say("the control plane has initialized successfully");
            guest
        }
        Action::Join(discovery) => {
            host.say(format_args!("kubeadm join {}", discovery.endpoint));
            discover(nodes, host, &discovery).await?
        }
    };
    guest
        .admit(host, registration, authorities.as_ref())
        .await?;
    host.say(format_args!("registered the Node {name}"));
    Ok(())
}

async fn discover(nodes: &Nodes, host: &Host, discovery: &Discovery) -> Result<Arc<Guest>, Error> {
    let deadline = tokio::time::Instant::now() + DISCOVERY_TIMEOUT;
    let mut changes = nodes.surroundings.changes.subscribe();
    loop {
        match find_by_token(nodes, discovery).await {
            Ok(guest) => {
                let hashes = discovery.ca_hashes.as_ref();
                return match hashes.is_none_or(|hashes| hashes.contains(&guest.ca_hash)) {
                    true => Ok(guest),
                    false => Err(Error::WrongCa(discovery.endpoint.clone())),
                };
            }
            Err(obstacle) => {
                host.set_trouble(Some(format!("{obstacle}, and kubeadm retries")));
                if tokio::time::timeout_at(deadline, changes.changed())
                    .await
                    .is_err()
                {
                    return Err(Error::GaveUp(obstacle));
                }
            }
        }
    }
}

async fn find_by_token(nodes: &Nodes, discovery: &Discovery) -> Result<Arc<Guest>, Obstacle> {
    let mut obstacle = Obstacle::NoAnswer(discovery.endpoint.clone());
    for guest in nodes.guests_at(&discovery.endpoint) {
        if !guest.api_servers().is_empty() {
            match check_token(&guest, &discovery.token).await {
                Ok(()) => return Ok(guest),
                Err(found) => obstacle = found,
            }
        }
    }
    Err(obstacle)
}

async fn check_token(guest: &Guest, token: &str) -> Result<(), Obstacle> {
    let (id, proof) = token.split_once('.').ok_or(Obstacle::UnknownToken)?;
    let path = format!("/api/v1/namespaces/kube-system/secrets/bootstrap-token-{id}");
    let secret = guest
        .api
        .get(&path)
        .await
        .map_err(|_| Obstacle::UnknownToken)?;
    if secret_text(&secret, "token-secret").as_deref() != Some(proof) {
        return Err(Obstacle::UnknownToken);
    }
    let is_ahead = |time: String| {
        time.parse()
            .is_ok_and(|time: Timestamp| time > Timestamp::now())
    };
    match secret_text(&secret, "expiration").is_none_or(is_ahead) {
        true => Ok(()),
        false => Err(Obstacle::ExpiredToken),
    }
}
