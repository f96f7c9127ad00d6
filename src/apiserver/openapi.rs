//! OpenAPI documents, built on request. kubectl reads them to validate, patch and explain.

use axum::response::Response;
use http::StatusCode;
use machinery::schema;
use serde_json::{Map, Value, json};

use crate::kind::Resource;
use crate::object;
use crate::registry::Registry;
use crate::request::{body, reply};
use crate::status::Result;

const KIND_EXTENSION: &str = "x-kubernetes-group-version-kind";
const V2_MEDIA_TYPE: &str = "application/com.github.proto-openapi.spec.v2.v1.0+protobuf";
/// Field 1, `swagger`, is "2.0".
const EMPTY_V2_PROTOBUF: &[u8] = b"\x0a\x032.0";

pub(crate) enum Page {
    /// Describes nothing. For a file of kind List, kubectl insists on fetching it, and then leaves
    /// the kinds that it lacks to the server's validation.
    V2,
    Index,
    /// Of an apiVersion.
    Document(String),
}

pub(crate) fn page(registry: &Registry, page: &Page, accept: &str) -> Result<Response> {
    Ok(match page {
        Page::V2 if accept.contains("protobuf") => {
            reply::bytes(StatusCode::OK, V2_MEDIA_TYPE, EMPTY_V2_PROTOBUF)
        }
        Page::V2 => reply::json(&json!({"swagger": "2.0", "info": info(), "paths": {}})),
        Page::Index => {
            let entry = |resource: &Resource| {
                let path = root_path(resource);
                let link = json!({"serverRelativeURL": format!("/openapi/v3/{path}")});
                (path, link)
            };
            let paths = Map::from_iter(registry.served().iter().map(entry));
            reply::json(&json!({"paths": paths}))
        }
        Page::Document(api_version) => reply::json(&document(&registry.served_in(api_version)?)?),
    })
}

fn info() -> Value {
    json!({"title": "capo-boot", "version": env!("CARGO_PKG_VERSION")})
}

fn root_path(Resource { kind, version }: &Resource) -> String {
    let root = if kind.group.is_empty() { "api" } else { "apis" };
    format!("{root}/{}", version.api_version)
}

fn document(resources: &[Resource]) -> Result<Value> {
    let (mut paths, mut schemas) = (Map::new(), Map::new());
    for resource in resources {
        let Resource { kind, version } = resource;
        let domain = kind.group.rsplit_terminator('.');
        let name = Vec::from_iter(domain.chain([&*version.name, &kind.names.kind])).join(".");
        paths.extend(paths_of(resource, &name));
        schemas.insert(name, schema_of(resource)?);
    }
    let mut document = json!({"openapi": "3.0.0", "info": info(), "paths": paths});
    object::set(&mut document, "components.schemas", schemas);
    Ok(document)
}

fn schema_of(resource: &Resource) -> Result<Value> {
    let mut schema = resource.version.schema.source()?;
    for path in ["properties.apiVersion", "properties.kind"] {
        object::set_if_absent(&mut schema, path, json!({"type": "string"}));
    }
    let metadata = schema::object_meta().clone();
    object::set(&mut schema, "properties.metadata", metadata);
    object::set(&mut schema, KIND_EXTENSION, [resource.group_version_kind()]);
    Ok(schema)
}

fn paths_of(resource: &Resource, schema_name: &str) -> [(String, Value); 2] {
    let parameter = |name: &str, place: &str| {
        json!({
            "name": name,
            "in": place,
            "required": place == "path",
            "schema": {"type": "string"},
        })
    };
    let reference = json!({"schema": {"$ref": format!("#/components/schemas/{schema_name}")}});
    let operation = |action: &str| {
        json!({
            "x-kubernetes-action": action,
            KIND_EXTENSION: resource.group_version_kind(),
            "responses": {"default": {"description": "The result, or a Status."}},
        })
    };
    let write = |action: &str, media_types: &[&str]| {
        let mut operation = operation(action);
        let parameters = ["dryRun", "fieldManager", "fieldValidation"];
        let parameters = parameters.map(|name| parameter(name, "query"));
        object::set(&mut operation, "parameters", parameters);
        let content = media_types.iter();
        let content = content.map(|&media_type| (media_type.to_owned(), reference.clone()));
        object::set(
            &mut operation,
            "requestBody.content",
            Map::from_iter(content),
        );
        operation
    };

    let kind = &resource.kind;
    let (scope, mut parameters) = if kind.namespaced {
        (
            "/namespaces/{namespace}",
            vec![parameter("namespace", "path")],
        )
    } else {
        ("", Vec::new())
    };
    let path = format!("/{}{scope}/{}", root_path(resource), kind.names.plural);
    let collection = json!({
        "parameters": parameters,
        "get": operation("list"),
        "post": write("post", &[reply::JSON]),
    });
    parameters.push(parameter("name", "path"));
    let object = json!({
        "parameters": parameters,
        "get": operation("get"),
        "put": write("put", &[reply::JSON]),
        "patch": write("patch", body::patch_types(kind.rules)),
        "delete": operation("delete"),
    });
    [(format!("{path}/{{name}}"), object), (path, collection)]
}
