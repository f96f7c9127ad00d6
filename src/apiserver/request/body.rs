//! A request's body, in the encodings that clients use.

use bytes::Bytes;
use http::HeaderMap;
use http::header::CONTENT_TYPE;
use http_body_util::{BodyExt, LengthLimitError, Limited};
use machinery::protobuf::{self, Envelope};
use machinery::yaml;
use serde_json::Value;

use super::query::Query;
use super::reply::JSON;
use super::route::Target;
use super::{json, options};
use crate::MAX_BODY_BYTES;
use crate::builtins::Rules;
use crate::status::{Result, Status};
use crate::write::delete::DeleteOptions;
use crate::write::{Subresource, Update, scale};

const YAML: &str = "application/yaml";
const JSON_PATCH: &str = "application/json-patch+json";
const MERGE_PATCH: &str = "application/merge-patch+json";
const STRATEGIC_PATCH: &str = "application/strategic-merge-patch+json";
const APPLY_PATCH: &str = "application/apply-patch+yaml";

pub(crate) struct Body {
    media_type: String,
    bytes: Bytes,
    /// The paths of the keys that the body repeats, once it has been parsed.
    pub repeated: Vec<String>,
}

/// A CRD's schema has no merge keys, so its objects take no strategic patch.
pub(crate) fn patch_types(rules: Rules) -> &'static [&'static str] {
    match rules {
        Rules::Custom => &[JSON_PATCH, MERGE_PATCH, APPLY_PATCH],
        _ => &[JSON_PATCH, MERGE_PATCH, APPLY_PATCH, STRATEGIC_PATCH],
    }
}

impl Body {
    pub(super) async fn read(headers: &HeaderMap, body: axum::body::Body) -> Result<Self> {
        let content_type = super::header(headers, CONTENT_TYPE);
        let media_type = content_type.split(';').next().unwrap_or_default();
        match Limited::new(body, MAX_BODY_BYTES).collect().await {
            Ok(body) => Ok(Self {
                media_type: media_type.trim().to_ascii_lowercase(),
                bytes: body.to_bytes(),
                repeated: Vec::new(),
            }),
            Err(error) if error.is::<LengthLimitError>() => Err(Status::over_size_limit()),
            Err(error) => Err(Status::bad_request(error)),
        }
    }

    pub(super) fn is_apply(&self) -> bool {
        self.media_type == APPLY_PATCH
    }

    pub(super) fn object(&mut self, target: &Target) -> Result<Value> {
        if self.media_type != protobuf::MEDIA_TYPE {
            return self.text();
        }
        let schema = match target.part {
            Subresource::Scale => scale::SCHEMA.get()?,
            _ => target.resource.version.schema.get()?,
        };
        let mut fields = schema.properties.values();
        if !fields.any(|field| field.protobuf.is_some()) {
            return Err(unsupported(&[JSON, YAML]));
        }
        let envelope = Envelope::parse(&self.bytes).map_err(Status::bad_request)?;
        envelope.decode(schema).map_err(Status::bad_request)
    }

    pub(super) fn patch(&mut self, target: &Target, query: &Query) -> Result<Update> {
        let accepted = patch_types(target.resource.kind.rules);
        Ok(match self.media_type.as_str() {
            other if !accepted.contains(&other) => return Err(unsupported(accepted)),
            APPLY_PATCH => Update::Apply {
                config: self.yaml()?,
                force: query.flag("force"),
            },
            JSON_PATCH => Update::JsonPatch(self.json()?),
            STRATEGIC_PATCH => Update::StrategicPatch(self.json()?),
            _ => Update::MergePatch(self.json()?),
        })
    }

    /// From the body, or else from the URL.
    pub(super) fn delete_options(&mut self, query: &Query) -> Result<DeleteOptions> {
        let options = if self.bytes.is_empty() {
            serde_json::json!({
                "propagationPolicy": query.all("propagationPolicy").next(),
                "orphanDependents": query.boolean("orphanDependents"),
                "gracePeriodSeconds": query.positive("gracePeriodSeconds")?,
            })
        } else if self.media_type == protobuf::MEDIA_TYPE {
            let envelope = Envelope::parse(&self.bytes).map_err(Status::bad_request)?;
            let options = envelope.decode_delete_options();
            options.map_err(Status::bad_request)?
        } else {
            self.text()?
        };
        options::for_deletion(options)
    }

    fn text(&mut self) -> Result<Value> {
        match self.media_type.as_str() {
            "" | JSON => self.json(),
            YAML => self.yaml(),
            _ => Err(unsupported(&[JSON, YAML, protobuf::MEDIA_TYPE])),
        }
    }

    fn json(&mut self) -> Result<Value> {
        let (value, repeated) = json::parse(&self.bytes)
            .map_err(|error| Status::bad_request(format!("the body is not JSON: {error}")))?;
        self.repeated = repeated;
        Ok(value)
    }

    /// Nearly all that is sent as YAML is JSON, which has a much faster parser.
    fn yaml(&mut self) -> Result<Value> {
        self.json().or_else(|_| {
            let text = str::from_utf8(&self.bytes).map_err(Status::bad_request)?;
            yaml::from_str(text).map_err(Status::bad_request)
        })
    }
}

fn unsupported(accepted: &[&str]) -> Status {
    Status::unsupported_media_type(&accepted.join(", "))
}
