//! `status`, `kubeconfig` and `gather`. They only read.
