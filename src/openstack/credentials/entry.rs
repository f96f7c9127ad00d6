//! One entry of `clouds.yaml`: its region, interface and TLS settings.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use machinery::yaml;
use rustls::RootCertStore;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;

use super::auth::Auth;
use super::clouds::Chosen;
use super::document::{Content, Map, Node};
use super::error::CredentialsError;
use super::{Credentials, Supply, environment};

/// The keys that change the result. openstacksdk has hundreds of others, which are ignored.
const KEYS: [&str; 9] = [
    "auth",
    "auth_type",
    "cacert",
    "endpoint_type",
    "insecure",
    "interface",
    "region_name",
    "regions",
    "verify",
];

/// Whose reading of the entry counts.
#[derive(Clone, Copy)]
pub(super) enum Reader<'a> {
    /// openstacksdk's, with these environment variables. We rewrite the entry for CAPO.
    Sdk(&'a BTreeMap<String, String>),
    /// CAPO's, because it gets the text as it is.
    Capo,
}

pub(super) fn read(chosen: Chosen, supply: &Arc<Supply>) -> Result<Credentials, CredentialsError> {
    let reader = supply.variables.as_ref().map_or(Reader::Capo, Reader::Sdk);
    let entry = match reader {
        Reader::Sdk(variables) => in_region(with_underscores(&chosen.entry), variables)?,
        Reader::Capo => as_capo_sees(&chosen.entry),
    };
    refuse_unusable(&entry)?;
    let ca_pem = match reader {
        Reader::Sdk(variables) if supply.ca_pem.is_none() => private_ca(&entry, variables)?,
        _ => supply.ca_pem.clone(),
    };
    Ok(Credentials {
        source: chosen.source,
        cloud_name: chosen.name,
        supply: supply.clone(),
        route: crate::Route::default(),
        auth: Auth::read(&entry, reader)?,
        region: entry.text("region_name")?.map(str::to_owned),
        interface: interface(&entry)?,
        ca_pem,
        verifies_tls: flag(&entry, "verify")? != Some(false)
            && flag(&entry, "insecure")? != Some(true),
    })
}

/// openstacksdk reads `region-name` as `region_name`.
pub(super) fn with_underscores(map: &Map) -> Map {
    let entries = map
        .entries
        .iter()
        .map(|(key, node)| (key.replace('-', "_"), node.clone()));
    Map {
        place: map.place.clone(),
        entries: entries.collect(),
    }
}

fn as_capo_sees(entry: &Map) -> Map {
    let mut entry = entry.clone();
    let read = ["auth", "endpoint_type", "region_name", "verify"];
    entry.entries.retain(|key, _| read.contains(&key.as_str()));
    entry
}

/// Settles `region_name`, and merges in that region's own values.
fn in_region(
    mut entry: Map,
    variables: &BTreeMap<String, String>,
) -> Result<Map, CredentialsError> {
    // An old way to write `regions`, which openstacksdk still reads.
    if let Some(listed) = entry.get("region_name").and_then(as_list) {
        entry.entries.remove("region_name");
        entry.entries.entry("regions".to_owned()).or_insert(listed);
    }
    let regions = regions(&entry)?;
    let name = entry.get("region_name").cloned();
    let name = name.or_else(|| environment::node(variables, "OS_REGION_NAME"));
    let Some(name) = name.or_else(|| regions.first().map(|(name, _)| name.clone())) else {
        return Ok(entry);
    };
    let names = regions
        .iter()
        .map(|(name, _)| name.text())
        .collect::<Result<Vec<_>, _>>()?;
    let wanted = name.text()?;
    match regions
        .iter()
        .zip(&names)
        .find(|(_, name)| **name == wanted)
    {
        Some(((_, Some(values)), _)) => entry.overlay(with_underscores(values)),
        None if !names.is_empty() => {
            let names = names.join(", ");
            return Err(name.place.error(format!(
                "{wanted} is not among the cloud's regions: {names}"
            )));
        }
        _ => {}
    }
    entry.entries.insert("region_name".to_owned(), name);
    Ok(entry)
}

fn as_list(node: &Node) -> Option<Node> {
    let content = match &node.content {
        Content::List(_) => node.content.clone(),
        Content::Text { text, .. } if text.contains(',') => {
            let item = |name: &str| Node::of_text(name.trim(), node.place.clone());
            Content::List(text.split(',').map(item).collect())
        }
        _ => return None,
    };
    let place = node.place.clone();
    Some(Node { place, content })
}

/// Each region's name and its own values.
fn regions(entry: &Map) -> Result<Vec<(Node, Option<Map>)>, CredentialsError> {
    let Some(node) = entry.get("regions") else {
        return Ok(Vec::new());
    };
    let Content::List(items) = &node.content else {
        return Err(node
            .place
            .error("must be a list; for one region, write region_name"));
    };
    let region = |item: &Node| {
        if matches!(item.content, Content::Text { .. }) {
            return Ok((item.clone(), None));
        }
        let map = item.map()?;
        let name = map
            .get("name")
            .ok_or_else(|| item.place.error("a region needs a name"))?;
        Ok((name.clone(), map.get("values").map(Node::map).transpose()?))
    };
    items.iter().map(region).collect()
}

fn refuse_unusable(entry: &Map) -> Result<(), CredentialsError> {
    for (key, node) in entry.entries.iter().filter(|(_, node)| !node.is_empty()) {
        let problem = match key.as_str() {
            "cert" | "key" => "CAPO cannot present a client certificate; remove this, and use \
                               endpoints that need none"
                .to_owned(),
            "identity_api_version" if !node.text()?.starts_with('3') => {
                "CAPO needs Keystone v3; write 3".to_owned()
            }
            key if key.ends_with("endpoint_override") => {
                "CAPO takes every endpoint from Keystone's catalog; remove this, and choose among \
                 the catalog's endpoints with `interface` and `region_name`"
                    .to_owned()
            }
            // Other tools want OS_REGION beside OS_REGION_NAME.
            "region" if entry.get("region_name").is_some() => continue,
            "region" => "unknown key; did you mean region_name?".to_owned(),
            key if KEYS.contains(&key) => continue,
            key => match KEYS
                .iter()
                .find(|known| strsim::damerau_levenshtein(key, known) == 1)
            {
                Some(known) => format!("unknown key; did you mean {known}?"),
                None => continue,
            },
        };
        return Err(node.place.error(problem));
    }
    Ok(())
}

fn interface(entry: &Map) -> Result<&'static str, CredentialsError> {
    let Some(node) = entry
        .get("endpoint_type")
        .or_else(|| entry.get("interface"))
    else {
        return Ok("public");
    };
    let written = node.text()?.trim_end_matches("URL");
    let known = ["public", "internal", "admin"]
        .into_iter()
        .find(|name| *name == written);
    known.ok_or_else(|| node.place.error("must be public, internal or admin"))
}

fn flag(entry: &Map, key: &str) -> Result<Option<bool>, CredentialsError> {
    let Some(node) = entry.get(key) else {
        return Ok(None);
    };
    match node.text()?.to_lowercase().as_str() {
        "true" | "yes" | "on" | "1" => Ok(Some(true)),
        "false" | "no" | "off" | "0" => Ok(Some(false)),
        _ => Err(node
            .place
            .error("must be true or false; a CA's file goes in cacert")),
    }
}

fn private_ca(
    entry: &Map,
    variables: &BTreeMap<String, String>,
) -> Result<Option<String>, CredentialsError> {
    let node = entry.get("cacert").cloned();
    let Some(node) = node.or_else(|| environment::node(variables, "OS_CACERT")) else {
        return Ok(None);
    };
    let written = node.text()?;
    if written.contains("-----BEGIN") {
        return Err(node
            .place
            .error("must be the path of a PEM file, not its content"));
    }
    let path = match (
        written.strip_prefix("~/"),
        environment::get(variables, "HOME"),
    ) {
        (Some(rest), Some(home)) => Path::new(home).join(rest),
        _ => node
            .place
            .folder()
            .map_or_else(|| PathBuf::from(written), |dir| dir.join(written)),
    };
    let shown = path.display();
    let text = yaml::read_file(&path).map_err(|error| {
        node.place
            .error(format!("cannot read {shown} as PEM text: {error}"))
    })?;
    match certificates_in(&text) {
        Some(certificates) => Ok(Some(certificates)),
        None => Err(node
            .place
            .error(format!("{shown} holds no certificate in PEM form"))),
    }
}

/// The usable certificates alone: a private key in the same file must not reach the cluster.
pub fn certificates_in(pem: &str) -> Option<String> {
    const BEGIN: &str = "-----BEGIN CERTIFICATE-----";
    const END: &str = "-----END CERTIFICATE-----";
    let is_usable = |block: &String| {
        CertificateDer::from_pem_slice(block.as_bytes())
            .is_ok_and(|certificate| RootCertStore::empty().add(certificate).is_ok())
    };
    let certificates: String = pem
        .split(BEGIN)
        .skip(1)
        .filter_map(|rest| rest.split_once(END))
        .map(|(body, _)| body.split_whitespace().collect::<Vec<_>>().join("\n"))
        .map(|body| format!("{BEGIN}\n{body}\n{END}\n"))
        .filter(is_usable)
        .collect();
    (!certificates.is_empty()).then_some(certificates)
}
