//! The keys of an entry's `auth`, as people write them.

use std::collections::BTreeMap;

use url::Url;

use super::document::{Map, Node};
use super::entry::{self, Reader};
use super::environment;
use super::error::CredentialsError;

const KEYS: [&str; 18] = [
    "auth_url",
    "username",
    "user_id",
    "password",
    "application_credential_id",
    "application_credential_name",
    "application_credential_secret",
    "project_id",
    "project_name",
    "user_domain_id",
    "user_domain_name",
    "project_domain_id",
    "project_domain_name",
    "domain_id",
    "domain_name",
    "default_domain",
    "tenant_id",
    "tenant_name",
];
const USE_ANOTHER: &str = "CAPO needs a project's password or application credential; \
                           `openstack application credential create` makes one";

/// The keys under `auth`, with those that openstacksdk also takes from beside it.
pub(super) fn written_keys(entry: &Map, reader: Reader<'_>) -> Result<Map, CredentialsError> {
    let mut written = match entry.get("auth") {
        Some(auth) => auth.map()?,
        None => Map {
            place: entry.place.clone(),
            entries: BTreeMap::new(),
        },
    };
    if let Some(node) = ["token", "system_scope"]
        .iter()
        .find_map(|key| written.get(key))
    {
        return Err(node.place.error(USE_ANOTHER));
    }
    let Reader::Sdk(variables) = reader else {
        return Ok(written);
    };
    // An unusable method explains its own keys better than "unknown key" does.
    declares_application_credential(entry)?;
    written = entry::with_underscores(&written);
    written.entries.remove("allow_reauth");
    if let Some((key, node)) = written
        .entries
        .iter()
        .find(|(key, _)| !KEYS.contains(&key.as_str()))
    {
        return Err(unknown_key(key, node));
    }
    written.entries.retain(|_, node| !node.is_empty());
    let inside = written.clone();
    // As in openstacksdk, a key beside `auth` wins, and `project` wins over `tenant`.
    for map in [&inside, entry] {
        let old = [("tenant_id", "project_id"), ("tenant_name", "project_name")];
        for (from, to) in old.into_iter().chain(KEYS.map(|key| (key, key))) {
            let node = map.get(from).cloned();
            written
                .entries
                .extend(node.map(|node| (to.to_owned(), node)));
        }
    }
    if let (Some(url), Some(region)) = (written.get("auth_url"), entry.text("region_name")?) {
        let text = url.text()?.replace("{region_name}", region);
        let url = Node::of_text(&text, url.place.clone());
        written.entries.insert("auth_url".to_owned(), url);
    }
    if !uses_application_credential(entry, &written)?
        && let Some(password) = environment::lone_password(variables)
    {
        written
            .entries
            .entry("password".to_owned())
            .or_insert(password);
    }
    Ok(written)
}

fn unknown_key(key: &str, node: &Node) -> CredentialsError {
    // `{password:secret}` and `{password: sec,ret}` both make a key of a secret.
    if node.is_empty() {
        return node
            .place
            .without_key()
            .error("auth has an unknown key with no value");
    }
    let nearest = KEYS
        .iter()
        .min_by_key(|known| strsim::damerau_levenshtein(key, known));
    node.place.error(
        match nearest.filter(|known| strsim::damerau_levenshtein(key, known) <= 3) {
            Some(known) => format!("unknown key; did you mean {known}?"),
            None => format!("unknown key; auth takes {}", KEYS.join(", ")),
        },
    )
}

fn declares_application_credential(entry: &Map) -> Result<Option<bool>, CredentialsError> {
    let Some(node) = entry.get("auth_type").or(entry.get("auth_plugin")) else {
        return Ok(None);
    };
    match node.text()? {
        "password" | "v3password" => Ok(Some(false)),
        "v3applicationcredential" => Ok(Some(true)),
        _ => Err(node.place.error(format!(
            "must be password or v3applicationcredential. {USE_ANOTHER}"
        ))),
    }
}

pub(super) fn uses_application_credential(
    entry: &Map,
    written: &Map,
) -> Result<bool, CredentialsError> {
    if let Some(declared) = declares_application_credential(entry)? {
        return Ok(declared);
    }
    let is_part = |key: &&str| key.starts_with("application_credential");
    let has_credential = KEYS
        .into_iter()
        .filter(is_part)
        .any(|key| written.get(key).is_some());
    match written.get("password") {
        Some(node) if has_credential => Err(node
            .place
            .error("there is also an application credential; keep one of the two")),
        _ => Ok(has_credential),
    }
}

pub(super) fn keystone_url(node: &Node) -> Result<Url, CredentialsError> {
    let text = node.text()?;
    let url = Url::parse(text)
        .ok()
        .filter(|url| matches!(url.scheme(), "http" | "https"));
    let Some(mut url) = url.filter(|_| !text.contains(char::is_whitespace)) else {
        return Err(node
            .place
            .error("must be a URL such as https://keystone.example.org:5000/v3"));
    };
    if !url.username().is_empty() || url.password().is_some() || url.query().is_some() {
        return Err(node.place.error("must hold no user, password or query"));
    }
    if text.contains('{') {
        return Err(node
            .place
            .error("only {region_name} is filled in, and only with a region"));
    }
    let path = url.path().trim_end_matches('/');
    if path.ends_with("/v2.0") {
        return Err(node
            .place
            .error("CAPO needs Keystone v3; end the URL in /v3"));
    }
    let path = format!("{}/v3", path.strip_suffix("/v3").unwrap_or(path));
    url.set_path(&path);
    url.set_fragment(None);
    Ok(url)
}
