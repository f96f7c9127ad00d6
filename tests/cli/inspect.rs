//! Progress, stalls, `status`, `kubeconfig` and `gather`.
