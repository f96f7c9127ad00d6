//! clusterctl's substitution, which works on the text before it is parsed.

use machinery::yaml;

use super::{Variables, function};
use crate::directory::{self, Source};
use crate::tree::Tree;
use crate::{Fault, Origin};

const MAX_NESTING: usize = 8;
const MAX_USES: usize = 10_000;
const SYNTAX: &str = "clusterctl could not substitute this either; \
                      write $${ for a ${ that the node should see";
/// In clusterctl, `:?` and `:+` mean the same as the others.
const DEFAULTS: [&str; 5] = [":=", ":-", ":?", ":+", "="];
/// None follows one that it starts with.
const FUNCTIONS: [&str; 14] = [
    "}", ",,", ",", "^^", "^", "%%", "%", "##", "#", "//", "/#", "/%", "/", ":",
];

/// A file after substitution.
pub(crate) struct Expanded {
    origin: Origin,
    text: String,
    spans: Vec<Span>,
}

/// The first and last line of a variable, either or both of whose forms have several.
struct Span {
    written: (usize, usize),
    expanded: (usize, usize),
}

impl Expanded {
    pub(crate) fn documents(&self) -> Result<Vec<Tree>, Fault> {
        directory::parse(&self.text, &self.origin, &|line| Some(self.written(line)))
    }

    /// The line of the file that a line of the text comes from.
    fn written(&self, line: usize) -> usize {
        let begun = self.spans.partition_point(|span| span.expanded.0 < line);
        match self.spans.get(begun.wrapping_sub(1)) {
            Some(span) if line < span.expanded.1 => span.written.0,
            Some(span) => span.written.1 + (line - span.expanded.1),
            None => line,
        }
    }
}

pub(super) fn expand(source: &Source, variables: &mut Variables) -> Result<Expanded, Fault> {
    let mut scanner = Scanner {
        rest: &source.text,
        origin: source.origin.clone(),
        variables,
        uses: 0,
        bytes: source.text.len(),
    };
    let (mut text, mut spans) = (String::new(), Vec::new());
    let (mut written, mut expanded) = (1, 1);
    while let Some(start) = scanner.rest.find('$') {
        let (plain, from_sign) = scanner.rest.split_at(start);
        text += plain;
        written += line_breaks(plain);
        expanded += line_breaks(plain);
        scanner.rest = from_sign;
        if !scanner.eat("${") {
            scanner.first_of(&["$$", "$"]);
            text.push('$');
            continue;
        }
        scanner.origin = source.origin.at_line(Some(written));
        let value = scanner.variable(1, true)?;
        let consumed = from_sign.strip_suffix(scanner.rest).unwrap_or_default();
        let span = Span {
            written: (written, written + line_breaks(consumed)),
            expanded: (expanded, expanded + line_breaks(&value)),
        };
        if (span.written.1, span.expanded.1) != (written, expanded) {
            (written, expanded) = (span.written.1, span.expanded.1);
            spans.push(span);
        }
        text += &value;
    }
    Ok(Expanded {
        origin: source.origin.clone(),
        text: text + scanner.rest,
        spans,
    })
}

fn line_breaks(text: &str) -> usize {
    text.bytes().filter(|byte| *byte == b'\n').count()
}

struct Scanner<'a, 'b> {
    rest: &'a str,
    /// Where the outermost variable starts.
    origin: Origin,
    variables: &'a mut Variables<'b>,
    uses: usize,
    /// Of the file and of all values so far.
    bytes: usize,
}

impl Scanner<'_, '_> {
    /// Expands what follows `${`. A default that goes unused is not `needed`.
    fn variable(&mut self, depth: usize, needed: bool) -> Result<String, Fault> {
        self.uses += 1;
        if depth > MAX_NESTING {
            return Err(self.fault(format!("variables are nested more than {MAX_NESTING} deep")));
        } else if self.uses > MAX_USES {
            return Err(self.fault(format!("more than {MAX_USES} uses of variables")));
        }
        let wants_length = self.eat("#");
        let name = self.name()?;
        if !wants_length && self.first_of(&DEFAULTS).is_some() {
            let value = self.look_up(&name, true)?;
            let value = value.filter(|value| !value.is_empty());
            let default = self.argument('}', &[], depth, needed && value.is_none())?;
            return Ok(value.unwrap_or(default));
        }
        let operator = self.first_of(&FUNCTIONS);
        let operator = operator.filter(|operator| !wants_length || *operator == "}");
        let operator = operator.ok_or_else(|| self.fault(SYNTAX))?;
        let value = self.look_up(&name, false)?;
        if value.is_none() && needed {
            let origin = self.origin.clone();
            self.variables.unset.entry(name).or_insert(origin);
        }
        let value = value.unwrap_or_default();
        let length = value.len();
        let result = match operator {
            "}" if wants_length => Ok(length.to_string()),
            "}" => Ok(value),
            "," | ",," | "^" | "^^" if self.eat("}") => Ok(function::change_case(&value, operator)),
            "," | ",," | "^" | "^^" => Err(SYNTAX.to_owned()),
            ":" => function::slice(&value, &self.argument('}', &[], depth, needed)?),
            "#" | "##" | "%" | "%%" => {
                function::trim(&value, operator, &self.argument('}', &[], depth, needed)?)
            }
            _ => {
                let escapes = ["\\/", "\\\\", "$$"];
                let old = self.argument('/', &escapes, depth, needed)?;
                let new = self.argument('}', &escapes, depth, needed)?;
                function::replace(&value, operator, &old, &new)
            }
        };
        let result = result.map_err(|problem| self.fault(problem))?;
        self.count(result.len().saturating_sub(length))?;
        Ok(result)
    }

    fn look_up(&mut self, name: &str, has_default: bool) -> Result<Option<String>, Fault> {
        let value = self.variables.get(name, has_default)?;
        self.count(value.as_ref().map_or(0, String::len))?;
        Ok(value)
    }

    fn count(&mut self, bytes: usize) -> Result<(), Fault> {
        self.bytes += bytes;
        match self.bytes > yaml::MAX_BYTES {
            true => Err(self.fault(yaml::Problem::TooLarge.to_string())),
            false => Ok(()),
        }
    }

    /// Old templates have spaces around it.
    fn name(&mut self) -> Result<String, Fault> {
        let start = self.rest.trim_start();
        let after = start.trim_start_matches(|it: char| it.is_alphanumeric() || it == '_');
        self.rest = after.trim_start();
        let name = start.strip_suffix(after).filter(|name| !name.is_empty());
        name.map(str::to_owned).ok_or_else(|| self.fault(SYNTAX))
    }

    /// Expands up to `end`, and skips that. Each of `escapes` stands for its last character.
    fn argument(
        &mut self,
        end: char,
        escapes: &[&'static str],
        depth: usize,
        needed: bool,
    ) -> Result<String, Fault> {
        let mut text = String::new();
        loop {
            if let Some(escape) = self.first_of(escapes) {
                text.extend(escape.chars().last());
            } else if self.eat("${") {
                text += &self.variable(depth + 1, needed)?;
            } else {
                let mut characters = self.rest.chars();
                let next = characters.next();
                self.rest = characters.as_str();
                match next {
                    Some(character) if character == end => return Ok(text),
                    Some('}') => return Err(self.fault(SYNTAX)),
                    Some(character) => text.push(character),
                    None => return Err(self.fault("a ${ is not closed")),
                }
            }
        }
    }

    fn eat(&mut self, prefix: &str) -> bool {
        let stripped = self.rest.strip_prefix(prefix);
        stripped.map(|after| self.rest = after).is_some()
    }

    fn first_of(&mut self, prefixes: &[&'static str]) -> Option<&'static str> {
        prefixes.iter().copied().find(|prefix| self.eat(prefix))
    }

    fn fault(&self, message: impl Into<String>) -> Fault {
        self.origin.fault(message)
    }
}
