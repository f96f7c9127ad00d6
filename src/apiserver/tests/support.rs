//! A server with one CRD, Widget, and a client for it.

pub(crate) mod client;
pub(crate) mod webhook;

use std::ops::Deref;
use std::sync::Arc;

use apiserver::{Config, Pki, Server, standard_kinds};
use serde_json::{Value, json};
use store::Store;

use client::Client;
use webhook::Directory;

pub(crate) const DEFINITIONS: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
pub(crate) const WIDGET_DEFINITION: &str =
    "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/widgets.example.test";
pub(crate) const WIDGETS: &str = "/apis/example.test/v1/namespaces/default/widgets";
/// The Widget called `one`.
pub(crate) const ONE: &str = "/apis/example.test/v1/namespaces/default/widgets/one";
pub(crate) const NAMESPACES: &str = "/api/v1/namespaces";
pub(crate) const SECRETS: &str = "/api/v1/namespaces/default/secrets";
pub(crate) const CONFIG_MAPS: &str = "/api/v1/namespaces/default/configmaps";

pub(crate) struct Fixture {
    pub server: Server,
    pub store: Store,
    pub pki: Pki,
    pub services: Arc<Directory>,
    pub client: Client,
}

impl Fixture {
    pub(crate) async fn new() -> Self {
        let fixture = Self::on(Store::in_memory()).await;
        fixture.create(DEFINITIONS, widget_definition()).await;
        fixture
    }

    /// Adds no CRD.
    pub(crate) async fn on(store: Store) -> Self {
        Self::with_kinds(store, standard_kinds()).await
    }

    pub(crate) async fn with_kinds(store: Store, builtins: Vec<apiserver::BuiltinKind>) -> Self {
        let pki = Pki::generate().unwrap();
        let services = Arc::new(Directory::default());
        let config = Config {
            store: store.clone(),
            pki: pki.clone(),
            builtins,
            services: services.clone(),
        };
        let server = Server::start(config).await.unwrap();
        let client = Client::connect(server.url(), &pki).await;
        Self {
            server,
            store,
            pki,
            services,
            client,
        }
    }
}

impl Deref for Fixture {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.client
    }
}

pub(crate) fn widget_definition() -> Value {
    let port = json!({
        "type": "object",
        "required": ["name"],
        "properties": {"name": {"type": "string"}, "number": {"type": "integer"}},
    });
    let spec = json!({
        "type": "object",
        "properties": {
            "colour": {"type": "string"},
            "shape": {"type": "string", "default": "round", "enum": ["round", "square"]},
            "replicas": {"type": "integer", "maximum": 100},
            "serial": {
                "type": "string",
                "x-kubernetes-validations": [{"rule": "self == oldSelf", "message": "is for life"}],
            },
            "ports": {
                "type": "array",
                "items": port,
                "x-kubernetes-list-type": "map",
                "x-kubernetes-list-map-keys": ["name"],
            },
            "extra": {"type": "object", "x-kubernetes-preserve-unknown-fields": true},
        },
    });
    let status = json!({
        "type": "object",
        "properties": {"replicas": {"type": "integer"}, "phase": {"type": "string"}},
    });
    let schema = json!({"type": "object", "properties": {"spec": spec, "status": status}});
    let scale =
        json!({"specReplicasPath": ".spec.replicas", "statusReplicasPath": ".status.replicas"});
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": "widgets.example.test", "labels": {"example.test/contract": "v1"}},
        "spec": {
            "group": "example.test",
            "scope": "Namespaced",
            "names": {"kind": "Widget", "plural": "widgets", "shortNames": ["wd"], "categories": ["toys"]},
            "versions": [{
                "name": "v1",
                "served": true,
                "storage": true,
                "schema": {"openAPIV3Schema": schema},
                "subresources": {"status": {}, "scale": scale},
                "selectableFields": [{"jsonPath": ".spec.colour"}],
                "additionalPrinterColumns": [
                    {"name": "Colour", "type": "string", "jsonPath": ".spec.colour"},
                    {"name": "Web", "type": "integer", "jsonPath": ".spec.ports[?(@.name==\"web\")].number"},
                ],
            }],
        },
    })
}

/// Widget with a second version, `v1beta1`, in which `colour` is called `paint`.
pub(crate) fn two_version_definition() -> Value {
    let mut definition = widget_definition();
    let versions = definition["spec"]["versions"].as_array_mut().unwrap();
    let older = versions[0].to_string().replace("colour", "paint");
    let mut older: Value = serde_json::from_str(&older).unwrap();
    older["name"] = "v1beta1".into();
    older["storage"] = false.into();
    versions.insert(0, older);
    definition
}

pub(crate) fn widget(name: &str, spec: Value) -> Value {
    json!({
        "apiVersion": "example.test/v1",
        "kind": "Widget",
        "metadata": {"name": name},
        "spec": spec,
    })
}

pub(crate) fn named(name: &str) -> Value {
    json!({"metadata": {"name": name}})
}

pub(crate) fn revision(object: &Value) -> u64 {
    let text = object["metadata"]["resourceVersion"].as_str();
    text.unwrap().parse().unwrap()
}

pub(crate) fn names(list: &Value) -> Vec<&str> {
    let items = list["items"].as_array().unwrap().iter();
    items
        .map(|item| item["metadata"]["name"].as_str().unwrap())
        .collect()
}
