//! The manual's pages, parsed. The binary's unit tests use this too.

#![allow(dead_code, reason = "each crate's tests use a part of it")]

use std::fs;
use std::path::{Path, PathBuf};

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

#[derive(Default)]
pub(crate) struct Page {
    /// From the project's root.
    pub(crate) name: String,
    pub(crate) anchors: Vec<String>,
    pub(crate) links: Vec<String>,
    /// Each with its language.
    blocks: Vec<(String, String)>,
    /// Each table's rows below its head, with every cell as it is written.
    pub(crate) tables: Vec<Vec<Vec<String>>>,
}

pub(crate) fn project_file(name: impl AsRef<Path>) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(name)
}

/// The names in one of the project's folders, from its root.
pub(crate) fn entries(folder: &str) -> Vec<String> {
    let entries = fs::read_dir(project_file(folder)).unwrap();
    let names = entries.map(|entry| format!("{folder}/{}", entry.unwrap().file_name().display()));
    names.collect()
}

impl Page {
    pub(crate) fn all() -> Vec<Self> {
        let mut names = entries("docs");
        names.retain(|name| name.ends_with(".md"));
        let readmes = ["", "tests/fixtures/", "tests/inputs/", "tests/lab/"];
        names.extend(readmes.map(|folder| format!("{folder}README.md")));
        names.iter().map(|name| Self::read(name)).collect()
    }

    pub(crate) fn read(name: &str) -> Self {
        let source = fs::read_to_string(project_file(name)).unwrap();
        let mut page = Self {
            name: name.to_owned(),
            ..Self::default()
        };
        let (mut text, mut language, mut row) = (String::new(), String::new(), Vec::new());
        for (event, span) in Parser::new_ext(&source, Options::ENABLE_TABLES).into_offset_iter() {
            match event {
                Event::Text(more) | Event::Code(more) => text += &more,
                Event::Start(Tag::Heading { .. }) => text.clear(),
                Event::End(TagEnd::Heading(_)) => page.anchors.push(anchor(&text)),
                Event::Start(Tag::CodeBlock(kind)) => {
                    text.clear();
                    language = match kind {
                        CodeBlockKind::Fenced(language) => language.into_string(),
                        CodeBlockKind::Indented => String::new(),
                    };
                }
                Event::End(TagEnd::CodeBlock) => page.blocks.push((language.clone(), text.clone())),
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    page.links.push(dest_url.into_string());
                }
                Event::Start(Tag::Table(_)) => page.tables.push(Vec::new()),
                Event::Start(Tag::TableRow) => row.clear(),
                Event::Start(Tag::TableCell) => row.push(source[span].trim().to_owned()),
                Event::End(TagEnd::TableRow) => page.tables.last_mut().unwrap().push(row.clone()),
                _ => {}
            }
        }
        page
    }

    pub(crate) fn blocks(&self, language: &str) -> impl Iterator<Item = &str> {
        let blocks = self.blocks.iter().filter(move |(it, _)| it == language);
        blocks.map(|(_, text)| text.as_str())
    }

    pub(crate) fn shell_lines(&self) -> impl Iterator<Item = &str> {
        let sessions = self.blocks("console").flat_map(str::lines);
        let typed = sessions.filter_map(|line| line.strip_prefix("$ "));
        self.blocks("sh").flat_map(str::lines).chain(typed)
    }
}

/// As GitHub makes it of a heading.
fn anchor(heading: &str) -> String {
    let mut anchor = heading.to_lowercase().replace(' ', "-");
    anchor.retain(|it| it.is_alphanumeric() || matches!(it, '-' | '_'));
    anchor
}
