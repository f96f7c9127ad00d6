//! The store under our server.

use store::{Etcd, Store};
use tempfile::TempDir;

thread_local! {
    /// Removed when the test's thread ends.
    static FOLDER: TempDir = TempDir::new().unwrap();
}

/// Each case gets its own: in the etcd that `scripts/with-etcd` runs, or else in a file.
pub(super) async fn empty() -> Store {
    let name = uuid::Uuid::new_v4().to_string();
    let Ok(url) = std::env::var("TEST_ETCD_URL") else {
        let file = FOLDER.with(|folder| folder.path().join(name));
        return Store::open(&file).unwrap();
    };
    let location = Etcd {
        endpoints: vec![url],
        prefix: format!("/differential/{name}"),
        tls: None,
    };
    Store::etcd(&location, "a case").await.unwrap()
}
