//! Users' files as they come: manifests, credentials, encodings, and the machine image.

mod glance;
mod image;
mod limits;
mod whole;
