//! What only the simulator can be made to do. These tests never use a real cloud.

mod faults;
mod offer;
mod options;
mod servers;

use std::sync::Arc;

use rehearsal::cloud::{Cloud, IdleHosts, Options};

use crate::session::{Made, Session, simulated};

async fn start(options: Options) -> (Session, Cloud) {
    simulated(options, Arc::new(IdleHosts)).await
}

/// A port on a network of its own.
async fn lone_port(session: &Session) -> Made {
    let (network, _) = session.network("10.0.0.0/24").await;
    session.port(&network).await
}
