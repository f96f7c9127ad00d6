//! Ignition configs: those that point to another, and the bootstrap machine's files.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use sha2::{Digest, Sha512};

use super::{CONFIG_PORT, Error};
use crate::json::{items, text};

const VERSION: &str = "3.2.0";
const DATA: &str = "data:text/plain;charset=utf-8;base64,";

/// Text by path.
pub(super) type Files = BTreeMap<String, String>;

pub(crate) struct Pointer {
    pub(super) url: String,
    pub(super) token: String,
    hash: String,
    authorities: Vec<String>,
}

impl Pointer {
    pub(crate) fn read(user_data: &[u8]) -> Option<Self> {
        let config: Value = serde_json::from_slice(user_data).ok()?;
        let merged = config.pointer("/ignition/config/merge/0")?;
        let mut headers = items(merged, "/httpHeaders").iter();
        let token = headers.find(|header| header["name"] == "X-Auth-Token");
        let authorities = items(&config, "/ignition/security/tls/certificateAuthorities").iter();
        Some(Self {
            url: text(merged, "/source").to_owned(),
            token: token.map_or("", |it| text(it, "/value")).to_owned(),
            hash: text(merged, "/verification/hash").to_owned(),
            authorities: authorities
                .filter_map(|it| decoded(text(it, "/source")))
                .collect(),
        })
    }

    /// That of a node, whose config comes from the cluster.
    pub(super) fn role(&self) -> Option<&str> {
        Some(self.url.split_once(&format!(":{CONFIG_PORT}/config/"))?.1)
    }

    pub(super) fn trusts(&self, authority: &str) -> bool {
        self.authorities.iter().any(|own| own == authority)
    }

    pub(super) fn verified(&self, config: &str) -> Result<Files, Error> {
        let hash = format!("sha512-{}", hex::encode(Sha512::digest(config)));
        if !self.hash.is_empty() && self.hash != hash {
            return Err(Error::Ignition("hash verification failed"));
        }
        let config: Value =
            serde_json::from_str(config).map_err(|_| Error::Ignition("the config is not valid"))?;
        let file = |it: &Value| {
            Some((
                text(it, "/path").to_owned(),
                decoded(text(it, "/contents/source"))?,
            ))
        };
        Ok(items(&config, "/storage/files")
            .iter()
            .filter_map(file)
            .collect())
    }
}

fn decoded(url: &str) -> Option<String> {
    String::from_utf8(BASE64_STANDARD.decode(url.split_once(";base64,")?.1).ok()?).ok()
}

fn encoded(text: &str) -> Value {
    json!({"source": format!("{DATA}{}", BASE64_STANDARD.encode(text))})
}

pub(super) fn with_files(files: &Files) -> String {
    let file = |(path, text): (&String, &String)| {
        let contents = encoded(text);
        json!({"path": path, "mode": 0o600, "overwrite": true, "contents": contents})
    };
    let files = Vec::from_iter(files.iter().map(file));
    json!({"ignition": {"version": VERSION}, "storage": {"files": files}}).to_string()
}

pub(super) fn pointing(address: &str, role: &str, authority: &str) -> String {
    let source = format!("https://{address}:{CONFIG_PORT}/config/{role}");
    let ignition = json!({
        "version": VERSION,
        "config": {"merge": [{"source": source}]},
        "security": {"tls": {"certificateAuthorities": [encoded(authority)]}},
    });
    json!({"ignition": ignition}).to_string()
}
