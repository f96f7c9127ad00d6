//! `check` and `init`.
