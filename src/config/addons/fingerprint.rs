//! Digests that change exactly when what is installed does.

use std::path::Path;
use std::{fs, io};

use serde_json::{Value, json};

use super::{Addon, Chart};
use crate::digest::sha256;

impl Addon {
    /// A SHA-256 of the objects, the chart and the values, Secrets included. A local chart counts by
    /// its content, so another checkout gives the same.
    pub fn fingerprint(&self) -> String {
        let release = self.release.as_ref().map(|release| {
            let chart = identity(&release.chart);
            let parts = [
                json!(release.name),
                json!(release.namespace),
                chart,
                release.values.clone(),
            ];
            Value::from_iter(
                parts
                    .into_iter()
                    .chain(release.edits.digest().map(Value::from)),
            )
        });
        sha256(json!([self.objects, release]).to_string())
    }
}

fn identity(chart: &Chart) -> Value {
    match &chart.repository {
        Some(repository) => json!([repository, chart.name, chart.version]),
        // One that cannot be read counts as changed, and Helm then says what is wrong with it.
        None => content(Path::new(&chart.name)).unwrap_or_default(),
    }
}

fn content(path: &Path) -> io::Result<Value> {
    if !path.is_dir() {
        return Ok(sha256(fs::read(path)?).into());
    }
    let mut entries = serde_json::Map::new();
    for entry in fs::read_dir(path)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        // Such as .git, which differs between checkouts.
        if !name.starts_with('.') || name == ".helmignore" {
            entries.insert(name, content(&entry.path())?);
        }
    }
    entries.sort_keys();
    Ok(entries.into())
}
