//! The `cluster.yaml` that `init` writes.
