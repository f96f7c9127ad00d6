//! The Secret that the cloud controller and the CSI driver mount at /etc/config.

use std::collections::BTreeMap;

use openstack::Credentials;
use secrecy::ExposeSecret;
use serde_json::Value;

use super::catalogue;
use crate::fields::{self, Fields};
use crate::identity::DEFAULT_CLOUD;
use crate::node_files::text::has_jinja;
use crate::scalars::{self, entries_of, list_of, text};
use crate::tree::{Content, Tree};
use crate::{Fault, Site, secret};

const KNOWN_KEYS: &str = include_str!("../../../manifests/addons/cloud-conf.yaml");
const BALANCER: &str = "LoadBalancer";

/// Each section's keys. A key with several values is written once for each.
#[derive(Clone, Default)]
pub(super) struct CloudConfig(BTreeMap<String, BTreeMap<String, Vec<String>>>);

type Known = BTreeMap<String, Vec<String>>;

impl CloudConfig {
    /// The user's `cloudConfig`.
    pub(super) fn read(fields: &mut Fields) -> Self {
        let mut config = Self::default();
        let sections = fields.optional("cloudConfig", entries_of(scalars::map));
        for (header, section) in sections.into_iter().flatten() {
            if let Err(fault) = config.read_section(fields, &header, &section) {
                fields.refuse(fault);
            }
        }
        config
    }

    fn read_section(
        &mut self,
        fields: &mut Fields,
        header: &str,
        section: &Tree,
    ) -> Result<(), Fault> {
        let known: Known = catalogue::parse(KNOWN_KEYS)?;
        let (name, subsection) = split_header(header).ok_or_else(|| {
            section.fault(r#"must be a name such as LoadBalancer, or LoadBalancerClass "internal""#)
        })?;
        if name.eq_ignore_ascii_case("Global") {
            fields.warn(section.fault("has no effect: that section is made from the credentials"));
            return Ok(());
        }
        // Names are read without regard to case, so two spellings would be one section.
        let found = known
            .iter()
            .find(|(known, _)| known.eq_ignore_ascii_case(name));
        if found.is_none() {
            let names = known.keys().map(String::as_str);
            fields.warn(section.fault(passed_on(fields::unknown("section", name, names))));
        }
        let name = found.map_or(name, |(name, _)| name);
        let written = self.0.entry(format!("{name}{subsection}")).or_default();
        for (key, tree) in section.entries() {
            if !is_name(key) {
                return Err(tree.fault("a key must be a letter, then letters, digits and `-`"));
            }
            let key = key.to_lowercase();
            if let Some((_, keys)) = found.filter(|(_, keys)| !keys.contains(&key)) {
                let keys = keys.iter().map(String::as_str);
                fields.warn(tree.fault(passed_on(fields::unknown("key", &key, keys))));
            }
            let values = values(tree)?;
            if values.iter().any(|value| has_jinja(value)) {
                fields.warn(
                    tree.fault(
                        "looks like Jinja, which is not run; cloud.conf gets this very text",
                    ),
                );
            }
            written.insert(key, values);
        }
        Ok(())
    }

    pub(super) fn secret(&self, namespace: &str, site: &Site, credentials: &Credentials) -> Value {
        let clouds = credentials.clouds_yaml(DEFAULT_CLOUD);
        let settings = self.with_defaults(site, credentials).to_text();
        let entries = [
            ("clouds.yaml", clouds.expose_secret()),
            ("cloud.conf", &settings),
        ];
        let ca = credentials.ca_pem().map(|pem| ("cacert", pem));
        let entries = entries.into_iter().chain(ca);
        let mut document = secret::new("cloud-config", entries, &catalogue::origin());
        document.tree.put("metadata.namespace", namespace);
        document.tree.to_value()
    }

    fn with_defaults(&self, site: &Site, credentials: &Credentials) -> Self {
        let has_balancers = site.has_load_balancers;
        let external = site.external_network_id.as_deref();
        let provider = site.load_balancer_provider.as_deref();
        let chosen = self
            .0
            .get(BALANCER)
            .and_then(|it| it.get("lb-provider")?.last());
        let is_ovn = chosen.map(String::as_str).or(provider) == Some("ovn");
        let defaults = [
            ("Global", "use-clouds", Some("true")),
            ("Global", "clouds-file", Some("/etc/config/clouds.yaml")),
            ("Global", "cloud", Some(DEFAULT_CLOUD)),
            (
                "Global",
                "ca-file",
                credentials.ca_pem().and(Some("/etc/config/cacert")),
            ),
            (
                "Global",
                "tls-insecure",
                (!credentials.verifies_tls()).then_some("true"),
            ),
            (
                "Networking",
                "internal-network-name",
                site.network_name.as_deref(),
            ),
            // Otherwise the cloud controller exits.
            (BALANCER, "enabled", (!has_balancers).then_some("false")),
            (
                BALANCER,
                "floating-network-id",
                external.filter(|_| has_balancers),
            ),
            (BALANCER, "lb-provider", provider),
            // The only method that OVN has.
            (BALANCER, "lb-method", is_ovn.then_some("SOURCE_IP_PORT")),
            ("BlockStorage", "ignore-volume-az", Some("true")),
        ];
        let mut config = self.clone();
        for (section, key, value) in defaults {
            let section = config.0.entry(section.to_owned()).or_default();
            let values = section.entry(key.to_owned());
            values.or_insert_with(|| Vec::from_iter(value.map(str::to_owned)));
        }
        config
    }

    fn to_text(&self) -> String {
        let mut text = String::new();
        for (header, section) in &self.0 {
            text += &format!("[{header}]\n");
            for (key, values) in section {
                text.extend(values.iter().map(|it| format!("{key}={}\n", quoted(it))));
            }
        }
        text
    }
}

fn passed_on(complaint: String) -> String {
    format!("is passed on, but the cloud controller and CSI 1.36 skip it as an {complaint}")
}

/// The section's name, and what follows it: nothing, or a space and a name in quotes.
fn split_header(header: &str) -> Option<(&str, &str)> {
    let (name, rest) = header.split_at_checked(header.find(' ').unwrap_or(header.len()))?;
    let is_special = |character: char| character.is_control() || "\"\\".contains(character);
    let inner = rest.strip_prefix(" \"").and_then(|it| it.strip_suffix('"'));
    let is_sound = rest.is_empty() || inner.is_some_and(|inner| !inner.contains(is_special));
    (is_name(name) && is_sound).then_some((name, rest))
}

fn is_name(name: &str) -> bool {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'-';
    name.starts_with(|first: char| first.is_ascii_alphabetic()) && name.bytes().all(is_allowed)
}

/// A null has none, and so removes capo-boot's own.
fn values(tree: &Tree) -> Result<Vec<String>, Fault> {
    let value = |tree: &Tree| {
        let value = text(tree)?;
        match value.contains(|it: char| it.is_control() && !"\n\t".contains(it)) {
            true => Err(tree.fault("has a control character, which cloud.conf cannot hold")),
            false => Ok(value),
        }
    };
    match &tree.content {
        Content::List(_) => list_of(value)(tree),
        _ if tree.is_null() => Ok(Vec::new()),
        _ => Ok(vec![value(tree)?]),
    }
}

/// In gcfg's syntax, where a bare `;` or `#` would start a comment.
fn quoted(text: &str) -> String {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-./_".contains(&byte);
    if !text.is_empty() && text.bytes().all(is_plain) {
        return text.to_owned();
    }
    let escaped = text.replace('\\', "\\\\").replace('"', "\\\"");
    format!("\"{}\"", escaped.replace('\n', "\\n"))
}
