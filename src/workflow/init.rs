//! `init`: a starting `cluster.yaml` from what the cloud offers.
