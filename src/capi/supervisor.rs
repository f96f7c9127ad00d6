//! Runs the embedded controllers as children, and restarts them when they crash.
//!
//! A child exits when its standard input closes, so none outlives this process, however it ends.

mod child;

use std::collections::BTreeMap;
use std::io;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;

use embedded::Program;
use serde::Serialize;
use tokio::sync::watch;
use tokio::task::JoinSet;

pub use child::{child_command, spawn_child};

use crate::{Egress, Report};

#[derive(Debug, thiserror::Error)]
pub enum SupervisorError {
    #[error(transparent)]
    Unpack(#[from] embedded::Error),
    #[error("cannot write {}", .0.display())]
    Log(PathBuf, #[source] io::Error),
    #[error("cannot run {}", .0.display())]
    Run(PathBuf, #[source] io::Error),
    #[error("the {name} controllers keep failing to start ({status}); see {}", log.display())]
    CrashLoop {
        name: &'static str,
        status: ExitStatus,
        log: PathBuf,
    },
    #[error("the controllers' supervisor failed")]
    Task(#[from] tokio::task::JoinError),
}

/// What the controllers need before they touch the API. It travels on their standard input.
#[derive(Clone, Serialize)]
pub struct Launch {
    pub kubeconfig: String,
    /// The webhooks serve the one that holds the name that a client asks for.
    pub certificates: Vec<ServingCertificate>,
}

/// In PEM.
#[derive(Clone, PartialEq, Eq, Serialize)]
pub struct ServingCertificate {
    pub certificate: String,
    pub key: String,
}

#[derive(Clone, Default)]
enum Order {
    #[default]
    Wait,
    Run(Launch),
    Stop,
}

/// What one running child has announced.
#[derive(Default)]
struct Announced {
    /// By provider name.
    webhooks: BTreeMap<String, SocketAddr>,
    ready: bool,
}

/// By program name. A child that is not running has no entry.
type Running = BTreeMap<&'static str, Announced>;

/// The supervised controllers. Dropping this kills them.
pub struct Controllers {
    order: watch::Sender<Order>,
    running: watch::Receiver<Running>,
    tasks: JoinSet<Result<(), SupervisorError>>,
}

impl Controllers {
    /// Starts the programs, which load while the caller prepares the API, and then wait for
    /// [`Self::launch`]. `warn` hears of each restart.
    pub fn spawn(log_dir: &Path, egress: &Egress, warn: &Report) -> Self {
        let order = watch::Sender::new(Order::Wait);
        let (announce, running) = watch::channel(Running::new());
        let mut tasks = JoinSet::new();
        for program in Program::ALL {
            let name = program.name();
            let supervised = child::Supervised {
                name,
                log: log_dir.join(format!("{name}.log")),
                egress: egress.clone(),
                order: order.subscribe(),
                announce: announce.clone(),
                warn: warn.clone(),
            };
            tasks.spawn(supervised.supervise(program));
        }
        Self {
            order,
            running,
            tasks,
        }
    }

    pub fn webhooks(&self) -> Webhooks {
        Webhooks(self.running.clone())
    }

    /// Lets the controllers at the API, and waits until their webhooks answer and their caches
    /// are filled.
    pub async fn launch(&mut self, launch: Launch) -> Result<(), SupervisorError> {
        self.order.send_replace(Order::Run(launch));
        let mut running = self.running.clone();
        let all_ready = |running: &Running| {
            running.values().filter(|child| child.ready).count() == Program::ALL.len()
        };
        tokio::select! {
            true = async { running.wait_for(all_ready).await.is_ok() } => Ok(()),
            failure = self.failure() => Err(failure),
        }
    }

    /// Resolves only if a program cannot be kept running.
    pub async fn failure(&mut self) -> SupervisorError {
        loop {
            match self.tasks.join_next().await {
                Some(Ok(Ok(()))) => {}
                Some(Ok(Err(error))) => return error,
                Some(Err(error)) => return error.into(),
                None => return std::future::pending().await,
            }
        }
    }

    /// When this returns, the processes are gone.
    pub async fn stop(mut self) {
        self.order.send_replace(Order::Stop);
        while self.tasks.join_next().await.is_some() {}
    }
}

/// Where the providers' webhooks listen. The ports change with each restart.
#[derive(Clone)]
pub struct Webhooks(watch::Receiver<Running>);

impl Webhooks {
    /// The address of the provider that owns `namespace`, waiting while it restarts. `None` if
    /// there is no such provider, or the controllers were stopped.
    pub async fn address(&self, namespace: &str) -> Option<SocketAddr> {
        let mut providers = embedded::PROVIDERS.iter();
        let provider = providers.find(|provider| provider.namespace == namespace)?;
        let find = |running: &Running| {
            let mut children = running.values();
            children.find_map(|child| child.webhooks.get(provider.name).copied())
        };
        let mut running = self.0.clone();
        let running = running.wait_for(|running| find(running).is_some()).await;
        find(&*running.ok()?)
    }
}
