//! Puts a write before the admission webhooks that want it.

use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use futures::future::join_all;
use http::StatusCode;
use machinery::patch;
use serde_json::{Value, json};

use super::client::CallError;
use super::configuration::{Hook, Phase};
use crate::builtins::{NAMESPACES, Rules};
use crate::kind::Resource;
use crate::object::{self, text};
use crate::status::{Result, Status};
use crate::write::{Origin, Subresource, Write};

/// A write as webhooks see it. With no old object it is a create, and with no new one a delete.
pub(crate) struct Admission<'a> {
    pub write: &'a Write,
    pub old: Option<&'a Value>,
    /// What `options` holds besides its kind and `dryRun`.
    pub options: Value,
}

impl Admission<'_> {
    /// Calls the mutating webhooks one after the other, and returns whether one changed the object.
    pub(crate) async fn mutate(&self, mut new: Option<&mut Value>) -> Result<bool> {
        let hooks = self.hooks(Phase::Mutating, new.is_some());
        let mut changes = 0;
        let mut changes_seen = Vec::new();
        for (hook, resource) in &hooks {
            changes += usize::from(self.mutate_with(hook, resource, new.as_deref_mut()).await?);
            changes_seen.push(changes);
        }
        for ((hook, resource), seen) in hooks.iter().zip(changes_seen) {
            if hook.wants_reinvocation && seen < changes {
                changes += usize::from(self.mutate_with(hook, resource, new.as_deref_mut()).await?);
            }
        }
        Ok(changes > 0)
    }

    /// Calls the validating webhooks all at once.
    pub(crate) async fn validate(&self, new: Option<&Value>) -> Result<()> {
        let hooks = self.hooks(Phase::Validating, new.is_some());
        let calls = hooks.iter().map(|(hook, resource)| async move {
            if self.selects(hook, new).await? {
                let shown = self.show(new, resource).await?;
                self.call(hook, resource, shown).await?;
            }
            Ok(())
        });
        join_all(calls).await.into_iter().collect()
    }

    fn hooks(&self, phase: Phase, has_new: bool) -> Vec<(Arc<Hook>, Resource)> {
        let write = self.write;
        // A broken webhook must not be able to prevent its own removal.
        let exempt = matches!(write.resource.kind.rules, Rules::Webhooks(_));
        if exempt || write.origin == Origin::Installer {
            return Vec::new();
        }
        let (operation, _) = self.operation(has_new);
        let wanted = |hook: Arc<Hook>| {
            let resource = hook.wanted_version(operation, &write.resource, write.part.name())?;
            Some((hook, resource))
        };
        let mut hooks = write.api.registry.hooks(phase);
        hooks.retain(|hook| write.api.webhooks.reaches(&hook.endpoint));
        hooks.into_iter().filter_map(wanted).collect()
    }

    /// The operation, and the kind of its options.
    fn operation(&self, has_new: bool) -> (&'static str, &'static str) {
        match (self.old, has_new) {
            (None, _) => ("CREATE", "CreateOptions"),
            (Some(_), true) => ("UPDATE", "UpdateOptions"),
            (Some(_), false) => ("DELETE", "DeleteOptions"),
        }
    }

    async fn selects(&self, hook: &Hook, new: Option<&Value>) -> Result<bool> {
        fn label<'a>(object: &'a Value, key: &str) -> Option<&'a str> {
            object["metadata"]["labels"][key].as_str()
        }
        let mut objects = new.into_iter().chain(self.old);
        if !objects.any(|object| hook.object_selector.matches(|key| label(object, key))) {
            return Ok(false);
        }
        let selector = &hook.namespace_selector;
        let api = &self.write.api;
        if self.write.resource.kind.rules == Rules::Namespace {
            let itself = new.or(self.old).unwrap_or(&Value::Null);
            return Ok(selector.matches(|key| label(itself, key)));
        }
        let namespace = self.write.namespace.as_deref();
        let Some(namespace) = namespace.filter(|_| !selector.is_empty()) else {
            return Ok(true);
        };
        let namespaces = api.registry.kind(NAMESPACES);
        let namespaces = namespaces.ok_or_else(|| Status::internal("no Namespace kind"))?;
        let record = api.record(&namespaces.key(None, namespace)).await?;
        let record = record.ok_or_else(|| Status::not_found(&namespaces, namespace))?;
        let labels = record.metadata()?.labels;
        Ok(selector.matches(|key| labels.get(key).map(String::as_str)))
    }

    /// Returns whether the hook changed the object.
    async fn mutate_with(
        &self,
        hook: &Hook,
        resource: &Resource,
        new: Option<&mut Value>,
    ) -> Result<bool> {
        if !self.selects(hook, new.as_deref()).await? {
            return Ok(false);
        }
        let mut shown = self.show(new.as_deref(), resource).await?;
        let response = self.call(hook, resource, shown.clone()).await?;
        let unusable = |why: String| {
            Status::internal(format!(
                "webhook {:?} sent an unusable patch: {why}",
                hook.name
            ))
        };
        let operations = read_patch(&response).map_err(unusable)?;
        if object::is_empty(&operations) {
            return Ok(false);
        }
        let new = new.ok_or_else(|| unusable("a deletion has no object".to_owned()))?;
        patch::json(&mut shown, &operations).map_err(|error| unusable(error.to_string()))?;
        self.convert(&mut shown, &self.write.resource).await?;
        let changed = *new != shown;
        *new = shown;
        Ok(changed)
    }

    /// A copy in the version that a hook wants.
    async fn show(&self, object: Option<&Value>, resource: &Resource) -> Result<Value> {
        let Some(mut object) = object.cloned() else {
            return Ok(Value::Null);
        };
        self.convert(&mut object, resource).await?;
        Ok(object)
    }

    async fn convert(&self, object: &mut Value, to: &Resource) -> Result<()> {
        if self.write.part == Subresource::Scale {
            return Ok(());
        }
        let api = &self.write.api;
        api.convert(&to.kind, [object], &to.version.api_version)
            .await
    }

    /// The response of a hook that allows the write, or null after a failure that may be ignored.
    async fn call(&self, hook: &Hook, resource: &Resource, new: Value) -> Result<Value> {
        let mut request = self.describe(resource, !new.is_null());
        object::set(&mut request, "object", new);
        object::set(
            &mut request,
            "oldObject",
            self.show(self.old, resource).await?,
        );
        let client = &self.write.api.webhooks;
        let review = client.review(
            &hook.endpoint,
            "admission.k8s.io",
            "AdmissionReview",
            request,
        );
        let response = match review.await {
            Ok(response) => response,
            Err(CallError::Stopping) => return Err(Status::unavailable()),
            Err(_) if hook.ignores_failures => return Ok(Value::Null),
            Err(error) => {
                let message = format!("failed calling webhook {:?}: {error}", hook.name);
                return Err(Status::internal(message));
            }
        };
        for warning in object::items(&response, "warnings") {
            self.write
                .warnings
                .add(warning.as_str().unwrap_or_default());
        }
        if response["allowed"] == true {
            Ok(response)
        } else {
            Err(denial(hook, &response["status"]))
        }
    }

    fn describe(&self, shown: &Resource, has_new: bool) -> Value {
        let write = self.write;
        let kind_of = |resource: &Resource| match write.part {
            Subresource::Scale => json!({"group": "autoscaling", "version": "v1", "kind": "Scale"}),
            _ => resource.group_version_kind(),
        };
        let resource_of = |Resource { kind, version }: &Resource| {
            let plural = &kind.names.plural;
            json!({"group": kind.group, "version": version.name, "resource": plural})
        };
        let (operation, options_kind) = self.operation(has_new);
        let mut options = self.options.clone();
        object::set(&mut options, "apiVersion", "meta.k8s.io/v1");
        object::set(&mut options, "kind", options_kind);
        if write.dry_run {
            object::set(&mut options, "dryRun", ["All"]);
        }
        let groups = ["system:masters", "system:authenticated"];
        json!({
            "operation": operation,
            "kind": kind_of(shown),
            "resource": resource_of(shown),
            "subResource": write.part.name(),
            "requestKind": kind_of(&write.resource),
            "requestResource": resource_of(&write.resource),
            "requestSubResource": write.part.name(),
            "namespace": write.namespace.as_deref().unwrap_or_default(),
            "name": write.name,
            "userInfo": {"username": crate::ADMINISTRATOR, "groups": groups},
            "dryRun": write.dry_run,
            "options": options,
        })
    }
}

fn read_patch(response: &Value) -> Result<Value, String> {
    let patch = BASE64_STANDARD.decode(text(response, "patch"));
    match patch.map_err(|error| error.to_string())?.as_slice() {
        [] => Ok(Value::Null),
        patch => serde_json::from_slice(patch).map_err(|error| error.to_string()),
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
