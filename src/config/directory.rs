//! The files of a cluster's directory, as text.

use std::path::{Path, PathBuf};
use std::{fs, io};

use machinery::yaml;

use crate::tree::Tree;
use crate::{Error, Fault, Origin};

/// A file's text, under the name that messages give it.
pub(crate) struct Source {
    pub(crate) origin: Origin,
    pub(crate) text: String,
}

impl Source {
    pub(crate) fn read(path: &Path, name: &str) -> Result<Self, Error> {
        Ok(Self {
            origin: Origin::file(name),
            text: yaml::read_file(path).map_err(unreadable(path))?,
        })
    }

    /// Every document that is not empty.
    pub(crate) fn documents(&self) -> Result<Vec<Tree>, Fault> {
        parse(&self.text, &self.origin, &Some)
    }

    /// The one document. An empty file is an empty map.
    pub(crate) fn document(&self) -> Result<Tree, Fault> {
        only(self.documents()?, &self.origin)
    }
}

/// A file of `manifests/` in the source tree. It speaks for `origin`, with no line numbers.
pub(crate) fn built_in(text: &str, origin: &Origin) -> Result<Tree, Fault> {
    only(parse(text, origin, &|_| None)?, origin)
}

/// `line` turns a line of `text` into one of the user's file.
pub(crate) fn parse(
    text: &str,
    origin: &Origin,
    line: &impl Fn(usize) -> Option<usize>,
) -> Result<Vec<Tree>, Fault> {
    let nodes = yaml::nodes(text).map_err(|error| {
        let problem = match error.problem {
            yaml::Problem::RepeatedKey { first } => yaml::Problem::RepeatedKey {
                first: line(first).unwrap_or(first),
            },
            other => other,
        };
        let origin = origin.at_line(error.line.and_then(line));
        origin.fault(problem.to_string())
    })?;
    let tree = |node: &yaml::Node| Tree::from_node(node, origin.at_line(line(node.line)), line);
    Ok(nodes.iter().map(tree).collect())
}

fn only(documents: Vec<Tree>, origin: &Origin) -> Result<Tree, Fault> {
    let mut documents = documents.into_iter();
    let first = documents.next().unwrap_or_else(|| Tree::empty_map(origin));
    match documents.next() {
        Some(second) => Err(second.fault(yaml::Problem::SeveralDocuments.to_string())),
        None => Ok(first),
    }
}

pub(crate) struct Directory {
    /// Absolute, with links resolved, so that the base name is the same from anywhere.
    pub(crate) path: PathBuf,
}

impl Directory {
    pub(crate) fn open(path: &Path) -> Result<Self, Error> {
        fs::read_dir(path).map_err(unreadable(path))?;
        let path = path.canonicalize().map_err(unreadable(path))?;
        Ok(Self { path })
    }

    pub(crate) fn base_name(&self) -> String {
        let name = self.path.file_name().unwrap_or_default();
        name.to_string_lossy().into_owned()
    }

    /// A broken link counts, so that reading it fails aloud.
    pub(crate) fn has(&self, name: &str) -> bool {
        self.path.join(name).symlink_metadata().is_ok()
    }

    /// The file `STEM.yaml`, if there is one.
    pub(crate) fn file(&self, stem: &str) -> Result<Option<Source>, Error> {
        let (name, misnamed) = (format!("{stem}.yaml"), format!("{stem}.yml"));
        if self.has(&misnamed) {
            let fault = Origin::file(&misnamed).fault(format!("this file must be named {name}"));
            return Err(fault.into());
        }
        let read = || Source::read(&self.path.join(&name), &name);
        self.has(&name).then(read).transpose()
    }

    /// The YAML files of a folder, by name. Whatever else is there gets a note, unless it is hidden.
    pub(crate) fn folder(&self, name: &str, notes: &mut Vec<String>) -> Result<Vec<Source>, Error> {
        if !self.has(name) {
            return Ok(Vec::new());
        }
        let folder = self.path.join(name);
        let mut entries: Vec<fs::DirEntry> = fs::read_dir(&folder)
            .and_then(Iterator::collect)
            .map_err(unreadable(&folder))?;
        entries.sort_by_key(fs::DirEntry::file_name);
        let mut sources = Vec::new();
        for entry in entries {
            let file = entry.file_name().to_string_lossy().into_owned();
            let shown = format!("{name}/{file}");
            let lowercase = file.to_lowercase();
            if file.starts_with('.') {
                continue;
            } else if lowercase.ends_with(".yaml") || lowercase.ends_with(".yml") {
                sources.push(Source::read(&entry.path(), &shown)?);
            } else {
                notes.push(Origin::file(&shown).warning("not read: it is no .yaml or .yml file"));
            }
        }
        Ok(sources)
    }
}

fn unreadable(path: &Path) -> impl FnOnce(io::Error) -> Error {
    let path = path.to_owned();
    |reason| Error::Unreadable { path, reason }
}
