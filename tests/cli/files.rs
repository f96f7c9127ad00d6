//! Manifests, credentials and the machine image.
