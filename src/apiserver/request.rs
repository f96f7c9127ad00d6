//! From an HTTP request to the operation that it asks for.

pub(crate) mod body;
mod json;
mod mutation;
mod options;
pub(crate) mod query;
pub(crate) mod reply;
pub(crate) mod route;

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::response::Response;
use http::header::ACCEPT;
use http::{HeaderMap, HeaderName, Method, StatusCode};

use crate::api::Api;
use crate::status::{Result, Status};
use crate::view::Format;
use crate::write::{Subresource, Warnings};
use crate::{discovery, openapi, watch};
use query::Query;
use route::{Route, Target};

pub(crate) async fn handle(State(api): State<Arc<Api>>, request: Request) -> Response {
    let warnings = Warnings::default();
    let outcome = dispatch(api, request, &warnings).await;
    let mut response = outcome.unwrap_or_else(|status| reply::failure(&status));
    reply::add_warnings(&mut response, &warnings.take());
    response
}

async fn dispatch(api: Arc<Api>, request: Request, warnings: &Warnings) -> Result<Response> {
    let route = Route::parse(request.uri().path(), &api.registry)?;
    let query = Query::parse(request.uri().query().unwrap_or_default());
    let accept = header(request.headers(), ACCEPT);
    let is_get = request.method() == Method::GET;
    match route {
        Route::Objects(target) => {
            if let Some(deprecation) = &target.resource.version.deprecation {
                warnings.add(deprecation);
            }
            let is_collection = target.name.is_none();
            let is_watch = target.is_watch || (is_get && is_collection && query.flag("watch"));
            let is_list = is_collection && !is_watch && request.method() != Method::POST;
            let format = Format::negotiate(accept, &query, is_list)?;
            if is_watch && is_get {
                let events = watch::start(api, &target, &query, format).await?;
                Ok(reply::bytes(StatusCode::OK, reply::JSON, events))
            } else if is_watch || (is_get && target.part == Subresource::Finalize) {
                Err(target.refuse_method())
            } else if is_get {
                read(api, target, &query, format).await
            } else {
                mutation::handle(api, target, query, format, request, warnings.clone()).await
            }
        }
        _ if !is_get => Err(Status::method_not_allowed()),
        Route::Health => {
            api.store.revision().await?;
            Ok(reply::bytes(StatusCode::OK, "text/plain", "ok"))
        }
        Route::Discovery(page) => discovery::page(&api.registry, &page, accept),
        Route::OpenApi(page) => openapi::page(&api.registry, &page, accept),
    }
}

async fn read(api: Arc<Api>, target: Target, query: &Query, format: Format) -> Result<Response> {
    let resource = &target.resource;
    let json = match &target.name {
        None => {
            let page = api.list(&target, query).await?;
            api.render_list(resource, &page, format).await?
        }
        Some(name) => {
            api.check_reached(query).await?;
            let key = resource.kind.key(target.namespace.as_deref(), name);
            let record = api.record(&key).await?;
            let record = record.ok_or_else(|| Status::not_found(&resource.kind, name))?;
            api.render_part(resource, target.part, &record, format)
                .await?
        }
    };
    Ok(reply::bytes(StatusCode::OK, reply::JSON, json))
}

fn header(headers: &HeaderMap, name: HeaderName) -> &str {
    let value = headers.get(name).and_then(|value| value.to_str().ok());
    value.unwrap_or_default()
}
