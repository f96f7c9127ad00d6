//! The bootstrap machine's user data. Its real config is far over Nova's limit, so this only says
//! where that is.

use std::collections::BTreeSet;

use openstack::Credentials;
use openstack::openshift::Token;
use secrecy::ExposeSecret;
use serde_json::{Value, json};
use sha2::{Digest, Sha512};

use super::{OpenShift, origin};
use crate::tree::Tree;
use crate::{Fault, secret};

/// Nova's, on the base64 text, less room for a token and a URL.
const MOST_BYTES: usize = 65_535 - 2_000;
const END_OF_CERTIFICATE: &str = "-----END CERTIFICATE-----";

impl OpenShift {
    /// The Secret that the bootstrap machine boots with. Glance needs a token.
    pub fn bootstrap_secret(&self, credentials: &Credentials, token: Option<&Token>) -> Value {
        self.user_data("bootstrap", &self.shim(credentials, token))
            .tree
            .to_value()
    }

    pub(super) fn shim(&self, credentials: &Credentials, token: Option<&Token>) -> String {
        let cloud_ca = credentials.ca_pem();
        let mut files = vec![file("/etc/hostname", &self.bootstrap_name())];
        files.extend(cloud_ca.map(|pem| file("/opt/openshift/tls/cloud-ca-cert.pem", pem)));

        let bundle = self.config.trust_bundle.as_ref();
        let bundle = bundle.and_then(|it| it.scalar()?.as_str());
        let authorities = authorities(cloud_ca.into_iter().chain(bundle));
        let shim = json!({
            "ignition": {
                "version": "3.2.0",
                "timeouts": {"httpResponseHeaders": 120},
                "config": {"merge": [self.source(token)]},
                "security": {"tls": {"certificateAuthorities": authorities}},
                "proxy": self.config.proxy.as_ref().map(proxy),
            },
            "storage": {"files": files},
        });
        let mut shim = Tree::new(shim, &origin());
        shim.prune(&|_, tree| tree.is_empty());
        shim.to_value().to_string()
    }

    fn source(&self, token: Option<&Token>) -> Value {
        let digest = |config: &str| format!("sha512-{}", hex::encode(Sha512::digest(config)));
        let hash = self.assets.as_ref().map(|it| digest(&it.bootstrap));
        let mut source = json!({"verification": {"hash": hash}});
        match &self.options.bootstrap_url {
            Some(url) => source["source"] = url.value.as_str().into(),
            None => {
                let unissued = ("https://glance.invalid/to-be-uploaded", "to-be-issued");
                let (url, secret) =
                    token.map_or(unissued, |it| (&it.url, it.secret.expose_secret()));
                source["source"] = url.into();
                source["httpHeaders"] = json!([{"name": "X-Auth-Token", "value": secret}]);
            }
        }
        source
    }

    pub(super) fn check_shim(&self, credentials: &Credentials) -> Result<(), Fault> {
        let size = secret::encode(&self.shim(credentials, None)).len();
        let bundle = self.config.trust_bundle.as_ref();
        match size <= MOST_BYTES {
            true => Ok(()),
            false => Err(bundle.map_or(origin(), |it| it.origin.clone()).fault(format!(
                "with this and the cloud's cacert, the bootstrap machine's user data has {size} \
                 bytes, over the limit of {MOST_BYTES}; keep only the CAs that the site needs"
            ))),
        }
    }
}

fn file(path: &str, text: &str) -> Value {
    json!({"path": path, "mode": 0o644, "overwrite": true, "contents": {"source": data_url(text)}})
}

fn data_url(text: &str) -> String {
    format!(
        "data:text/plain;charset=utf-8;base64,{}",
        secret::encode(text)
    )
}

/// Older Ignition reads one certificate of an entry, and all refuse an entry twice.
fn authorities<'a>(bundles: impl Iterator<Item = &'a str>) -> Vec<Value> {
    let pieces = bundles.flat_map(|bundle| bundle.split_inclusive(END_OF_CERTIFICATE));
    let certificates = BTreeSet::from_iter(pieces.filter_map(openstack::certificates_in));
    certificates
        .iter()
        .map(|pem| json!({"source": data_url(pem)}))
        .collect()
}

fn proxy(config: &Tree) -> Value {
    let exempt = config.text_at("noProxy").unwrap_or_default().split(',');
    json!({
        "httpProxy": config.text_at("httpProxy"),
        "httpsProxy": config.text_at("httpsProxy"),
        // Ignition refuses an entry twice.
        "noProxy": BTreeSet::from_iter(exempt.map(str::trim).filter(|it| !it.is_empty())),
    })
}
