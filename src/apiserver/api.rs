//! What all requests share.

use store::Store;
use tokio::sync::RwLock;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::record::Record;
use crate::registry::Registry;
use crate::status::Result;
use crate::webhook;

pub(crate) struct Api {
    pub store: Store,
    pub registry: Registry,
    pub webhooks: webhook::Client,
    /// Shared while an object is created, exclusive while a Namespace or CRD is marked as deleted,
    /// so that nothing lands in one that is being emptied. Never held across a webhook.
    pub containers: RwLock<()>,
    /// Writes run as tasks of their own, so that a client that hangs up cannot cut one short.
    pub writes: TaskTracker,
    pub stopping: CancellationToken,
}

impl Api {
    pub(crate) async fn record(&self, key: &str) -> Result<Option<Record>> {
        self.store.get(key).await?.map(Record::decode).transpose()
    }
}
