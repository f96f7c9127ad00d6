//! Objects of any kind, by name.

use std::fmt;

use kube::api::{DeleteParams, DynamicObject, Patch, PatchParams};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{ApiClient, ApiError, FIELD_MANAGER, applied_at};
use crate::object::text;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ObjectRef {
    pub api_version: String,
    pub kind: String,
    /// A cluster-scoped kind ignores it.
    pub namespace: String,
    pub name: String,
}

impl ObjectRef {
    pub fn of(object: &Value) -> Self {
        let field = |pointer| text(object, pointer).unwrap_or_default().to_owned();
        Self {
            api_version: field("/apiVersion"),
            kind: field("/kind"),
            namespace: text(object, "/metadata/namespace")
                .unwrap_or("default")
                .to_owned(),
            name: field("/metadata/name"),
        }
    }

    /// One object has the same name in every version of its kind.
    pub fn is(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }

    fn identity(&self) -> [&str; 4] {
        let (group, _version) = self.api_version.split_once('/').unwrap_or_default();
        [group, &self.kind, &self.namespace, &self.name]
    }
}

impl fmt::Display for ObjectRef {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} {}", self.kind, self.name)
    }
}

impl ApiClient {
    pub async fn fetch(&self, named: &ObjectRef) -> Result<Option<Value>, ApiError> {
        Ok(self.find(named).await?.map(|object| json!(object)))
    }

    /// The object, only if [`Self::apply`] has written to it and it is not being deleted.
    pub async fn fetch_applied(&self, named: &ObjectRef) -> Result<Option<Value>, ApiError> {
        let applied = self
            .find(named)
            .await?
            .filter(|it| applied_at(it).is_some() && it.metadata.deletion_timestamp.is_none());
        Ok(applied.map(|object| json!(object)))
    }

    /// Deletes the object, unless it is gone or someone else has made another of its name. Says
    /// whether it did.
    pub async fn remove_applied(&self, named: &ObjectRef) -> Result<bool, ApiError> {
        let Some(object) = self.fetch_applied(named).await? else {
            return Ok(false);
        };
        let params = DeleteParams::background().preconditions(kube::api::Preconditions {
            uid: text(&object, "/metadata/uid").map(Into::into),
            resource_version: None,
        });
        let api = self.locate(named).await?;
        let what = named.to_string();
        match self
            .retrying(&what, || api.delete(&named.name, &params))
            .await
        {
            Err(error) if error.is_not_found() || error.is_conflict() => Ok(false),
            deleted => deleted.map(|_| true),
        }
    }

    /// What [`Self::apply`] would make of the object.
    pub(crate) async fn outcome_of(&self, object: &Value) -> Result<Value, ApiError> {
        let named = ObjectRef::of(object);
        let api = self.locate(&named).await?;
        let params = PatchParams::apply(FIELD_MANAGER).force().dry_run();
        let patch = Patch::Apply(super::nulls::left_out(object));
        let params = params.validation_strict();
        let what = named.to_string();
        let outcome = self.retrying(&what, || api.patch(&named.name, &params, &patch));
        Ok(json!(outcome.await?))
    }

    async fn find(&self, named: &ObjectRef) -> Result<Option<DynamicObject>, ApiError> {
        let api = match self.locate(named).await {
            Err(ApiError::UnknownKind { .. }) => return Ok(None),
            located => located?,
        };
        self.retrying(&named.to_string(), || api.get_opt(&named.name))
            .await
    }

    pub(super) async fn locate(
        &self,
        named: &ObjectRef,
    ) -> Result<kube::Api<DynamicObject>, ApiError> {
        if [&named.api_version, &named.kind, &named.name].contains(&&String::new()) {
            return Err(ApiError::Anonymous);
        }
        let (resource, namespaced) = self.discover(&named.api_version, &named.kind).await?;
        Ok(self.api(&resource, namespaced.then_some(&named.namespace)))
    }
}
