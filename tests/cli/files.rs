//! Users' files as they come: manifests, credentials, encodings, and the machine image.

mod glance;
mod image;
