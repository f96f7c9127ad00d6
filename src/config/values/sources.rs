//! Merges `cluster.yaml`, the `-f` files and `--set` into one map of values, as Helm does.

use std::path::Path;

use super::assignment::{self, Typing};
use crate::directory::Source;
use crate::tree::{Lists, Tree};
use crate::{Error, Fault, Origin, Request, scalars};

/// The key under which an umbrella chart keeps this chart's values.
pub(crate) const UMBRELLA_KEY: &str = "openstack-cluster";

pub(crate) fn merge(
    cluster_file: &Source,
    request: &Request,
    notes: &mut Vec<String>,
) -> Result<Tree, Error> {
    let mut merged = Tree::empty_map(&cluster_file.origin);
    for document in cluster_file.documents()? {
        merged.merge(own_part(document, notes)?, Lists::Replace);
    }
    for path in &request.values_files {
        for document in Source::read(path, &path.to_string_lossy())?.documents()? {
            let mut values = own_part(document, notes)?;
            anchor_certificates(&mut values, path);
            merged.merge(values, Lists::Replace);
        }
    }
    for (argument, typing) in assignments(request) {
        assignment::apply(argument, typing, &mut merged)?;
    }
    // A missing key is missing from cluster.yaml, whichever file came last.
    merged.origin = cluster_file.origin.clone();
    Ok(merged)
}

/// A cloud's `cacert` is relative to the file that names it, which the merge would forget.
fn anchor_certificates(values: &mut Tree, file: &Path) {
    let clouds = values.get_mut("clouds").into_iter();
    for cloud in clouds.flat_map(Tree::children_mut) {
        let relative = cloud
            .text_at("cacert")
            .filter(|path| !path.starts_with('~'));
        let anchored = relative.and_then(|it| std::path::absolute(file.parent()?.join(it)).ok());
        if let Some((anchored, cacert)) = anchored.zip(cloud.get_mut("cacert")) {
            *cacert = Tree::new(anchored.to_string_lossy(), &cacert.origin);
        }
    }
}

/// For a `cluster.yaml` that holds manifests.
pub(crate) fn refuse_any(request: &Request) -> Result<(), Fault> {
    let message = "adds values, but cluster.yaml holds manifests";
    if let Some(path) = request.values_files.first() {
        return Err(Origin::file(&path.to_string_lossy()).fault(format!("-f {message}")));
    }
    match assignments(request).next() {
        Some((_, typing)) => Err(typing.origin().fault(message)),
        None => Ok(()),
    }
}

fn assignments(request: &Request) -> impl Iterator<Item = (&String, Typing)> {
    let guessed = request.assignments.iter().map(|it| (it, Typing::Guessed));
    let text = request.text_assignments.iter().map(|it| (it, Typing::Text));
    guessed.chain(text)
}

/// All of a document or, if it is an umbrella chart's, the map that is meant for this chart.
fn own_part(mut document: Tree, notes: &mut Vec<String>) -> Result<Tree, Fault> {
    let Some(own) = document.remove(UMBRELLA_KEY) else {
        return scalars::map(&document);
    };
    let message = format!("has no effect; this file's values are those under {UMBRELLA_KEY}");
    notes.extend(
        document
            .entries()
            .map(|(_, other)| other.origin.warning(&message)),
    );
    match own.is_null() {
        true => Ok(Tree::empty_map(&own.origin)),
        false => scalars::map(&own),
    }
}
