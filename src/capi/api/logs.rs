//! Reads a pod's log.
