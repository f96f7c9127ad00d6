//! The store under our server.

use store::{Etcd, Store};

/// Each case gets its own: in the etcd that `scripts/with-etcd` runs, or else in a file.
pub(super) async fn empty() -> Store {
    let Ok(url) = std::env::var("TEST_ETCD_URL") else {
        // The open file outlives its folder.
        let folder = tempfile::tempdir().unwrap();
        return Store::open(&folder.path().join("store")).unwrap();
    };
    let location = Etcd {
        endpoints: vec![url],
        prefix: format!("/differential/{}", uuid::Uuid::new_v4()),
        tls: None,
    };
    Store::etcd(&location, "a case").await.unwrap()
}
