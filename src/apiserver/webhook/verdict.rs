//! What an admission webhook has answered.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use http::StatusCode;
use serde_json::Value;

use super::client::CallError;
use super::configuration::{Hook, Phase};
use crate::object::{items, text};
use crate::status::{Result, Status};

pub(super) struct Verdict {
    pub warnings: Vec<String>,
    /// The operations of a JSON patch, or null. Or else the refusal.
    pub outcome: Result<Value>,
}

impl Verdict {
    /// An answer that breaks the protocol counts as a failed call.
    pub(super) fn read(hook: &Hook, response: &Value) -> Result<Self, CallError> {
        let patch = BASE64_STANDARD.decode(text(response, "patch"));
        let patch = patch.map_err(|_| CallError::Invalid("the patch is not base64"))?;
        let may_patch = hook.phase == Phase::Mutating;
        if hook.endpoint.review_version == "v1" {
            match (patch.is_empty(), response["patchType"].as_str()) {
                (true, None) => {}
                (false, Some("JSONPatch")) if may_patch => {}
                _ if may_patch => {
                    return Err(CallError::Invalid(
                        "a patch and the type JSONPatch go together",
                    ));
                }
                _ => return Err(CallError::Invalid("a validating webhook may not patch")),
            }
        }
        let outcome = if response["allowed"] != true {
            Err(denial(hook, &response["status"]))
        } else if may_patch && !patch.is_empty() {
            let operations = serde_json::from_slice::<Option<Vec<Value>>>(&patch);
            Ok(operations
                .map_err(|_| CallError::Invalid("the patch is not a JSON list"))?
                .into())
        } else {
            Ok(Value::Null)
        };
        let warnings = items(response, "warnings").iter().filter_map(Value::as_str);
        let warnings = warnings
            .filter(|text| !text.is_empty())
            .map(str::to_owned)
            .collect();
        Ok(Self { warnings, outcome })
    }
}

fn denial(hook: &Hook, status: &Value) -> Status {
    let code = status["code"].as_u64().filter(|code| *code >= 400);
    let code = code.and_then(|code| StatusCode::from_u16(code.try_into().ok()?).ok());
    let reason = text(status, "reason");
    let explanation = match (text(status, "message"), reason) {
        ("", "") => " without explanation".to_owned(),
        ("", why) | (why, _) => format!(": {why}"),
    };
    let name = &hook.name;
    let message = format!("admission webhook {name:?} denied the request{explanation}");
    Status::new(code.unwrap_or(StatusCode::BAD_REQUEST), reason, message)
        .with_details(status["details"].clone())
}
