use std::fmt;
use std::sync::OnceLock;

use bytes::Bytes;
use machinery::schema::Schema;
use serde_json::Value;

use crate::status::{Result, Status};

/// Most versions of most kinds are never written, so a schema stays text until it is needed.
pub(crate) struct LazySchema {
    json: Bytes,
    is_built_in: bool,
    compiled: OnceLock<Result<Schema>>,
}

impl LazySchema {
    pub(crate) const fn new(json: Bytes) -> Self {
        Self {
            json,
            is_built_in: true,
            compiled: OnceLock::new(),
        }
    }

    pub(super) fn custom(json: Bytes) -> Self {
        Self {
            is_built_in: false,
            ..Self::new(json)
        }
    }

    pub(crate) fn source(&self) -> Result<Value> {
        serde_json::from_slice(&self.json).map_err(unusable)
    }

    pub(crate) fn get(&self) -> Result<&Schema> {
        let compile = || {
            let schema = Schema::for_resource(&self.source()?).map_err(unusable)?;
            Ok(if self.is_built_in {
                schema.built_in()
            } else {
                schema
            })
        };
        let compiled = self.compiled.get_or_init(compile);
        compiled.as_ref().map_err(Status::clone)
    }
}

fn unusable(error: impl fmt::Display) -> Status {
    Status::internal(format!("the kind's schema is unusable: {error}"))
}
