//! A client for objects of any kind, which rides out an API server's passing failures.

mod batch;
mod connection;
mod exec;
mod logs;
mod nulls;
mod reference;
mod retry;
mod watch;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use k8s_openapi::api::core::v1::{ConfigMap, Secret};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use kube::api::{
    ApiResource, DeleteParams, DynamicObject, ListParams, Patch, PatchParams, PostParams, TypeMeta,
};
use kube::core::Status;
use serde_json::{Value, json};
use tokio::sync::Mutex;

pub use reference::ObjectRef;
pub(crate) use watch::{Scope, Snapshot};

use crate::object::Known;
use crate::{Egress, Report};

const FIELD_MANAGER: &str = "capo-boot";

#[derive(Debug, thiserror::Error)]
pub enum ApiError {
    // The parser's own message could quote the key.
    #[error("the kubeconfig cannot be read")]
    Kubeconfig,
    #[error("the kubeconfig cannot be used")]
    Client(#[source] Box<kube::Error>),
    #[error("an object has no apiVersion, kind or name")]
    Anonymous,
    #[error("the API server does not know the kind {kind} of {api_version}")]
    UnknownKind { api_version: String, kind: String },
    #[error("{what} was refused: {}", status.message)]
    Refused { what: String, status: Box<Status> },
    #[error("the request for {what} failed")]
    Request {
        what: String,
        #[source]
        source: Box<kube::Error>,
    },
}

impl ApiError {
    fn status(&self) -> Option<&Status> {
        match self {
            Self::Refused { status, .. } => Some(status),
            _ => None,
        }
    }

    pub(crate) fn is_conflict(&self) -> bool {
        self.status().is_some_and(|status| status.code == 409)
    }

    pub(crate) fn is_not_found(&self) -> bool {
        self.status().is_some_and(|status| status.code == 404)
    }
}

/// By apiVersion and kind: the resource, and whether it is namespaced.
type Discovered = HashMap<(String, String), (ApiResource, bool)>;

/// Each call retries for as long as the server is unreachable or overloaded, and reports that.
/// The caller sets the deadline.
#[derive(Clone)]
pub struct ApiClient {
    client: kube::Client,
    url: String,
    discovered: Arc<Mutex<Discovered>>,
    report: Report,
    /// How long a request's first attempt may take.
    patience: Duration,
}

impl ApiClient {
    /// Makes no request yet.
    pub fn new(kubeconfig: &str, egress: &Egress, report: Report) -> Result<Self, ApiError> {
        let config = connection::config(kubeconfig, egress).ok_or(ApiError::Kubeconfig)?;
        let url = config.cluster_url.to_string();
        Ok(Self {
            client: connection::client(config)
                .map_err(|error| ApiError::Client(Box::new(error)))?,
            url: url.trim_end_matches('/').to_owned(),
            discovered: Arc::default(),
            report,
            patience: retry::MOST_PATIENCE,
        })
    }

    /// The same connection, with its waits reported elsewhere.
    pub fn reporting(&self, report: Report) -> Self {
        Self {
            report,
            ..self.clone()
        }
    }

    pub fn silent(&self) -> Self {
        self.reporting(Arc::new(drop))
    }

    pub fn url(&self) -> &str {
        &self.url
    }

    /// Waits until the server has started and serves objects.
    pub async fn until_answering(&self) -> Result<(), ApiError> {
        // kube-apiserver creates this namespace once it has started.
        let scope = Scope::named(Known::Namespace, None, "kube-system");
        self.get(&Known::Namespace.resource(), None, "kube-system")
            .await?;
        self.until(&[scope], |snapshot| {
            let namespace = snapshot.all(Known::Namespace).next();
            namespace
                .map(drop)
                .ok_or_else(|| format!("{} to finish starting", self.url))
        })
        .await;
        Ok(())
    }

    /// Server-side apply, taking over any field that another manager holds.
    pub async fn apply(&self, object: &Value) -> Result<(), ApiError> {
        self.apply_with(object, PatchParams::apply(FIELD_MANAGER).force())
            .await
    }

    /// Asks whether [`Self::apply`] would be accepted.
    pub async fn dry_run(&self, object: &Value) -> Result<(), ApiError> {
        self.apply_with(object, PatchParams::apply(FIELD_MANAGER).force().dry_run())
            .await
    }

    pub async fn ensure_namespace(&self, name: &str) -> Result<(), ApiError> {
        let resource = Known::Namespace.resource();
        if self.get(&resource, None, name).await?.is_none() {
            let namespace =
                json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}});
            self.apply(&namespace).await?;
        }
        Ok(())
    }

    pub async fn config_map(
        &self,
        namespace: &str,
        name: &str,
    ) -> Result<Option<ConfigMap>, ApiError> {
        let api = kube::Api::<ConfigMap>::namespaced(self.client.clone(), namespace);
        self.retrying(&format!("ConfigMap {name}"), || api.get_opt(name))
            .await
    }

    pub async fn secret(&self, namespace: &str, name: &str) -> Result<Option<Secret>, ApiError> {
        let api = kube::Api::<Secret>::namespaced(self.client.clone(), namespace);
        self.retrying(&format!("Secret {name}"), || api.get_opt(name))
            .await
    }

    async fn apply_with(&self, object: &Value, params: PatchParams) -> Result<(), ApiError> {
        let named = ObjectRef::of(object);
        let api = self.locate(&named).await?;
        let patch = Patch::Apply(nulls::left_out(object));
        let params = params.validation_strict();
        self.retrying(&named.to_string(), || {
            api.patch_metadata(&named.name, &params, &patch)
        })
        .await
        .map(drop)
    }

    async fn discover(
        &self,
        api_version: &str,
        kind: &str,
    ) -> Result<(ApiResource, bool), ApiError> {
        let key = (api_version.to_owned(), kind.to_owned());
        let mut discovered = self.discovered.lock().await;
        if !discovered.contains_key(&key) {
            let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
            let listed = self.retrying(api_version, || async {
                match group {
                    "" => self.client.list_core_api_resources(version).await,
                    _ => self.client.list_api_group_resources(api_version).await,
                }
            });
            let resources = match listed.await {
                Err(error) if error.is_not_found() => Vec::new(),
                listed => listed?.resources,
            };
            for served in resources.into_iter().filter(|r| !r.name.contains('/')) {
                let resource = ApiResource {
                    group: group.to_owned(),
                    version: version.to_owned(),
                    api_version: api_version.to_owned(),
                    kind: served.kind.clone(),
                    plural: served.name,
                };
                let key = (api_version.to_owned(), served.kind);
                discovered.insert(key, (resource, served.namespaced));
            }
        }
        let found = discovered.get(&key).cloned();
        found.ok_or(ApiError::UnknownKind {
            api_version: key.0,
            kind: key.1,
        })
    }

    fn api(&self, resource: &ApiResource, namespace: Option<&str>) -> kube::Api<DynamicObject> {
        let client = self.client.clone();
        match namespace {
            Some(namespace) => kube::Api::namespaced_with(client, namespace, resource),
            None => kube::Api::all_with(client, resource),
        }
    }

    pub(crate) async fn get(
        &self,
        resource: &ApiResource,
        namespace: Option<&str>,
        name: &str,
    ) -> Result<Option<DynamicObject>, ApiError> {
        let api = self.api(resource, namespace);
        self.retrying(&describe(resource, name), || api.get_opt(name))
            .await
    }

    /// Lists across all namespaces.
    pub(crate) async fn list(
        &self,
        resource: &ApiResource,
        params: &ListParams,
    ) -> Result<Vec<DynamicObject>, ApiError> {
        let api = self.api(resource, None);
        let list = self.retrying(&resource.plural, || api.list(params)).await?;
        Ok(list.items)
    }

    /// Creates the object, or replaces the version of it that its metadata names.
    pub(crate) async fn put(
        &self,
        resource: &ApiResource,
        object: &DynamicObject,
    ) -> Result<DynamicObject, ApiError> {
        let name = object.metadata.name.as_deref().ok_or(ApiError::Anonymous)?;
        let api = self.api(resource, object.metadata.namespace.as_deref());
        let params = PostParams {
            dry_run: false,
            field_manager: Some(FIELD_MANAGER.to_owned()),
        };
        self.retrying(&describe(resource, name), || async {
            match object.metadata.resource_version {
                Some(_) => api.replace(name, &params, object).await,
                None => api.create(&params, object).await,
            }
        })
        .await
    }

    /// Reads, edits and replaces each object of a kind that has these labels, unless `edit` leaves
    /// it as it is.
    pub(crate) async fn edit_all(
        &self,
        kind: Known,
        labels: &str,
        edit: impl Fn(&mut Value),
    ) -> Result<(), ApiError> {
        let (resource, params) = (kind.resource(), ListParams::default().labels(labels));
        'again: loop {
            for mut object in self.list(&resource, &params).await? {
                let before = object.data.clone();
                edit(&mut object.data);
                if object.data == before {
                    continue;
                }
                object.types = Some(TypeMeta {
                    api_version: resource.api_version.clone(),
                    kind: resource.kind.clone(),
                });
                match self.put(&resource, &object).await {
                    Err(error) if error.is_conflict() => continue 'again,
                    written => drop(written?),
                }
            }
            return Ok(());
        }
    }

    pub(crate) async fn merge(
        &self,
        resource: &ApiResource,
        object: &DynamicObject,
        patch: &Value,
    ) -> Result<(), ApiError> {
        let name = object.metadata.name.as_deref().ok_or(ApiError::Anonymous)?;
        let api = self.api(resource, object.metadata.namespace.as_deref());
        let (params, patch) = (merge_params(), Patch::Merge(patch));
        self.retrying(&describe(resource, name), || {
            api.patch(name, &params, &patch)
        })
        .await
        .map(drop)
    }

    pub(crate) async fn merge_status(
        &self,
        kind: Known,
        namespace: Option<&str>,
        name: &str,
        status: &Value,
    ) -> Result<(), ApiError> {
        let resource = kind.resource();
        let api = self.api(&resource, namespace);
        let (params, patch) = (merge_params(), Patch::Merge(json!({"status": status})));
        self.retrying(&describe(&resource, name), || {
            api.patch_status(name, &params, &patch)
        })
        .await
        .map(drop)
    }

    /// An object that is already gone is no error.
    pub(crate) async fn delete(
        &self,
        kind: Known,
        namespace: &str,
        name: &str,
    ) -> Result<(), ApiError> {
        let resource = kind.resource();
        let (api, params) = (
            self.api(&resource, Some(namespace)),
            DeleteParams::default(),
        );
        match self
            .retrying(&describe(&resource, name), || api.delete(name, &params))
            .await
        {
            Err(error) if !error.is_not_found() => Err(error),
            _ => Ok(()),
        }
    }
}

/// When [`ApiClient::apply`] last changed the object, if it ever did.
pub(crate) fn applied_at(object: &DynamicObject) -> Option<&Time> {
    let mut entries = object.metadata.managed_fields.iter().flatten();
    let ours = entries.find(|entry| entry.manager.as_deref() == Some(FIELD_MANAGER))?;
    ours.time.as_ref()
}

fn merge_params() -> PatchParams {
    PatchParams {
        field_manager: Some(FIELD_MANAGER.to_owned()),
        ..PatchParams::default()
    }
}

fn describe(resource: &ApiResource, name: &str) -> String {
    format!("{} {name}", resource.kind)
}
