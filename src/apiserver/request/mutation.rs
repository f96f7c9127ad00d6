//! POST, PUT, PATCH and DELETE.

use std::sync::Arc;

use axum::extract::Request;
use axum::response::Response;
use http::header::USER_AGENT;
use http::{Method, StatusCode};
use serde_json::json;

use super::body::Body;
use super::query::{self, Query};
use super::reply;
use super::route::Target;
use crate::api::Api;
use crate::builtins::Rules;
use crate::record::Record;
use crate::status::{Result, Status};
use crate::view::Format;
use crate::write::delete::Deleted;
use crate::write::{Origin, Subresource, UnknownFields, Update, Warnings, Write};

const MAX_MANAGER_LENGTH: usize = 128;

struct Mutation {
    write: Write,
    target: Target,
    query: Query,
    format: Format,
    body: Body,
}

pub(super) async fn handle(
    api: Arc<Api>,
    target: Target,
    query: Query,
    format: Format,
    request: Request,
    warnings: Warnings,
) -> Result<Response> {
    let (head, body) = request.into_parts();
    let body = Body::read(&head.headers, body).await?;
    let write = Write {
        api: api.clone(),
        resource: target.resource.clone(),
        namespace: target.namespace.clone(),
        name: target.name.clone().unwrap_or_default(),
        part: target.part,
        origin: Origin::Client,
        manager: manager(&query, super::header(&head.headers, USER_AGENT))?,
        dry_run: is_dry_run(query.all("dryRun"))?,
        unknown_fields: unknown_fields(&query)?,
        warnings,
    };
    let mutation = Mutation {
        write,
        target,
        query,
        format,
        body,
    };
    // Taken first, so that a shutdown either refuses this write or waits for it.
    let _pending = api.writes.token();
    if api.stopping.is_cancelled() {
        return Err(Status::unavailable());
    }
    let task = api.writes.spawn(mutation.perform(head.method));
    task.await.map_err(Status::internal)?
}

impl Mutation {
    async fn perform(self, method: Method) -> Result<Response> {
        let Target { resource, .. } = &self.target;
        let is_object = self.target.name.is_some();
        let is_one_collection = self.target.namespace.is_some() || !resource.kind.namespaced;
        match method {
            Method::POST if !is_object && is_one_collection => {
                let record = self.write.create(self.body.object(&self.target)?).await?;
                self.reply(StatusCode::CREATED, &record).await
            }
            Method::PUT if is_object => {
                let replacement = self.body.object(&self.target)?;
                self.update(Update::Replace(replacement)).await
            }
            Method::PATCH if is_object => {
                let patch = self.body.patch(&self.target, &self.query)?;
                self.update(patch).await
            }
            Method::DELETE if is_object && self.target.part == Subresource::None => {
                self.delete().await
            }
            Method::DELETE
                if !is_object && is_one_collection && resource.kind.rules != Rules::Namespace =>
            {
                self.delete().await
            }
            _ => Err(Status::method_not_allowed(
                "the server does not allow this method on the requested resource",
            )),
        }
    }

    async fn update(&self, update: Update) -> Result<Response> {
        let updated = self.write.update(&update).await?;
        let code = if updated.created {
            StatusCode::CREATED
        } else {
            StatusCode::OK
        };
        self.reply(code, &updated.record).await
    }

    async fn delete(mut self) -> Result<Response> {
        let options = self.body.delete_options(&self.query)?;
        self.write.dry_run |= is_dry_run(options.dry_run.iter().flatten().map(String::as_str))?;
        let (api, resource) = (&self.write.api, &self.target.resource);
        if self.target.name.is_none() {
            let page = api.list(&self.target, &self.query).await?;
            let listed = api.render_list(resource, &page, self.format).await?;
            self.write.delete_each(page.records, &options).await?;
            return Ok(reply::bytes(StatusCode::OK, reply::JSON, listed));
        }
        match self.write.delete(&options).await? {
            Deleted::Marked(record) => self.reply(StatusCode::OK, &record).await,
            Deleted::Gone(record) => Ok(reply::json(&json!({
                "apiVersion": "v1",
                "kind": "Status",
                "metadata": {},
                "status": "Success",
                "details": {
                    "name": self.write.name,
                    "group": resource.kind.group,
                    "kind": resource.kind.names.plural,
                    "uid": record.metadata()?.uid,
                },
            }))),
        }
    }

    async fn reply(&self, code: StatusCode, record: &Record) -> Result<Response> {
        let Write { api, resource, .. } = &self.write;
        let json = api.render_part(resource, self.write.part, record, self.format);
        Ok(reply::bytes(code, reply::JSON, json.await?))
    }
}

fn manager(query: &Query, user_agent: &str) -> Result<String> {
    match query.text("fieldManager") {
        "" => {
            let product = user_agent.split('/').next().filter(|name| !name.is_empty());
            let product = product.unwrap_or("unknown").chars();
            Ok(product.take(MAX_MANAGER_LENGTH).collect())
        }
        name if name.len() > MAX_MANAGER_LENGTH || name.contains(char::is_control) => {
            let expected = format!("at most {MAX_MANAGER_LENGTH} printable characters");
            Err(query::invalid("fieldManager", name, &expected))
        }
        name => Ok(name.to_owned()),
    }
}

fn is_dry_run<'a>(mut values: impl Iterator<Item = &'a str>) -> Result<bool> {
    values.try_fold(false, |_, value| match value {
        "All" => Ok(true),
        other => Err(query::invalid("dryRun", other, "All")),
    })
}

fn unknown_fields(query: &Query) -> Result<UnknownFields> {
    match query.text("fieldValidation") {
        "" | "Warn" => Ok(UnknownFields::Warn),
        "Ignore" => Ok(UnknownFields::Ignore),
        "Strict" => Ok(UnknownFields::Strict),
        other => Err(query::invalid(
            "fieldValidation",
            other,
            "Ignore, Warn or Strict",
        )),
    }
}
