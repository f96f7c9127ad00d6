//! Stored objects in the form that a client asked for.

pub(crate) mod table;

use http::StatusCode;
use serde_json::{Value, json};

use crate::api::Api;
use crate::builtins::Rules;
use crate::kind::Resource;
use crate::list::Page;
use crate::object;
use crate::record::Record;
use crate::request::query::{self, Query};
use crate::status::{Result, Status};
use crate::write::{Subresource, scale};

const META_V1: &str = "meta.k8s.io/v1";
const PARTIAL: &str = "PartialObjectMetadata";
const PARTIAL_LIST: &str = "PartialObjectMetadataList";

#[derive(Clone, Copy)]
pub(crate) enum Format {
    Whole,
    Metadata,
    Table(TableForm),
}

#[derive(Clone, Copy)]
pub(crate) struct TableForm {
    row_object: RowObject,
    /// Of a watch's tables, only the first has one.
    pub has_heading: bool,
}

/// What a table's row carries besides its cells.
#[derive(Clone, Copy)]
enum RowObject {
    Nothing,
    Metadata,
    Whole,
}

/// The JSON types in an Accept header, in order, each as its `as`, `g` and `v` parameters.
pub(crate) fn accepted_json(accept: &str) -> impl Iterator<Item = [&str; 3]> {
    accept.split(',').filter_map(|range| {
        let mut parts = range.split(';').map(str::trim);
        let is_json = matches!(
            parts.next()?,
            "" | "*/*" | "application/*" | "application/json"
        );
        let parameter = |name| parts.clone().find_map(|part| part.strip_prefix(name));
        is_json.then(|| ["as=", "g=", "v="].map(|name| parameter(name).unwrap_or_default()))
    })
}

impl Format {
    pub(crate) fn negotiate(accept: &str, query: &Query, is_list: bool) -> Result<Self> {
        let row_object = match query.text("includeObject") {
            "None" => RowObject::Nothing,
            "" | "Metadata" => RowObject::Metadata,
            "Object" => RowObject::Whole,
            other => {
                return Err(query::invalid(
                    "includeObject",
                    other,
                    "None, Metadata or Object",
                ));
            }
        };
        let format = accepted_json(accept).find_map(|parameters| match parameters {
            ["", ..] => Some(Self::Whole),
            [PARTIAL, "meta.k8s.io", "v1"] if !is_list => Some(Self::Metadata),
            [PARTIAL_LIST, "meta.k8s.io", "v1"] if is_list => Some(Self::Metadata),
            ["Table", "meta.k8s.io", "v1"] => Some(Self::Table(TableForm {
                row_object,
                has_heading: true,
            })),
            _ => None,
        });
        format.ok_or_else(|| {
            let message = "only the following media types are accepted: application/json";
            Status::new(StatusCode::NOT_ACCEPTABLE, "NotAcceptable", message)
        })
    }

    /// The apiVersion and kind of one object.
    pub(crate) fn type_of(self, resource: &Resource) -> (&str, &str) {
        match self {
            Self::Whole => (&resource.version.api_version, &resource.kind.names.kind),
            Self::Metadata => (META_V1, PARTIAL),
            Self::Table(_) => (META_V1, "Table"),
        }
    }
}

impl Api {
    pub(crate) async fn render_part(
        &self,
        resource: &Resource,
        part: Subresource,
        record: &Record,
        format: Format,
    ) -> Result<Vec<u8>> {
        if part == Subresource::Scale {
            let object = self.load(resource, record).await?;
            return to_json(&scale::view(&resource.version, &object)?);
        }
        let rendered = self.render_each(resource, std::slice::from_ref(record), format);
        Ok(rendered.await?.pop().unwrap_or_default())
    }

    pub(crate) async fn render_each(
        &self,
        resource: &Resource,
        records: &[Record],
        format: Format,
    ) -> Result<Vec<Vec<u8>>> {
        match format {
            Format::Metadata => records.iter().map(partial).collect(),
            Format::Whole if records.iter().all(|each| resource.matches_stored(each)) => {
                Ok(records.iter().map(Record::to_json).collect())
            }
            Format::Whole => {
                let objects = self.load_all(resource, records).await?;
                objects.iter().map(to_json).collect()
            }
            Format::Table(form) => {
                let as_table = |object: Value| {
                    let metadata =
                        json!({"resourceVersion": object["metadata"]["resourceVersion"]});
                    to_json(&table::build(
                        &resource.version,
                        vec![object],
                        metadata,
                        form,
                    ))
                };
                let objects = self.load_all(resource, records).await?;
                objects.into_iter().map(as_table).collect()
            }
        }
    }

    pub(crate) async fn render_list(
        &self,
        resource: &Resource,
        page: &Page,
        format: Format,
    ) -> Result<Vec<u8>> {
        let mut metadata = json!({"resourceVersion": page.revision.to_string()});
        if let Some(token) = &page.continuation {
            object::set(&mut metadata, "continue", token.as_str());
        }
        if let Some(count) = page.remaining {
            object::set(&mut metadata, "remainingItemCount", count);
        }
        if resource.kind.rules == Rules::Custom && matches!(format, Format::Whole) {
            object::set_if_absent(&mut metadata, "continue", "");
        }
        let kind = match format {
            Format::Whole => &resource.kind.names.list_kind,
            Format::Metadata => PARTIAL_LIST,
            Format::Table(form) => {
                let objects = self.load_all(resource, &page.records).await?;
                return to_json(&table::build(&resource.version, objects, metadata, form));
            }
        };
        let (api_version, kind) = (json!(format.type_of(resource).0), json!(kind));
        let opening = format!(
            r#"{{"apiVersion":{api_version},"kind":{kind},"metadata":{metadata},"items":["#
        );
        let items = self.render_each(resource, &page.records, format).await?;
        let items = items.join(&b',');
        Ok([opening.as_bytes(), &items, b"]}"].concat())
    }

    async fn load_all(&self, resource: &Resource, records: &[Record]) -> Result<Vec<Value>> {
        let Resource { kind, version } = resource;
        let objects: Result<Vec<Value>> = records.iter().map(|each| kind.revive(each)).collect();
        let mut objects = objects?;
        self.convert(kind, &mut objects, &version.api_version)
            .await?;
        Ok(objects)
    }
}

fn partial(record: &Record) -> Result<Vec<u8>> {
    let opening = format!(r#"{{"apiVersion":"{META_V1}","kind":"{PARTIAL}","metadata":"#);
    let mut json = opening.into_bytes();
    record.write_metadata(&mut json)?;
    json.push(b'}');
    Ok(json)
}

fn to_json(value: &Value) -> Result<Vec<u8>> {
    serde_json::to_vec(value).map_err(Status::internal)
}
