//! What the objects say of a cluster's progress and health.
