//! The user's own add-ons: `addons.custom`, and the objects of `addons/`.

use std::path::Path;

use super::chosen::Chosen;
use super::switches::Switches;
use super::{Chart, Stage, chart, values};
use crate::directory::{self, Directory};
use crate::document::{self, Document};
use crate::fields::Fields;
use crate::scalars::{self, entries_of, label, one_of, text};
use crate::tree::Tree;
use crate::{Error, Fault, error, secret, validate};

const RELEASE: &str = "HelmRelease";
const MANIFESTS: &str = "Manifests";
/// Helm's limit.
const LONGEST_NAME: usize = 53;

/// None if the folder has no objects.
pub(super) fn folder(
    directory: &Directory,
    notes: &mut Vec<String>,
) -> Result<Option<Chosen>, Error> {
    let mut documents = Vec::new();
    for source in directory.folder("addons", notes)? {
        documents.extend(Document::all(source.documents()?)?);
    }
    let objects = in_order(documents)?;
    Ok((!objects.is_empty()).then(|| Chosen {
        stage: Stage::First,
        objects,
        ..Chosen::new("addons/", "default")
    }))
}

pub(super) fn read(fields: &mut Fields, dir: &Path, switches: &Switches) -> Vec<Chosen> {
    let written = fields.optional("custom", entries_of(scalars::map));
    let mut addons = Vec::new();
    for (name, tree) in written.into_iter().flatten() {
        if !scalars::is_label(&name) || name.len() > LONGEST_NAME {
            let rule = scalars::LABEL_RULE.replace("63", &LONGEST_NAME.to_string());
            fields.refuse(tree.fault(format!("the name {rule}")));
        }
        if let Some(entry) = switches.on().find(|entry| entry.name == name) {
            let message = format!(
                "addons.{} is on, and has this name; choose another",
                entry.key
            );
            fields.refuse(tree.fault(message));
        }
        addons.extend(fields.nested(&tree, |fields| addon(fields, &name, dir)));
    }
    addons
}

fn addon(fields: &mut Fields, name: &str, dir: &Path) -> Option<Chosen> {
    let kind = fields.required("kind", one_of(&[RELEASE, MANIFESTS]));
    fields.require("spec");
    // Without a kind, there is no telling which keys are right.
    fields.raw("spec").filter(|_| !kind.is_empty())?;
    fields.section("spec", |fields| {
        let mut chosen = Chosen::new(name, &fields.required("namespace", label));
        if kind == RELEASE {
            chosen.chart = Some(fields.section("chart", |fields| own_chart(fields, dir)));
            chosen.values = values::read(fields);
            return Some(chosen);
        }
        let files = fields.required("manifests", entries_of(parse));
        let documents = files.into_iter().flat_map(|(_, documents)| documents);
        match within(&chosen.namespace, documents.collect(), fields) {
            Ok(objects) => chosen.objects = objects,
            Err(Error::Invalid(faults)) => faults.into_iter().for_each(|it| fields.refuse(it)),
            Err(other) => fields.refuse(fields.origin().fault(other.to_string())),
        }
        Some(chosen)
    })
}

fn own_chart(fields: &mut Fields, dir: &Path) -> Chart {
    if fields.raw("path").is_none() {
        for key in ["repo", "name", "version"] {
            fields.require(key);
        }
    }
    chart::read(fields, Chart::default(), dir)
}

/// The objects in a block of text, whose lines follow that of its key.
fn parse(tree: &Tree) -> Result<Vec<Document>, Fault> {
    let (_, start) = tree.origin.position();
    let line = |line| Some(start? + line);
    Document::all(directory::parse(&text(tree)?, &tree.origin, &line)?)
}

/// The objects, in `namespace` unless they name another, and that Namespace too.
fn within(
    namespace: &str,
    mut documents: Vec<Document>,
    fields: &Fields,
) -> Result<Vec<Tree>, Error> {
    for document in documents.iter_mut().filter(|it| !is_foundation(it)) {
        // The API server drops it from an object whose kind has no namespaces.
        if document.tree.text_at("metadata.namespace").is_none() {
            document.tree.put("metadata.namespace", namespace);
        }
    }
    if document::find(&documents, "Namespace", namespace).is_none() {
        documents.push(Document::new("v1", "Namespace", namespace, fields.origin()));
    }
    in_order(documents)
}

/// As written, with those first that others live in or are defined by.
fn in_order(mut documents: Vec<Document>) -> Result<Vec<Tree>, Error> {
    error::report(document::duplicates(&documents))?;
    // The cluster's own refusal would quote the value.
    let mut built_in = documents.iter().filter(|it| validate::is_built_in(it));
    built_in.try_for_each(secret::check)?;
    documents.sort_by_key(|document| !is_foundation(document));
    Ok(documents.into_iter().map(|it| it.tree).collect())
}

fn is_foundation(document: &Document) -> bool {
    matches!(&*document.kind, "Namespace" | "CustomResourceDefinition")
}
