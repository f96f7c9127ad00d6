//! Regular expressions in Go's dialect, compiled on first use.

use std::sync::{Arc, OnceLock};

use regex::{Regex, RegexBuilder};

const SMALL_PROGRAM_BYTES: usize = 256 << 10;

#[derive(Debug)]
pub(super) struct Pattern {
    pub(super) source: Arc<String>,
    compiled: OnceLock<Box<Result<Regex, regex::Error>>>,
}

impl Pattern {
    pub(super) fn new(source: String) -> Self {
        Self {
            source: source.into(),
            compiled: OnceLock::new(),
        }
    }

    pub(super) fn regex(&self) -> &Result<Regex, regex::Error> {
        self.compiled
            .get_or_init(|| Box::new(Regex::new(&from_go(&self.source))))
    }
}

/// For a pattern that comes from an object, and so must be quick to compile.
pub(super) fn compile_small(source: &str) -> Option<Regex> {
    let mut builder = RegexBuilder::new(&from_go(source));
    builder.size_limit(SMALL_PROGRAM_BYTES).build().ok()
}

/// In Go, `\d`, `\w`, `\s` and `\b` are ASCII, classes neither nest nor intersect, `\Q` quotes,
/// and a brace that counts nothing is a literal.
fn from_go(source: &str) -> String {
    let mut output = String::new();
    let mut in_class = false;
    let mut rest = source;
    while let Some(first) = rest.chars().next() {
        let token = token(rest, in_class);
        rest = &rest[token.len()..];
        match token {
            r"\d" => output.push_str("[0-9]"),
            r"\D" => output.push_str("[^0-9]"),
            r"\w" => output.push_str("[0-9A-Za-z_]"),
            r"\W" => output.push_str("[^0-9A-Za-z_]"),
            r"\s" => output.push_str(r"[\t\n\f\r ]"),
            r"\S" => output.push_str(r"[^\t\n\f\r ]"),
            r"\b" | r"\B" => output.extend(["(?-u:", token, ")"]),
            r"\<" | r"\>" => output.push_str(&token[1..]),
            _ if token.starts_with(r"\Q") => {
                let quoted = &token[2..];
                output.push_str(&regex::escape(quoted.strip_suffix(r"\E").unwrap_or(quoted)));
            }
            "{" | "}" => output.extend(["\\", token]),
            "[" | "&" | "~" if in_class => output.extend(["\\", token]),
            _ => {
                in_class = if in_class { token != "]" } else { first == '[' };
                output.push_str(token);
            }
        }
    }
    output
}

/// The start of `text` that must be read as one piece.
fn token(text: &str, in_class: bool) -> &str {
    let through = |end: &str| text.find(end).map(|position| position + end.len());
    let characters = |count| text.chars().take(count).map(char::len_utf8).sum();
    let length = match text.as_bytes() {
        [b'\\', b'p' | b'P' | b'x', b'{', ..] => through("}"),
        [b'\\', b'Q', ..] => through(r"\E").or(Some(text.len())),
        [b'\\', ..] => Some(characters(2)),
        [b'[', b':', ..] if in_class => through(":]"),
        [b'[', b'^', b']', ..] if !in_class => Some(3),
        [b'[', b']', ..] if !in_class => Some(2),
        [b'{', b'0'..=b'9', ..] if !in_class => through("}").filter(|end| {
            let is_count = |c: char| c.is_ascii_digit() || c == ',';
            text[1..end - 1].chars().all(is_count)
        }),
        _ => None,
    };
    &text[..length.unwrap_or(characters(1))]
}
