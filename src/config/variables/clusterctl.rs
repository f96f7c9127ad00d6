//! clusterctl's own configuration file, whose top-level keys are variables.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::Values;
use crate::directory::Source;
use crate::tree::Tree;
use crate::{Error, Fault, scalars};

#[derive(Default)]
pub(super) struct Configuration {
    file: String,
    /// By name in capitals, since case does not count.
    entries: BTreeMap<String, Tree>,
}

impl Configuration {
    /// Empty if there is no such file.
    pub(super) fn find(environment: &Values) -> Result<Self, Error> {
        let Some(path) = locate(environment) else {
            return Ok(Self::default());
        };
        let file = path.to_string_lossy().into_owned();
        let document = scalars::map(&Source::read(&path, &file)?.document()?)?;
        let entries = document.entries().filter(|(_, tree)| !tree.is_null());
        let entries = entries.map(|(name, tree)| (name.to_uppercase(), tree.clone()));
        Ok(Self {
            file,
            entries: entries.collect(),
        })
    }

    /// The value, and the file's name.
    pub(super) fn get(&self, capitals: &str) -> Result<Option<(String, String)>, Fault> {
        let value = self.entries.get(capitals).map(scalars::text).transpose()?;
        Ok(value.map(|value| (value, self.file.clone())))
    }
}

fn locate(environment: &Values) -> Option<PathBuf> {
    let folder = |variable| {
        let path = environment.get(variable).map(Path::new);
        path.filter(|path| path.is_absolute())
    };
    let home = folder("HOME");
    let settings = folder("XDG_CONFIG_HOME").map(Path::to_owned);
    let settings = settings.or(home.map(|home| home.join(".config")));
    let folders = [
        settings.map(|folder| folder.join("cluster-api")),
        home.map(|home| home.join(".cluster-api")),
    ];
    let names = ["clusterctl.json", "clusterctl.yaml", "clusterctl.yml"];
    let folders = folders.into_iter().flatten();
    let mut paths = folders.flat_map(|folder| names.map(|name| folder.join(name)));
    paths.find(|path| path.exists())
}
