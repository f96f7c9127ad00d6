//! OpenStack credentials and a thin client.
