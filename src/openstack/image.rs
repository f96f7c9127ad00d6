//! Uploads a machine image into Glance.
