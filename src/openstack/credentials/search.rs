//! Finds the files, and the cloud in them.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::document::{self, Map, Node};
use super::error::{CredentialsError, Place};
use super::{Search, environment};

const DEFAULT_CLOUD: &str = "openstack";
const MAX_FILE_BYTES: u64 = 1 << 20;

pub(super) struct Found {
    pub(super) name: String,
    pub(super) entry: Map,
    pub(super) source: String,
}

pub(super) fn find(
    search: &Search<'_>,
    preferred: Option<&str>,
) -> Result<Found, CredentialsError> {
    let wanted = search.cloud.filter(|name| !name.is_empty());
    let wanted = wanted.or_else(|| environment::get(search.environment, "OS_CLOUD"));
    let folders = standard_folders(search.environment);
    let Some(path) = locate(search, "clouds", "OS_CLIENT_CONFIG_FILE", &folders) else {
        return from_variables(search, wanted, &folders);
    };
    let mut clouds = clouds_of(&load(&path)?)?;
    let wanted = wanted.or(preferred.filter(|name| clouds.get(name).is_some()));

    let beside = path.parent().map(Path::to_owned);
    let folders: Vec<PathBuf> = beside.into_iter().chain(folders).collect();
    let secure = match locate(search, "secure", "OS_CLIENT_SECURE_FILE", &folders) {
        Some(path) => Some((secrets_of(&load(&path)?)?, path)),
        None => None,
    };
    // A cloud that only secure.yaml has can be named, but is never the default.
    if let (Some(name), Some((secrets, _))) = (wanted, &secure)
        && let Some(entry) = secrets.get(name)
    {
        clouds
            .entries
            .entry(name.to_owned())
            .or_insert_with(|| entry.clone());
    }

    let (name, mut entry) = choose(&clouds, wanted)?;
    let mut source = format!("cloud {name} of {}", path.display());
    if let Some((secrets, path)) = &secure
        && let Some(secret) = secrets.get(&name)
    {
        entry.overlay(secret.map()?);
        source = format!("{source} and {}", path.display());
    }
    Ok(Found {
        name,
        entry,
        source,
    })
}

fn from_variables(
    search: &Search<'_>,
    wanted: Option<&str>,
    folders: &[PathBuf],
) -> Result<Found, CredentialsError> {
    let Some(entry) = environment::entry(search.environment) else {
        let folders: Vec<_> = folders
            .iter()
            .map(|path| path.display().to_string())
            .collect();
        return Err(Place::file(&search.dir.join("clouds.yaml")).error(format!(
            "not found, so there are no OpenStack credentials. Put the file there or in one of \
             {}; or set OS_CLIENT_CONFIG_FILE; or source an openrc file",
            folders.join(", ")
        )));
    };
    Ok(Found {
        name: wanted.unwrap_or(DEFAULT_CLOUD).to_owned(),
        entry,
        source: "the OS_* environment variables".to_owned(),
    })
}

fn standard_folders(variables: &BTreeMap<String, String>) -> Vec<PathBuf> {
    let under = |name, folder| Some(Path::new(environment::get(variables, name)?).join(folder));
    let folders = [
        Some(PathBuf::from(".")),
        under("XDG_CONFIG_HOME", "openstack"),
        under("HOME", ".config/openstack"),
        Some(PathBuf::from("/etc/openstack")),
    ];
    folders.into_iter().flatten().collect()
}

/// A file that the variable names is taken even if absent, lest another cloud's be used.
fn locate(search: &Search<'_>, stem: &str, variable: &str, folders: &[PathBuf]) -> Option<PathBuf> {
    let within = |folder: &Path| {
        ["yaml", "yml", "json"]
            .iter()
            .map(|extension| folder.join(format!("{stem}.{extension}")))
            .find(|path| path.symlink_metadata().is_ok())
    };
    within(search.dir)
        .or_else(|| environment::get(search.environment, variable).map(PathBuf::from))
        .or_else(|| folders.iter().find_map(|folder| within(folder)))
}

pub(super) fn read_text(path: &Path) -> io::Result<String> {
    let text = io::read_to_string(File::open(path)?.take(MAX_FILE_BYTES + 1))?;
    if text.len() as u64 > MAX_FILE_BYTES {
        return Err(io::Error::other("it is larger than 1 MiB"));
    }
    Ok(text)
}

fn load(path: &Path) -> Result<Node, CredentialsError> {
    let place = Place::file(path);
    let text = read_text(path).map_err(|error| place.error(format!("cannot be read: {error}")))?;
    document::parse(&text, &place)
}

pub(super) fn clouds_of(document: &Node) -> Result<Map, CredentialsError> {
    match document.map()?.get("clouds") {
        Some(clouds) => clouds.map(),
        None => Err(document
            .place
            .error("has no cloud under a top-level `clouds:` key")),
    }
}

fn secrets_of(document: &Node) -> Result<Map, CredentialsError> {
    if document.is_empty() {
        document.map()
    } else {
        clouds_of(document)
    }
}

pub(super) fn choose(
    clouds: &Map,
    wanted: Option<&str>,
) -> Result<(String, Map), CredentialsError> {
    let names: Vec<&str> = clouds.entries.keys().map(String::as_str).collect();
    let name = match (wanted, names.as_slice()) {
        (Some(name), _) | (None, &[name]) => name,
        (None, _) => DEFAULT_CLOUD,
    };
    if let Some(entry) = clouds.entries.get(name) {
        return Ok((name.to_owned(), entry.map()?));
    }
    let list = names.join(", ");
    Err(clouds.place.error(match wanted {
        _ if names.is_empty() => "is empty".to_owned(),
        Some(name) => format!("has no cloud named {name}, only: {list}"),
        None => format!("has several clouds; choose one with --os-cloud or OS_CLOUD: {list}"),
    }))
}
