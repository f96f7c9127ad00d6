//! Puts a write before the admission webhooks that want it.

use std::sync::Arc;

use futures::future::join_all;
use machinery::patch;
use serde_json::{Value, json};

use super::client::CallError;
use super::configuration::{Hook, Phase};
use super::verdict::Verdict;
use crate::builtins::{NAMESPACES, Rules};
use crate::kind::Resource;
use crate::object;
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
        let mut called = Vec::new();
        for (hook, resource) in &hooks {
            if self.selects(hook, new.as_deref()).await? {
                changes += usize::from(self.mutate_with(hook, resource, new.as_deref_mut()).await?);
                called.push((hook, resource, changes));
            }
        }
        for (hook, resource, seen) in called {
            if hook.wants_reinvocation
                && seen < changes
                && self.selects(hook, new.as_deref()).await?
            {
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
        let mut shown = self.show(new.as_deref(), resource).await?;
        let operations = self.call(hook, resource, shown.clone()).await?;
        let unusable = |why: String| {
            Status::internal(format!(
                "webhook {:?} sent an unusable patch: {why}",
                hook.name
            ))
        };
        if object::is_empty(&operations) {
            return Ok(false);
        }
        let new = new.ok_or_else(|| unusable("a deletion has no object".to_owned()))?;
        patch::json(&mut shown, &operations).map_err(|error| unusable(error.to_string()))?;
        self.convert(&mut shown, &self.write.resource).await?;
        let changed = *new != shown;
        if self.write.part != Subresource::Scale {
            self.write
                .resource
                .version
                .schema
                .get()?
                .apply_defaults(&mut shown);
        }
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

    /// Succeeds if the hook allows the write or its failure may be ignored, with its patch or null.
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
        let read = |response| Verdict::read(hook, &response);
        let verdict = match review.await.and_then(read) {
            Ok(verdict) => verdict,
            Err(CallError::Stopping) => return Err(Status::unavailable()),
            Err(_) if hook.ignores_failures => return Ok(Value::Null),
            Err(error) => {
                let message = format!("failed calling webhook {:?}: {error}", hook.name);
                return Err(Status::internal(message));
            }
        };
        for warning in &verdict.warnings {
            self.write.warnings.add(warning);
        }
        verdict.outcome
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
        if let Value::Object(fields) = &mut options {
            fields.retain(|_, value| !value.is_null());
        }
        object::set(&mut options, "apiVersion", "meta.k8s.io/v1");
        object::set(&mut options, "kind", options_kind);
        if write.dry_run {
            object::set(&mut options, "dryRun", ["All"]);
        }
        let groups = ["system:masters", "system:authenticated"];
        let namespace = match write.resource.kind.rules {
            Rules::Namespace => Some(&write.name),
            _ => write.namespace.as_ref(),
        };
        let mut request = json!({
            "operation": operation,
            "kind": kind_of(shown),
            "resource": resource_of(shown),
            "subResource": write.part.name(),
            "requestKind": kind_of(&write.resource),
            "requestResource": resource_of(&write.resource),
            "requestSubResource": write.part.name(),
            "namespace": namespace,
            "name": write.name,
            "userInfo": {"username": crate::ADMINISTRATOR, "groups": groups},
            "dryRun": write.dry_run,
            "options": options,
        });
        if let Value::Object(fields) = &mut request {
            fields.retain(|_, value| !object::is_empty(value));
        }
        request
    }
}
