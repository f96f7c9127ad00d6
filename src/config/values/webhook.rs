//! `authWebhook`: a service that the API server asks who someone is, or what they may do.

use serde_json::{Value, json};

use super::{fixed, node};
use crate::Origin;
use crate::fields::Fields;
use crate::node_files::file;
use crate::node_files::text::document;
use crate::scalars::{duration, flag, label, list_of, one_of, text};
use crate::tree::{Lists, Tree};

const KEYSTONE: &str = "k8s-keystone-auth";
const AZIMUTH: &str = "azimuth-authorization-webhook";
const AZIMUTH_KEY: &str = "azimuthAuthorizationWebhook";

const KEYSTONE_KUBECONFIG: &str = "/etc/kubernetes/webhooks/keystone_webhook_config.yaml";
const AZIMUTH_KUBECONFIG: &str =
    "/etc/kubernetes/webhooks/azimuth_authorization_webhook_config.yaml";
const AZIMUTH_CA: &str = "/etc/kubernetes/webhooks/ca.pem";
const AUTHORIZATION: &str = "/etc/kubernetes/webhooks/authorization_config.yaml";

pub(super) struct Webhook {
    /// A layer of the control plane's kubeadm spec.
    pub(super) layer: Tree,
    /// Where Keystone's was chosen, which an add-on serves.
    pub(super) keystone: Option<Origin>,
}

impl Webhook {
    pub(super) fn read(fields: &mut Fields) -> Self {
        let choice = fields.traced("authWebhook", one_of(&["none", KEYSTONE, AZIMUTH]));
        let chosen = |name: &str| {
            let choice = choice.as_ref().filter(|choice| choice.to_value() == name);
            choice.map(|choice| choice.origin.clone())
        };
        let is_azimuth = chosen(AZIMUTH).is_some();
        let azimuth = fields.section(AZIMUTH_KEY, |fields| azimuth(fields, is_azimuth));
        if !is_azimuth {
            fields.moot(&[AZIMUTH_KEY], &format!("unless authWebhook is {AZIMUTH}"));
        }
        let own = match chosen(KEYSTONE) {
            Some(origin) => Some(keystone(&origin)),
            None => is_azimuth.then_some(azimuth),
        };
        let mut layer = Tree::empty_map(fields.origin());
        if let Some(own) = own {
            layer = fixed("webhooks", &own.origin);
            layer.merge(own, Lists::Append);
        }
        Self {
            layer,
            keystone: chosen(KEYSTONE),
        }
    }
}

fn keystone(origin: &Origin) -> Tree {
    // The add-on listens on each control-plane machine, with a certificate of its own making.
    let server = json!({
        "server": "https://127.0.0.1:8443/webhook",
        "insecure-skip-tls-verify": true,
    });
    let mut layer = fixed("keystone", origin);
    layer.append("files", file(KEYSTONE_KUBECONFIG, &kubeconfig(server)));
    layer
}

fn azimuth(fields: &mut Fields, is_chosen: bool) -> Tree {
    if is_chosen {
        for key in ["server", "timeout", "webhookVersion", "failurePolicy"] {
            fields.require(key);
        }
    }
    let mut layer = Tree::empty_map(fields.origin());
    let mut server = json!({"server": fields.optional("server", text)});
    match fields.section("tls", |fields| authority(fields, is_chosen)) {
        Some(pem) => {
            layer.append("files", file(AZIMUTH_CA, &pem));
            server["certificate-authority"] = AZIMUTH_CA.into();
        }
        None => server["insecure-skip-tls-verify"] = true.into(),
    }
    layer.append("files", file(AZIMUTH_KUBECONFIG, &kubeconfig(server)));

    let mut authorizers = vec![authorizer(fields)];
    authorizers.extend(fields.each("additionalAuthorizers", |fields| {
        json!({"type": fields.required("type", text), "name": fields.required("name", text)})
    }));
    let configuration = json!({
        "apiVersion": "apiserver.config.k8s.io/v1",
        "kind": "AuthorizationConfiguration",
        "authorizers": authorizers,
    });
    layer.append("files", file(AUTHORIZATION, &document(&configuration)));
    let argument = "clusterConfiguration.apiServer.extraArgs.authorization-config";
    layer.put(argument, AUTHORIZATION);
    layer
}

/// The CA to verify the webhook by, unless verification is off.
fn authority(fields: &mut Fields, is_chosen: bool) -> Option<String> {
    let pem = fields.optional("cert", node::certificates);
    if fields.optional("enabled", flag) != Some(true) {
        fields.moot(&["cert"], "unless enabled is true");
        return None;
    }
    if is_chosen {
        fields.require("cert");
    }
    pem
}

fn authorizer(fields: &mut Fields) -> Value {
    let namespaces = fields.optional("filteredNamespaces", list_of(label));
    let namespaces = json!(namespaces.unwrap_or_default());
    // Requests for cluster-wide resources are asked about too.
    let scope = format!(
        "has(request.resourceAttributes) && (!has(request.resourceAttributes.namespace) \
         || request.resourceAttributes.namespace == \"\" \
         || request.resourceAttributes.namespace in {namespaces})"
    );
    let more = fields.optional("extraPreFilters", list_of(text));
    let conditions = [scope].into_iter().chain(more.into_iter().flatten());
    let conditions = conditions.map(|expression| json!({"expression": expression}));

    // Go reads fewer spellings than we do.
    let timeout = |tree: &Tree| duration(tree).map(|span| format!("{}s", span.as_secs_f64()));
    let webhook = json!({
        "timeout": fields.optional("timeout", timeout),
        "failurePolicy": fields.optional("failurePolicy", one_of(&["Deny", "NoOpinion"])),
        "subjectAccessReviewVersion": fields.optional("webhookVersion", one_of(&["v1", "v1beta1"])),
        // The only one that the API server takes.
        "matchConditionSubjectAccessReviewVersion": "v1",
        "matchConditions": Value::from_iter(conditions),
        "connectionInfo": {"type": "KubeConfigFile", "kubeConfigFile": AZIMUTH_KUBECONFIG},
    });
    json!({"type": "Webhook", "name": "webhook", "webhook": webhook})
}

fn kubeconfig(server: Value) -> String {
    document(&json!({
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": "webhook", "cluster": server}],
        "users": [{"name": "webhook"}],
        "contexts": [{"name": "webhook", "context": {"cluster": "webhook", "user": "webhook"}}],
        "current-context": "webhook",
    }))
}
