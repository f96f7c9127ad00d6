//! A `chart` key: where the user wants a chart to come from.

use std::path::{Path, PathBuf};

use super::Chart;
use crate::Fault;
use crate::fields::Fields;
use crate::scalars::{self, flag, text};
use crate::tree::Tree;

const REMOTE_KEYS: [&str; 5] = ["repo", "name", "version", "caFile", "plainHttp"];

/// `default` with the user's keys over it. Paths are relative to `dir`.
pub(super) fn read(fields: &mut Fields, default: Chart, dir: &Path) -> Chart {
    if fields.raw("path").is_some() {
        for key in REMOTE_KEYS {
            if let Some(other) = fields.raw(key) {
                fields.refuse(other.fault("cannot be used together with `path`"));
            }
        }
        let path = fields.required("path", |tree| local_chart(tree, dir));
        return Chart {
            name: path.to_string_lossy().into_owned(),
            ..Chart::default()
        };
    }
    let repository = fields.optional("repo", repository).or(default.repository);
    let is_registry = repository
        .as_ref()
        .is_some_and(|url| url.starts_with("oci://"));
    let plain_http = |tree: &Tree| match flag(tree)? {
        true if !is_registry => Err(tree.fault("is for oci:// only; write http:// in `repo`")),
        plain => Ok(plain),
    };
    Chart {
        name: fields.optional("name", text).unwrap_or(default.name),
        version: fields.optional("version", text).or(default.version),
        ca_file: fields.optional("caFile", |tree| existing(tree, dir)),
        plain_http: fields.optional("plainHttp", plain_http).unwrap_or_default(),
        repository,
    }
}

fn repository(tree: &Tree) -> Result<String, Fault> {
    let url = scalars::text(tree)?;
    match url.trim_end_matches('/').split_once("://") {
        Some((scheme @ ("https" | "http" | "oci"), rest)) => Ok(format!("{scheme}://{rest}")),
        _ => {
            Err(tree.fault("must start with https://, http:// or oci://; a local chart has `path`"))
        }
    }
}

fn existing(tree: &Tree, dir: &Path) -> Result<PathBuf, Fault> {
    let path = dir.join(text(tree)?);
    path.canonicalize()
        .map_err(|error| tree.fault(format!("cannot read {}: {error}", path.display())))
}

fn local_chart(tree: &Tree, dir: &Path) -> Result<PathBuf, Fault> {
    let path = existing(tree, dir)?;
    if path.is_dir() && !path.join("Chart.yaml").is_file() {
        return Err(tree.fault(format!("{} has no Chart.yaml", path.display())));
    }
    Ok(path)
}
