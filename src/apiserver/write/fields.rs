//! Who owns which field of the object that a write makes.

use http::StatusCode;
use machinery::managed::{self, ApplyError, Conflict, Scope, Versions, Writer};
use machinery::schema::Schema;
use serde_json::{Value, json};

use super::{Origin, Subresource, Write};
use crate::builtins::Rules;
use crate::object;
use crate::status::{Result, Status};

impl Write {
    pub(super) async fn track_fields(&self, old: Option<&Value>, new: &mut Value) -> Result<()> {
        if self.origin != Origin::Installer {
            let time = object::now();
            managed::track_update(self, old, new, &self.writer(&time)).await;
        }
        Ok(())
    }

    pub(super) async fn apply_fields(
        &self,
        old: Option<&Value>,
        config: &Value,
        force: bool,
    ) -> Result<Value> {
        let time = object::now();
        let merged = managed::apply(self, old, config, &self.writer(&time), force).await;
        merged.map_err(|error| match &error {
            ApplyError::Conflicts(conflicts) => {
                let causes: Vec<Value> = conflicts.iter().map(cause).collect();
                Status::new(StatusCode::CONFLICT, "Conflict", &error)
                    .with_details(json!({"causes": causes}))
            }
            ApplyError::Invalid(_) => Status::bad_request(error),
            ApplyError::Mistyped(_) | ApplyError::Conversion(_) => {
                Status::new(StatusCode::INTERNAL_SERVER_ERROR, "", error)
            }
        })
    }

    fn writer<'a>(&'a self, time: &'a str) -> Writer<'a> {
        Writer {
            manager: &self.manager,
            api_version: &self.resource.version.api_version,
            subresource: Some(self.part.name()).filter(|name| !name.is_empty()),
            time,
            owns: match self.part {
                Subresource::Status if self.kind().rules == Rules::Custom => Scope::AllButSpec,
                Subresource::Status => Scope::OnlyStatus,
                _ if self.resource.version.has_status => Scope::AllButStatus,
                _ => Scope::Everything,
            },
        }
    }
}

impl Versions for Write {
    fn schema(&self, api_version: &str) -> Option<&Schema> {
        self.kind().version(api_version)?.schema.get().ok()
    }

    async fn convert(&self, mut object: Value, api_version: &str) -> Result<Value, String> {
        let converted = self
            .api
            .convert(self.kind(), [&mut object], api_version)
            .await;
        converted.map(|()| object).map_err(|status| status.message)
    }
}

fn cause(conflict: &Conflict) -> Value {
    json!({
        "reason": "FieldManagerConflict",
        "message": conflict.message(),
        "field": conflict.path,
    })
}
