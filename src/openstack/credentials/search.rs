//! Finds the files.

use std::env;
use std::path::{Path, PathBuf};

use machinery::yaml;

use super::clouds::Clouds;
use super::document::{self, Node};
use super::environment::{self, Variables};
use super::error::{CredentialsError, Place};
use super::{Hints, Search};

/// `None` if an openrc's variables are to serve. `is_named` says that the user chose a cloud.
pub(super) fn find(
    search: &Search<'_>,
    hints: &Hints<'_>,
    is_named: bool,
) -> Result<Option<Clouds>, CredentialsError> {
    let mut folders = standard_folders(search.environment);
    // As in openstacksdk, a sourced openrc comes before a file that merely lies around.
    let has_openrc = environment::entry(search.environment).is_some();
    let elsewhere = match has_openrc && !is_named {
        true => &[][..],
        false => &folders,
    };
    let listed = match hints.clouds {
        Some(clouds) => {
            let (text, place) = (clouds.to_string(), Place::values(search.dir));
            Some(document::parse(&text, &place)?.map()?)
        }
        None => match locate(search, "clouds", "OS_CLIENT_CONFIG_FILE", elsewhere) {
            Some(path) => Some(Clouds::listed_in(&load(&path)?)?),
            None if has_openrc && !is_named => return Ok(None),
            None => None,
        },
    };

    let beside = listed.as_ref().and_then(|listed| listed.place.folder());
    folders.splice(..0, beside.map(Path::to_owned));
    let secure = locate(search, "secure", "OS_CLIENT_SECURE_FILE", &folders);
    let secure = secure.map(|path| load(&path)).transpose()?;
    let secure = secure.filter(|document| !document.is_empty());
    let secure = secure.as_ref().map(Clouds::listed_in).transpose()?;
    match (listed, secure) {
        (Some(listed), secure) => Ok(Some(Clouds { listed, secure })),
        (None, Some(listed)) => Ok(Some(Clouds {
            listed,
            secure: None,
        })),
        (None, None) => Err(not_found(search, &folders, has_openrc)),
    }
}

fn not_found(search: &Search<'_>, folders: &[PathBuf], has_openrc: bool) -> CredentialsError {
    let folders: Vec<_> = folders.iter().map(|it| it.to_string_lossy()).collect();
    let otherwise = match has_openrc {
        true => "name no cloud with --os-cloud or OS_CLOUD, to use the openrc's variables",
        false => "source an openrc file",
    };
    Place::file(&search.dir.join("clouds.yaml")).error(format!(
        "not found, so there are no OpenStack credentials. Put the file there or in one of {}; \
         or set OS_CLIENT_CONFIG_FILE; or {otherwise}",
        folders.join(", ")
    ))
}

fn standard_folders(variables: &Variables) -> Vec<PathBuf> {
    let under = |name, folder| Some(Path::new(environment::get(variables, name)?).join(folder));
    let own = [
        Some(PathBuf::from(".")),
        under("XDG_CONFIG_HOME", "openstack"),
        under("HOME", ".config/openstack"),
    ];
    let site = environment::get(variables, "XDG_CONFIG_DIRS").unwrap_or("/etc/xdg");
    let site = env::split_paths(site).chain([PathBuf::from("/etc")]);
    let site = site.map(|folder| folder.join("openstack"));
    own.into_iter().flatten().chain(site).collect()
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

fn load(path: &Path) -> Result<Node, CredentialsError> {
    let place = Place::file(path);
    let text = yaml::read_file(path);
    let text = text.map_err(|error| place.error(format!("cannot be read: {error}")))?;
    document::parse(&text, &place)
}
