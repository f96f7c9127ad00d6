//! Reads a cluster's directory into a plan, with no network.
