//! `up` on a running cluster.
