//! POST, PUT, PATCH and DELETE.

use std::mem::take;
use std::sync::Arc;

use axum::extract::Request;
use axum::response::Response;
use http::header::USER_AGENT;
use http::{Method, StatusCode};
use serde_json::json;

use super::body::Body;
use super::query::Query;
use super::route::Target;
use super::{options, reply};
use crate::api::Api;
use crate::builtins::Rules;
use crate::object;
use crate::record::Record;
use crate::status::{Result, Status};
use crate::view::Format;
use crate::write::delete::Deleted;
use crate::write::{Origin, Subresource, Update, Warnings, Write};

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
    options::check(&head.method, &query, body.is_apply())?;
    let write = Write {
        api: api.clone(),
        resource: target.resource.clone(),
        namespace: target.namespace.clone(),
        name: target.name.clone().unwrap_or_default(),
        part: target.part,
        origin: Origin::Client,
        manager: options::manager(&query, super::header(&head.headers, USER_AGENT)),
        dry_run: query.all("dryRun").next().is_some(),
        unknown_fields: options::unknown_fields(&query),
        options: options::as_sent(&query),
        repeated_keys: Vec::new(),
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
    async fn perform(mut self, method: Method) -> Result<Response> {
        let Target { resource, .. } = &self.target;
        let is_object = self.target.name.is_some();
        let is_one_collection = self.target.namespace.is_some() || !resource.kind.namespaced;
        match method {
            Method::POST if !is_object && is_one_collection => {
                let new = self.body.object(&self.target)?;
                self.write.repeated_keys = take(&mut self.body.repeated);
                let record = self.write.create(new).await?;
                self.reply(StatusCode::CREATED, &record).await
            }
            Method::PUT if is_object => {
                let replacement = self.body.object(&self.target)?;
                self.update(Update::Replace(replacement)).await
            }
            Method::PATCH if is_object && self.target.part != Subresource::Finalize => {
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
            _ => Err(self.target.refuse_method()),
        }
    }

    async fn update(mut self, update: Update) -> Result<Response> {
        self.write.repeated_keys = take(&mut self.body.repeated);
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
        self.write.dry_run |= options.dry_run.iter().flatten().next().is_some();
        let (api, resource) = (&self.write.api, &self.target.resource);
        if self.target.name.is_none() {
            let page = api.list(&self.target, &self.query).await?;
            let listed = api.render_list(resource, &page, self.format).await?;
            self.write.delete_each(page.records, &options).await?;
            return Ok(reply::bytes(StatusCode::OK, reply::JSON, listed));
        }
        match self.write.delete(&options).await? {
            Deleted::Marked(record) if options.orphan_dependents == Some(false) => {
                self.reply(StatusCode::ACCEPTED, &record).await
            }
            Deleted::Marked(record) => self.reply(StatusCode::OK, &record).await,
            Deleted::Gone(record) => {
                let mut status = json!({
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
                });
                object::drop_empty_members(&mut status, "details");
                Ok(reply::json(&status))
            }
        }
    }

    async fn reply(&self, code: StatusCode, record: &Record) -> Result<Response> {
        let Write { api, resource, .. } = &self.write;
        let json = api.render_part(resource, self.write.part, record, self.format);
        Ok(reply::bytes(code, reply::JSON, json.await?))
    }
}
