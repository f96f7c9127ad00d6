//! The store under our server.

use store::Store;

/// Each case gets its own.
pub(super) async fn empty() -> Store {
    Store::in_memory()
}
