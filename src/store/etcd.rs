//! etcd as the medium.
//!
//! A lease makes this process the only writer, so reads and watches are served from memory as they
//! are for a file, with the store's own revisions. Neither etcd's compaction nor its other users
//! can disturb them.

mod connection;
mod format;
mod lease;

use std::sync::Arc;
use std::time::Duration;

use etcd_client::{Compare, CompareOp, KeyValue, Txn, TxnOp, TxnOpResponse, TxnResponse};
use tokio::runtime::{self, Runtime};

use crate::engine::{Engine, Limits, Snapshot};
use crate::medium::{Failure, Medium};
use crate::{Change, Error, Etcd, Revision, Store};
use connection::Connection;
use format::Keys;
use lease::Lease;

/// For the first answer, which a wrong address or certificate never gives.
const FIRST_PATIENCE: Duration = Duration::from_secs(5);
/// For an etcd that is slow. One that is away loses the lease sooner.
const PATIENCE: Duration = Duration::from_secs(60);

impl Store {
    /// Opens or creates the store at `location`, and holds it until it is closed. `holder` names
    /// this process to those that are refused meanwhile. If the last holder was killed, this waits
    /// for its lease to run out.
    pub async fn etcd(location: &Etcd, holder: &str) -> Result<Self, Error> {
        let (place, location, holder) = (location.to_string(), location.clone(), holder.to_owned());
        let opened = tokio::task::spawn_blocking(move || {
            let failure = Failure::default();
            let (session, snapshot) = Session::open(&location, &holder, failure.clone())?;
            Ok(Self::new(Engine::on(session, snapshot)?, failure))
        });
        let opened = opened.await;
        opened.map_err(|error| Error::io("open", place, error))?
    }

    /// What `location` holds now, in memory. It takes no lease, and its writes go nowhere.
    pub async fn copy_of_etcd(location: &Etcd) -> Result<Self, Error> {
        let (connection, keys) = reach(location).await?;
        let snapshot = load(&connection, &keys).await?;
        Ok(Self::holding(snapshot, Limits::default()))
    }
}

struct Session {
    connection: Arc<Connection>,
    keys: Keys,
    lease: Lease,
    revision: Revision,
    failure: Failure,
    /// Its own, so that the lease is renewed however busy the program is.
    runtime: Runtime,
}

impl Session {
    fn open(location: &Etcd, holder: &str, failure: Failure) -> Result<(Self, Snapshot), Error> {
        let runtime = runtime::Builder::new_multi_thread()
            .worker_threads(1)
            .thread_name("store-etcd")
            .enable_all()
            .build()
            .map_err(|error| Error::io("open", location, error))?;
        let (connection, keys) = runtime.block_on(reach(location))?;
        let lease = runtime.block_on(Lease::take(&connection, &keys.lock, holder))?;
        let connection = Arc::new(connection);
        let (keeper, loss) = (connection.clone(), failure.clone());
        runtime.spawn(async move { loss.set(lease.keep(&keeper).await) });

        let mut session = Self {
            connection,
            keys,
            lease,
            revision: 0,
            failure,
            runtime,
        };
        let loading = load(&session.connection, &session.keys);
        let snapshot = session.runtime.block_on(loading)?;
        session.revision = snapshot.revision;
        Ok((session, snapshot))
    }

    /// After a fault it is not known what etcd holds, so no later write is tried.
    fn advance(&mut self, to: Revision, operations: Vec<TxnOp>) -> Result<(), Error> {
        let outcome = self.runtime.block_on(async {
            tokio::select! {
                biased;
                error = self.failure.wait() => Err(error),
                outcome = self.transact(to, operations) => outcome,
            }
        });
        match &outcome {
            Ok(()) => self.revision = to,
            Err(Error::TooLarge { .. }) => {}
            Err(error) => self.failure.set(error.clone()),
        }
        outcome
    }

    /// The condition on the revision lets this be sent again when an answer is lost.
    async fn transact(&self, to: Revision, mut operations: Vec<TxnOp>) -> Result<(), Error> {
        let Self { keys, lease, .. } = self;
        let head = format::head(to);
        operations.push(TxnOp::put(&*keys.head, &*head, None));
        let is_ours = Compare::lease(&*keys.lock, CompareOp::Equal, lease.id);
        let transaction = Txn::new()
            .when([is_ours, keys.is_at(self.revision)])
            .and_then(operations)
            .or_else([&keys.lock, &keys.head].map(|key| TxnOp::get(&**key, None)));
        let answer = self.connection.transact("write to", PATIENCE, transaction);
        let answer = answer.await?;
        if answer.succeeded() {
            return Ok(());
        }
        let reason = match ranges(&answer).each_ref().map(|range| range.first()) {
            [lock, _] if lock.is_none_or(|lock| lock.lease() != lease.id) => lease::LOST,
            [_, Some(found)] if found.value() == head.as_bytes() => return Ok(()),
            _ => "something else has changed it",
        };
        Err(Error::io("write to", &self.connection.place, reason))
    }
}

impl Medium for Session {
    /// A third of what etcd accepts by default.
    fn batch_bytes(&self) -> usize {
        512 << 10
    }

    fn commit(&mut self, changes: &[Change], _: &dyn Fn() -> Snapshot) -> Result<(), Error> {
        match changes.last() {
            Some(last) => self.advance(last.revision, self.keys.save(changes)),
            None => Ok(()),
        }
    }

    fn wipe(&mut self, prefix: &str, kept: &Snapshot) -> Result<(), Error> {
        self.advance(kept.revision, vec![self.keys.remove_all(prefix)])
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.runtime.block_on(self.lease.release(&self.connection));
    }
}

/// Connects, and refuses a foreign or newer store before anything is written beside it.
async fn reach(location: &Etcd) -> Result<(Connection, Keys), Error> {
    let connection = Connection::new(location).await?;
    let keys = Keys::under(&location.prefix);
    let transaction = Txn::new().and_then([TxnOp::get(&*keys.head, None)]);
    let answer = connection.transact("reach", FIRST_PATIENCE, transaction);
    let mut answer = answer.await;
    // A client certificate that etcd rejects may show only as a broken connection.
    if let (Err(Error::Io { reason, .. }), Some(_)) = (&mut answer, &location.tls) {
        reason.push_str("; if it is up, check caFile, certFile and keyFile");
    }
    let [head] = ranges(&answer?);
    format::revision(head.first(), &connection.place)?;
    Ok((connection, keys))
}

async fn load(connection: &Connection, keys: &Keys) -> Result<Snapshot, Error> {
    let transaction = Txn::new().and_then([TxnOp::get(&*keys.head, None), keys.get_all()]);
    let [head, entries] = ranges(&connection.transact("read", PATIENCE, transaction).await?);
    keys.load(head.first(), entries, &connection.place)
}

/// What a transaction's first reads found.
fn ranges<const N: usize>(answer: &TxnResponse) -> [Vec<KeyValue>; N] {
    let mut responses = answer.op_responses().into_iter();
    std::array::from_fn(|_| match responses.next() {
        Some(TxnOpResponse::Get(mut range)) => range.take_kvs(),
        _ => Vec::new(),
    })
}
