//! A simulated OpenStack: one project's view of six services, over HTTPS on loopback.
//!
//! Resources are JSON in one store (`state`), served by one mechanism (`collection`). What is
//! particular to a kind is in its `Rules`, in the module of its service.

mod calls;
mod cinder;
mod collection;
mod dispatch;
mod fields;
mod glance;
mod hosts;
mod inside;
mod keystone;
mod kind;
mod listener;
mod listing;
mod message;
mod neutron;
mod nova;
mod octavia;
mod offer;
mod options;
mod quota;
mod refusal;
mod report;
mod route;
mod service;
mod state;
mod tags;

use std::net::{Ipv4Addr, SocketAddr};
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard};
use std::{fmt, fs, io};

use apiserver::Pki;
use tokio::net::TcpListener;
use tokio::sync::{Notify, mpsc};
use tokio_util::sync::{CancellationToken, DropGuard};
use tokio_util::task::TaskTracker;

pub use self::calls::{Call, Fault};
pub use self::hosts::{Console, Hosts, IdleHosts, Instance, Route};
pub(crate) use self::inside::Inside;
pub use self::kind::Kind;
pub use self::offer::Offer;
pub use self::options::{CallFaults, Faults, Options, Pace, Quotas};
pub use self::report::{Resource, Usage};
pub use self::service::Service;
use self::state::{HostEvent, State};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the simulated cloud cannot listen on loopback: {0}")]
    Listen(#[from] io::Error),
    #[error("the simulated cloud cannot make its certificate: {0}")]
    Certificate(#[from] apiserver::Error),
    #[error("the simulated cloud cannot set up TLS: {0}")]
    Tls(String),
    #[error("the simulated cloud cannot offer what the cluster names: {0}")]
    Offer(String),
}

/// A running cloud. It stops when its last clone is dropped.
#[derive(Clone)]
pub struct Cloud {
    shared: Arc<Shared>,
    ca_pem: Arc<str>,
    _stop_on_drop: Arc<DropGuard>,
}

struct Shared {
    state: Mutex<State>,
    /// A write may have set a timer.
    changed: Notify,
    tasks: TaskTracker,
    stopping: CancellationToken,
}

impl Cloud {
    pub async fn start(options: Options, hosts: Arc<dyn Hosts>) -> Result<Self, Error> {
        let pki = Pki::generate()?;
        let tls = listener::acceptor(&pki.issue_server(&[Ipv4Addr::LOCALHOST.to_string()])?)?;
        let socket = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let (events, happened) = mpsc::unbounded_channel();
        let mut state = State::new(options, format!("https://{}", socket.local_addr()?), events);
        offer::seed(&mut state).map_err(|refusal| Error::Offer(refusal.message))?;

        let shared = Arc::new(Shared {
            state: Mutex::new(state),
            changed: Notify::new(),
            tasks: TaskTracker::new(),
            stopping: CancellationToken::new(),
        });
        shared.spawn(listener::accept(shared.clone(), socket, tls));
        shared.spawn(keep_time(shared.clone()));
        shared.spawn(tell_hosts(happened, hosts));
        Ok(Self {
            ca_pem: pki.ca_pem().into(),
            _stop_on_drop: Arc::new(shared.stopping.clone().drop_guard()),
            shared,
        })
    }

    pub async fn shutdown(&self) {
        self.shared.stopping.cancel();
        self.shared.tasks.close();
        self.shared.tasks.wait().await;
    }

    /// Keystone's URL. All services share its port.
    pub fn url(&self) -> String {
        self.shared.lock().endpoint(Service::Identity)
    }

    pub fn ca_pem(&self) -> &str {
        &self.ca_pem
    }

    /// The cloud `openstack`, with a password and no `cacert`. Its entry is last, and indented by
    /// four.
    pub fn clouds_yaml(&self) -> String {
        keystone::clouds_yaml_with_password(&self.shared.lock())
    }

    /// Writes [`Self::clouds_yaml`] with its `cacert`, which goes beside it.
    pub fn write_clouds_yaml(&self, path: &Path) -> io::Result<()> {
        let ca = std::path::absolute(path.with_file_name("simulated-ca.pem"))?;
        fs::write(&ca, self.ca_pem())?;
        let cacert = serde_json::Value::from(ca.to_string_lossy());
        fs::write(
            path,
            format!("{}    cacert: {cacert}\n", self.clouds_yaml()),
        )
    }

    /// As [`Self::clouds_yaml`], with an application credential.
    pub fn clouds_yaml_with_application_credential(&self) -> String {
        keystone::clouds_yaml_with_application_credential(&self.shared.lock())
    }

    /// Follows an address through floating IPs, load balancers and ports.
    pub fn route(&self, address: SocketAddr) -> Route {
        route::follow(&self.shared.lock(), address)
    }

    /// The fields of each resource of a kind, those on offer too.
    pub fn resources(&self, kind: Kind) -> Vec<serde_json::Value> {
        self.inside().all(kind)
    }

    pub fn accepts_token(&self, token: &str) -> bool {
        self.shared.lock().accounts.is_valid(token)
    }

    pub(crate) fn inside(&self) -> Inside {
        Inside(Arc::downgrade(&self.shared))
    }

    pub fn calls(&self) -> Vec<Call> {
        self.shared.lock().log.calls.clone()
    }

    /// Hears each later call, after its effect and before its reply.
    pub fn subscribe(&self) -> mpsc::UnboundedReceiver<Call> {
        self.shared.lock().log.subscribe()
    }

    /// Replaces the faults, and starts afresh from their seed.
    pub fn set_faults(&self, faults: Faults) {
        self.shared.lock().dice = calls::Dice::new(faults);
    }

    /// Replaces [`Options::closed`].
    pub fn set_closed(&self, services: &[Service]) {
        self.shared.lock().options.closed = services.to_vec();
    }

    /// Has the next write whose path ends with `path` suffer this fault.
    pub fn fail_next(&self, path: &str, fault: Fault) {
        self.shared.lock().dice.aimed = Some((path.to_owned(), fault));
    }

    /// Takes back what the cloud offers of a kind, as an operator who deletes its images does.
    pub fn withdraw(&self, kind: Kind, name: &str) {
        self.shared.lock().remove_having(kind, "name", name);
    }

    /// The console of the server with this ID, once it has booted.
    pub fn console(&self, server_id: &str) -> Option<Console> {
        self.shared.lock().consoles.get(server_id).cloned()
    }

    /// What exists beyond the offer.
    pub fn inventory(&self) -> Vec<Resource> {
        report::inventory(&self.shared.lock())
    }

    /// What the inventory takes of the project's quota.
    pub fn usage(&self) -> Usage {
        report::usage(&self.shared.lock())
    }
}

impl fmt::Debug for Cloud {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Cloud").field(&self.url()).finish()
    }
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, State> {
        crate::lock::lock(&self.state)
    }

    fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        let task = self.stopping.clone().run_until_cancelled_owned(task);
        self.tasks.spawn(task);
    }
}

/// Ends asynchronous states even while nobody calls.
async fn keep_time(shared: Arc<Shared>) {
    loop {
        let next = shared.lock().settle();
        let changed = shared.changed.notified();
        match next {
            Some(due) => _ = tokio::time::timeout_at(due.into(), changed).await,
            None => changed.await,
        }
    }
}

async fn tell_hosts(mut events: mpsc::UnboundedReceiver<HostEvent>, hosts: Arc<dyn Hosts>) {
    while let Some(event) = events.recv().await {
        match event {
            HostEvent::Boot(instance) => hosts.boot(instance),
            HostEvent::Halt { id, deleted } => hosts.halt(&id, deleted),
        }
    }
}
