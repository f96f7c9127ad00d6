//! Hands out the admin's kubeconfig, or adds it to the user's own.

use std::collections::BTreeMap;
use std::fs::{self, DirBuilder, File};
use std::io::{self, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use machinery::yaml;
use serde::Serialize;
use serde_json::Value;

use super::{Error, merge};
use crate::Sink;
use crate::progress::Progress;

pub(super) const ADMIN_KUBECONFIG: &str = "auth/kubeconfig";

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Merged {
    pub file: PathBuf,
    pub context: String,
    pub is_current: bool,
    pub changed: bool,
}

/// As text, and parsed.
pub fn kubeconfig(dir: &Path, sink: Sink) -> Result<(String, Value), Error> {
    let path = dir.join(ADMIN_KUBECONFIG);
    if !path.exists() {
        return Err(Error::NoKubeconfig(path));
    }
    let text = capi::kubeconfig::read(&path).map_err(crate::Error::from)?;
    if let Some(end) = capi::kubeconfig::expiry(&text).filter(|end| *end < Timestamp::now()) {
        let warning = format!("its certificate ran out at {end}; `capo-boot up` issues a new one");
        Progress::new(sink).warn(warning);
    }
    let value = yaml::from_str(&text).map_err(crate::Error::from)?;
    Ok((text, value))
}

/// Adds `ours` to the file to which kubectl would add an entry.
pub fn merge_kubeconfig(
    ours: &Value,
    environment: &BTreeMap<String, String>,
) -> Result<Merged, Error> {
    let variable = |name: &str| environment.get(name).filter(|value| !value.is_empty());
    let mut paths = match (variable("KUBECONFIG"), variable("HOME")) {
        (Some(list), _) => std::env::split_paths(list).collect(),
        (None, Some(home)) => vec![Path::new(home).join(".kube/config")],
        (None, None) => Vec::new(),
    };
    paths.retain(|path| !path.as_os_str().is_empty());
    let file = paths.iter().find(|path| path.exists()).or(paths.last());
    let file = file.ok_or(Error::NoHome)?;
    let refused = |reason: String| Error::Unmergeable {
        path: file.clone(),
        reason,
    };
    let unwritable = |error| Error::Unwritable(file.clone(), error);

    if file.metadata().is_ok_and(|it| !it.is_file()) {
        return Err(refused("it is not a regular file".into()));
    }
    let _lock = Lock::take(file).map_err(|error| match error.kind() {
        io::ErrorKind::AlreadyExists => refused("another program holds its .lock file".into()),
        _ => unwritable(error),
    })?;
    let text = match yaml::read_file(file) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => String::new(),
        read => read.map_err(|error| refused(format!("it cannot be read: {error}")))?,
    };
    let others = paths.iter().filter(|path| *path != file);
    let others = others.filter_map(|path| yaml::from_str(&yaml::read_file(path).ok()?).ok());
    let merged = merge::merge(&text, ours, &Vec::from_iter(others)).map_err(refused)?;
    let changed = merged.text != text;
    if changed {
        replace(file, &merged.text).map_err(unwritable)?;
    }
    Ok(Merged {
        file: file.clone(),
        context: merged.context,
        is_current: merged.is_current,
        changed,
    })
}

/// All or nothing, through a symbolic link, and for its owner alone, since it now holds our key.
fn replace(file: &Path, text: &str) -> io::Result<()> {
    let target = match file.is_symlink() {
        true => file.canonicalize()?,
        false => file.to_owned(),
    };
    let mut new = tempfile::NamedTempFile::new_in(target.with_file_name("."))?;
    new.write_all(text.as_bytes())?;
    new.as_file().sync_all()?;
    new.persist(target).map(drop).map_err(|it| it.error)
}

/// kubectl's own: a file beside the kubeconfig.
struct Lock(PathBuf);

impl Lock {
    fn take(file: &Path) -> io::Result<Self> {
        let folder = file.parent().unwrap_or(file);
        DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(folder)?;
        let path = file.with_added_extension("lock");
        File::create_new(&path)?;
        Ok(Self(path))
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // If it cannot be removed, the next program to want it says so.
        let _ = fs::remove_file(&self.0);
    }
}
