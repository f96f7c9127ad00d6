//! Kubernetes' rules for objects, with no I/O. Objects are plain JSON values.

pub mod field;
pub mod jsonpath;
pub mod managed;
pub mod patch;
pub mod protobuf;
pub mod schema;
pub mod selector;
pub mod yaml;
