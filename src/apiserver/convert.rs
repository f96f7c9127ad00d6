//! Objects between the versions of their kind.

use http::StatusCode;
use serde_json::{Value, json};

use crate::api::Api;
use crate::kind::{Conversion, Kind, Resource};
use crate::object::{self, text};
use crate::record::Record;
use crate::status::{Result, Status};
use crate::webhook::Endpoint;

impl Resource {
    /// Whether the record can be served as it is.
    pub(crate) fn matches_stored(&self, record: &Record) -> bool {
        record.api_version == self.version.api_version
            && record.definition_generation == self.kind.definition_generation
    }
}

impl Kind {
    /// The object in its stored version, as the present schema has it.
    pub(crate) fn revive(&self, record: &Record) -> Result<Value> {
        let mut object = record.object()?;
        if record.definition_generation != self.definition_generation {
            self.conform(&mut object)?;
        }
        Ok(object)
    }

    fn conform(&self, object: &mut Value) -> Result<()> {
        if let Some(version) = self.version(text(object, "apiVersion")) {
            let schema = version.schema.get()?;
            schema.prune(object);
            schema.apply_defaults(object);
        }
        Ok(())
    }
}

impl Api {
    pub(crate) async fn load(&self, resource: &Resource, record: &Record) -> Result<Value> {
        let mut object = resource.kind.revive(record)?;
        let wanted = &resource.version.api_version;
        self.convert(&resource.kind, [&mut object], wanted).await?;
        Ok(object)
    }

    pub(crate) async fn convert_for_storage(&self, kind: &Kind, object: &mut Value) -> Result<()> {
        if text(object, "apiVersion") != kind.storage {
            self.convert(kind, [&mut *object], &kind.storage).await?;
            kind.conform(object)?;
        }
        Ok(())
    }

    /// Calls a conversion webhook at most once, however many objects there are.
    pub(crate) async fn convert<'a>(
        &self,
        kind: &Kind,
        objects: impl IntoIterator<Item = &'a mut Value>,
        api_version: &str,
    ) -> Result<()> {
        let mut objects = Vec::from_iter(objects);
        objects.retain(|object| text(object, "apiVersion") != api_version);
        if objects.is_empty() {
            return Ok(());
        }
        match &kind.conversion {
            Conversion::None => {}
            Conversion::Rename(fields) => {
                for object in &mut objects {
                    rename(object, fields, api_version == kind.storage);
                }
            }
            Conversion::Webhook(endpoint) => {
                let called = self.call_converter(endpoint, &mut objects, api_version);
                called.await.map_err(|why| {
                    let message = format!("conversion webhook for {kind} failed: {why}");
                    Status::new(StatusCode::INTERNAL_SERVER_ERROR, "", message)
                })?;
            }
        }
        for object in objects {
            object::set(object, "apiVersion", api_version);
            if let Some(version) = kind.version(api_version) {
                version.schema.get()?.prune(object);
            }
        }
        Ok(())
    }

    async fn call_converter(
        &self,
        endpoint: &Endpoint,
        objects: &mut [&mut Value],
        api_version: &str,
    ) -> Result<(), String> {
        let request = json!({"desiredAPIVersion": api_version, "objects": objects});
        let group = "apiextensions.k8s.io";
        let review = self
            .webhooks
            .review(endpoint, group, "ConversionReview", request);
        let mut response = review.await.map_err(|error| error.to_string())?;
        if text(&response, "result.status") != "Success" {
            return Err(text(&response, "result.message").to_owned());
        }
        let converted = match object::remove(&mut response, "convertedObjects") {
            Some(Value::Array(converted)) if converted.len() == objects.len() => converted,
            _ => return Err(format!("it did not return {} objects", objects.len())),
        };
        for (object, converted) in objects.iter_mut().zip(converted) {
            **object = accept(object, converted, api_version)?;
        }
        Ok(())
    }
}

/// A converter may change labels and annotations, and nothing else in the metadata.
fn accept(original: &Value, mut converted: Value, api_version: &str) -> Result<Value, String> {
    if text(&converted, "apiVersion") != api_version {
        return Err(format!("it did not convert to {api_version}"));
    }
    for path in [
        "kind",
        "metadata.name",
        "metadata.namespace",
        "metadata.uid",
    ] {
        if text(&converted, path) != text(original, path) {
            return Err(format!("it changed {path}"));
        }
    }
    let mut metadata = original["metadata"].clone();
    for name in ["labels", "annotations"] {
        let entries = &converted["metadata"][name];
        let is_text_map = entries.as_object();
        let is_text_map = is_text_map.is_some_and(|map| map.values().all(Value::is_string));
        if !entries.is_null() && !is_text_map {
            return Err(format!("it returned {name} that are not strings"));
        }
        object::copy(&mut metadata, name, &converted["metadata"]);
    }
    object::set(&mut converted, "metadata", metadata);
    object::drop_empty_members(&mut converted, "metadata");
    Ok(converted)
}

fn rename(object: &mut Value, fields: &[(&str, &str)], storing: bool) {
    for &(served, stored) in fields {
        let (from, to) = if storing {
            (served, stored)
        } else {
            (stored, served)
        };
        if let Some(value) = object::remove(object, from) {
            object::set(object, to, value);
        }
    }
    // The stored form has texts that are written even when they are empty.
    if let (false, Value::Object(members)) = (storing, object) {
        members.retain(|_, value| value != "");
    }
}
