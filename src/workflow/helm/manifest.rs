//! The text that Helm renders.

use config::premises::PodEdits;
use machinery::yaml;
use serde_json::Value;

/// Each document, and its object if that could name an image. What we cannot read is left to Helm.
fn documents(manifest: &str) -> impl Iterator<Item = (&str, Option<Value>)> {
    manifest.split("\n---\n").map(|text| {
        let may_name_one = text.to_lowercase().contains("image") || text.contains("reloader");
        (
            text,
            may_name_one.then(|| yaml::from_str(text).ok()).flatten(),
        )
    })
}

pub(super) fn objects(manifest: &str) -> Vec<Value> {
    documents(manifest)
        .filter_map(|(_, object)| object)
        .collect()
}

/// A document that needs no edit keeps its text.
pub(super) fn edit(manifest: &str, edits: &PodEdits) -> String {
    let edited = documents(manifest).map(|(text, object)| {
        let mut changed = object.clone();
        changed.iter_mut().for_each(|it| edits.apply(it));
        match changed.filter(|it| Some(it) != object.as_ref()) {
            Some(changed) => yaml::to_string(&changed).unwrap_or_else(|_| changed.to_string()),
            None => text.to_owned(),
        }
    });
    Vec::from_iter(edited).join("\n---\n")
}
