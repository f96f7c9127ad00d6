//! Builds nodes from the parser's events, within the limits.

use std::collections::{HashMap, HashSet};

use serde_json::Value;
use serde_saphyr::granit_parser::{
    ErrorKind, Event, Options, Parser, ScalarStyle, ScanError, StrInput, Tag,
};

use super::{
    Content, Entry, Error, MAX_BYTES, MAX_DEPTH, MAX_KEY_BYTES, MAX_VALUES, Node, Problem, scalar,
};

const NO_BREAK_SPACE: char = '\u{a0}';

pub(super) fn documents(text: &str) -> Result<Vec<Node>, Error> {
    if text.len() > MAX_BYTES {
        return Err(Problem::TooLarge.into());
    }
    let text = text.trim_start_matches('\u{feff}');
    build(text).map_err(|error| match (&error.problem, error.line) {
        (Problem::Syntax(_), Some(line)) => pasting_fault(text, line).unwrap_or(error),
        _ => error,
    })
}

/// What pasting left on the line of a syntax error or just before, where the parser sees it late.
fn pasting_fault(text: &str, line: usize) -> Option<Error> {
    let mut near = (1..=line).zip(text.lines()).skip(line.saturating_sub(3));
    near.find_map(|(number, line)| {
        let content = line.trim_start_matches([' ', '-']);
        let after_key = content.split_once(':').map_or("", |(_, rest)| rest);
        let has_space = [content, after_key].map(|it| it.starts_with(NO_BREAK_SPACE));
        if line.starts_with("```") {
            Some(Problem::MarkdownFence.at(number))
        } else if has_space.contains(&true) && !content.starts_with('#') {
            Some(Problem::NoBreakSpace.at(number))
        } else {
            None
        }
    })
}

fn build(text: &str) -> Result<Vec<Node>, Error> {
    let mut options = Options::default();
    options.set_emit_comments(false);
    // As in Go: a block that ends with the file gains no newline.
    options.block_scalar_eof_without_line_feed = true;
    let mut builder = Builder {
        parser: Parser::new_from_str_with_options(text, options),
        anchors: HashMap::new(),
        values: 0,
        bytes: 0,
    };
    let mut documents = Vec::new();
    loop {
        match builder.next()? {
            (Event::StreamEnd { .. }, _) => return Ok(documents),
            (event, line) if event.is_node() => {
                let document = builder.node(event, line, 0)?;
                if !document.is_null() {
                    documents.push(document);
                }
            }
            _ => {}
        }
    }
}

struct Builder<'text> {
    parser: Parser<'text, StrInput<'text>>,
    anchors: HashMap<usize, Node>,
    values: usize,
    bytes: usize,
}

impl<'text> Builder<'text> {
    fn next(&mut self) -> Result<(Event<'text>, usize), Error> {
        match self.parser.next_event() {
            Some(Ok((event, span))) => Ok((event, span.start.line())),
            Some(Err(error)) => Err(syntax(&error)),
            None => Err(Problem::Syntax("the text ends too early".to_owned()).into()),
        }
    }

    fn node(&mut self, event: Event<'text>, line: usize, depth: usize) -> Result<Node, Error> {
        if let Some(anchor) = event.alias_id() {
            let node = self.anchors.get(&anchor).cloned();
            let node = node.ok_or_else(|| Problem::UnusableAlias.at(line))?;
            self.count_copy(&node, line, depth)?;
            return Ok(node);
        }
        self.count(
            event.scalar().map_or(0, |(text, _)| text.len()),
            line,
            depth,
        )?;
        let tag = event.tag();
        let fits = |name: &str| tag.is_none_or(|tag| tag.is_yaml_core_schema_tag(name));
        let content = match (&event, event.scalar()) {
            (_, Some((text, style))) => Content::Scalar {
                value: resolve(text, style, tag).map_err(|problem| problem.at(line))?,
                text: text.to_owned(),
            },
            (Event::SequenceStart { .. }, _) if fits("seq") => self.list(depth + 1)?,
            (Event::MappingStart { .. }, _) if fits("map") => self.map(depth + 1)?,
            _ => return Err(Problem::UnusableTag.at(line)),
        };
        let node = Node { line, content };
        if let Some(anchor) = event.anchor_id() {
            self.count_copy(&node, line, depth)?;
            self.anchors.insert(anchor, node.clone());
        }
        Ok(node)
    }

    fn list(&mut self, depth: usize) -> Result<Content, Error> {
        let mut items = Vec::new();
        loop {
            match self.next()? {
                (Event::SequenceEnd { .. }, _) => return Ok(Content::List(items)),
                (event, line) => items.push(self.node(event, line, depth)?),
            }
        }
    }

    fn map(&mut self, depth: usize) -> Result<Content, Error> {
        let mut entries = Vec::new();
        let mut merged = Vec::new();
        let mut lines = HashMap::new();
        loop {
            let (event, line) = self.next()?;
            if matches!(event, Event::MappingEnd { .. }) {
                break;
            }
            let bare = match event.scalar() {
                Some((text, ScalarStyle::Plain { .. })) => text,
                _ => "",
            };
            // It was meant as indentation, so the key would land at another level.
            if bare.starts_with(NO_BREAK_SPACE) {
                return Err(Problem::NoBreakSpace.at(line));
            }
            let is_merge = bare == "<<";
            let key = key_text(self.node(event, line, depth)?)?;
            let (event, value_line) = self.next()?;
            let node = self.node(event, value_line, depth)?;
            if is_merge {
                merged.extend(merged_entries(node).ok_or_else(|| Problem::UnusableMerge.at(line))?);
            } else if let Some(first) = lines.insert(key.clone(), line) {
                return Err(Problem::RepeatedKey { first }.at(line));
            } else {
                entries.push(Entry { key, line, node });
            }
        }
        let mut keys: HashSet<String> = lines.into_keys().collect();
        merged.retain(|entry: &Entry| keys.insert(entry.key.clone()));
        entries.append(&mut merged);
        Ok(Content::Map(entries))
    }

    fn count(&mut self, bytes: usize, line: usize, depth: usize) -> Result<(), Error> {
        self.values += 1;
        self.bytes += bytes;
        if depth > MAX_DEPTH {
            Err(Problem::TooDeep.at(line))
        } else if self.values > MAX_VALUES {
            Err(Problem::TooManyValues.at(line))
        } else if self.bytes > MAX_BYTES {
            Err(Problem::TooLarge.at(line))
        } else {
            Ok(())
        }
    }

    /// Copies count in full, so that a few lines of aliases cannot fill the memory.
    fn count_copy(&mut self, node: &Node, line: usize, depth: usize) -> Result<(), Error> {
        self.count(node.text().map_or(0, str::len), line, depth)?;
        for item in node.items().unwrap_or_default() {
            self.count_copy(item, line, depth + 1)?;
        }
        for entry in node.entries().unwrap_or_default() {
            self.count(entry.key.len(), line, depth)?;
            self.count_copy(&entry.node, line, depth + 1)?;
        }
        Ok(())
    }
}

fn resolve(text: &str, style: ScalarStyle, tag: Option<&Tag>) -> Result<Value, Problem> {
    match tag {
        Some(tag) => {
            let name = tag.suffix_in_namespace("tag:yaml.org,2002:");
            scalar::tagged(&name.ok_or(Problem::UnusableTag)?, text)
        }
        None if matches!(style, ScalarStyle::Plain { .. }) => scalar::plain(text),
        None => Ok(text.into()),
    }
}

fn key_text(key: Node) -> Result<String, Error> {
    match key.to_value() {
        Value::String(text) if text.len() > MAX_KEY_BYTES => Err(Problem::KeyTooLong.at(key.line)),
        Value::String(text) => Ok(text),
        value @ (Value::Bool(_) | Value::Number(_)) => Ok(value.to_string()),
        _ => Err(Problem::UnusableKey.at(key.line)),
    }
}

/// The entries that `<<` brings in; earlier ones take precedence.
fn merged_entries(node: Node) -> Option<Vec<Entry>> {
    let maps = match node.content {
        Content::List(items) => items,
        _ => vec![node],
    };
    let mut merged = Vec::new();
    for map in maps {
        let Content::Map(entries) = map.content else {
            return None;
        };
        merged.extend(entries);
    }
    Some(merged)
}

fn syntax(error: &ScanError) -> Error {
    let problem = match error.kind() {
        // The parser's own message would show the character.
        ErrorKind::UnexpectedCharacter { .. } => Problem::Syntax(
            "a character is not allowed here; put quotes around the value".to_owned(),
        ),
        ErrorKind::UnknownAnchor => Problem::UnusableAlias,
        ErrorKind::RecursionLimitExceeded => Problem::TooDeep,
        kind => Problem::Syntax(kind.to_string()),
    };
    problem.at(error.marker().line())
}
