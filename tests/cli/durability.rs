//! Kills of the API server, and the etcd store.
