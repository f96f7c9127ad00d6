//! The lease that keeps two processes apart.

use std::time::Duration;

use etcd_client::{Compare, CompareOp, PutOptions, Txn, TxnOp};
use tokio::time::{Instant, sleep};

use super::connection::Connection;
use super::{FIRST_PATIENCE, PATIENCE, ranges};
use crate::Error;

/// The longest wait after a kill, and so also the bound on an outage that a run survives.
const SECONDS: i64 = 10;
const RENEWAL: Duration = Duration::from_secs(1);
/// The holder gives up this early, so that its controllers stop before another's can start.
const MARGIN: Duration = Duration::from_secs(1);
const POLL: Duration = Duration::from_millis(200);

pub(super) const LOST: &str = "the lease was lost, so another run may have taken over";

#[derive(Clone, Copy)]
pub(super) struct Lease {
    pub(super) id: i64,
    /// Taken before the request, so that etcd's own count starts no earlier.
    renewed: Instant,
}

impl Lease {
    pub(super) async fn take(
        connection: &Connection,
        key: &str,
        holder: &str,
    ) -> Result<Self, Error> {
        loop {
            let lease = Self::grant(connection).await?;
            let ours = PutOptions::new().with_lease(lease.id);
            let transaction = Txn::new()
                .when([Compare::version(key, CompareOp::Equal, 0)])
                .and_then([TxnOp::put(key, holder, Some(ours))])
                .or_else([TxnOp::get(key, None)]);
            let answer = connection.transact("lock", FIRST_PATIENCE, transaction);
            let [found] = ranges(&answer.await?);
            // Our own is found there if the first answer was lost.
            let Some(other) = found.first().filter(|found| found.lease() != lease.id) else {
                return Ok(lease);
            };
            lease.release(connection).await;
            if other.lease() == 0 || !runs_out(connection, other.lease()).await? {
                return Err(Error::Held {
                    place: connection.place.clone(),
                    holder: String::from_utf8_lossy(other.value()).into_owned(),
                });
            }
        }
    }

    async fn grant(connection: &Connection) -> Result<Self, Error> {
        let deadline = Instant::now() + FIRST_PATIENCE;
        let granted = connection.call("lock", deadline, |mut client| async move {
            let renewed = Instant::now();
            let id = client.lease_grant(SECONDS, None).await?.id();
            Ok(Self { id, renewed })
        });
        granted.await
    }

    /// Renews the lease until that fails.
    pub(super) async fn keep(self, connection: &Connection) -> Error {
        const ACTION: &str = "renew the lease on";
        let Self { id, mut renewed } = self;
        loop {
            sleep(RENEWAL).await;
            let deadline = renewed + seconds(SECONDS) - MARGIN;
            let renewal = connection.call(ACTION, deadline, |mut client| async move {
                let asked = Instant::now();
                match client.lease_keep_alive(id).await {
                    Err(etcd_client::Error::LeaseKeepAliveError(_)) => Ok(None),
                    other => other.map(|_| Some(asked)),
                }
            });
            match renewal.await {
                Ok(Some(asked)) => renewed = asked,
                Ok(None) => return Error::io(ACTION, &connection.place, LOST),
                Err(error) => return error,
            }
        }
    }

    /// If this fails, the lease runs out by itself.
    pub(super) async fn release(self, connection: &Connection) {
        let deadline = Instant::now() + Duration::from_secs(2);
        let revoked = connection.call("unlock", deadline, |mut client| async move {
            client.lease_revoke(self.id).await
        });
        let _ = revoked.await;
    }
}

/// Waits until another's lease has run out, or is seen to be renewed.
async fn runs_out(connection: &Connection, id: i64) -> Result<bool, Error> {
    let mut latest_end = None;
    loop {
        sleep(POLL).await;
        let asked = Instant::now();
        let answer = connection.call("lock", asked + PATIENCE, |mut client| async move {
            client.lease_time_to_live(id, None).await
        });
        let left = answer.await?.ttl();
        if left < 0 {
            return Ok(true);
        }
        // etcd rounds the seconds down.
        let latest_end = *latest_end.get_or_insert(Instant::now() + seconds(left + 1));
        if left > 0 && asked + seconds(left) > latest_end {
            return Ok(false);
        }
    }
}

fn seconds(count: i64) -> Duration {
    Duration::from_secs(count.unsigned_abs())
}
