//! clusterctl's `${VARIABLE}` substitution, which works on the text before it is parsed.

use std::collections::BTreeMap;

use machinery::yaml;

use crate::directory::{self, Source};
use crate::settings::Settings;
use crate::tree::Tree;
use crate::{Fault, Origin, Request, identity};

const MAX_NESTING: usize = 8;
const SYNTAX: &str = "only ${NAME} and ${NAME} with :=, :-, =, %, %%, # or ## are substituted; \
                      write $${ for a ${ that the node should see";

pub(crate) struct Variables {
    pub(crate) values: BTreeMap<String, String>,
    /// The first use of each variable that has neither a value nor a default.
    pub(crate) unset: BTreeMap<String, Origin>,
}

/// A file after substitution.
pub(crate) struct Expanded {
    origin: Origin,
    text: String,
    /// For each line of `text`, the line of the file. A value may span several.
    lines: Vec<usize>,
}

impl Expanded {
    pub(crate) fn documents(&self) -> Result<Vec<Tree>, Fault> {
        let line = |line: usize| {
            let known = self.lines.get(line.saturating_sub(1));
            known.or(self.lines.last()).copied()
        };
        directory::parse(&self.text, &self.origin, &line)
    }
}

impl Variables {
    pub(crate) fn new(request: &Request, settings: &Settings) -> Self {
        let mut variables = Self {
            values: settings.variables.clone(),
            unset: BTreeMap::new(),
        };
        variables.values.extend(request.environment.clone());
        for (name, value) in identity::FILLED_IN {
            variables.fill_in(name, value);
        }
        variables
    }

    /// Sets what the variable is unless the user has set it.
    pub(crate) fn fill_in(&mut self, name: &str, value: &str) {
        self.values.insert(format!("={name}"), value.to_owned());
    }

    /// A line for the plan.
    pub(crate) fn note(&self) -> Option<String> {
        None
    }

    pub(crate) fn expand(&mut self, source: &Source) -> Result<Expanded, Fault> {
        let mut expanded = Expanded {
            origin: source.origin.clone(),
            text: String::new(),
            lines: Vec::new(),
        };
        for (number, mut line) in (1..).zip(source.text.split_inclusive('\n')) {
            let origin = source.origin.at_line(Some(number));
            let text = self.text(&mut line, &origin, 0, true)?;
            let count = text.split_inclusive('\n').count();
            expanded.lines.extend(std::iter::repeat_n(number, count));
            expanded.text += &text;
            within_limit(&expanded.text, &origin)?;
        }
        Ok(expanded)
    }

    /// One fault for each variable that is missing.
    pub(crate) fn faults(&self) -> Vec<Fault> {
        let fault = |(name, origin): (&String, &Origin)| {
            origin.fault(format!(
                "{name} is not set; export it, or add it to `variables` in capo-boot.yaml"
            ))
        };
        self.unset.iter().map(fault).collect()
    }

    /// Expands `rest` to its end or, inside a variable, to the closing brace.
    fn text(
        &mut self,
        rest: &mut &str,
        origin: &Origin,
        depth: usize,
        needed: bool,
    ) -> Result<String, Fault> {
        let mut text = String::new();
        loop {
            if eat(rest, "$$") {
                text.push('$');
            } else if eat(rest, "${") {
                text += &self.variable(rest, origin, depth + 1, needed)?;
                within_limit(&text, origin)?;
            } else if depth > 0 && eat(rest, "}") {
                return Ok(text);
            } else {
                let mut characters = rest.chars();
                match characters.next() {
                    Some(character) => text.push(character),
                    None if depth == 0 => return Ok(text),
                    None => return Err(origin.fault("a ${ is not closed on its line")),
                }
                *rest = characters.as_str();
            }
        }
    }

    /// Expands what follows `${`. A default that goes unused is not `needed`.
    fn variable(
        &mut self,
        rest: &mut &str,
        origin: &Origin,
        depth: usize,
        needed: bool,
    ) -> Result<String, Fault> {
        if depth > MAX_NESTING {
            return Err(origin.fault(format!("variables are nested more than {MAX_NESTING} deep")));
        }
        let start = rest.trim_start();
        let after = start.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_');
        let name = start.strip_suffix(after).unwrap_or_default();
        *rest = after.trim_start();
        let operator = ["}", ":=", ":-", "=", "%%", "%", "##", "#"]
            .into_iter()
            .find(|operator| !name.is_empty() && eat(rest, operator))
            .ok_or_else(|| origin.fault(SYNTAX))?;
        let filled_in = self.values.get(&format!("={name}"));
        let value = self.values.get(name).or(filled_in).cloned();

        if matches!(operator, ":=" | ":-" | "=") {
            let value = value.filter(|value| !value.is_empty());
            let default = self.text(rest, origin, depth, needed && value.is_none())?;
            return Ok(value.unwrap_or(default));
        }
        if value.is_none() && needed {
            self.unset.entry(name.to_owned()).or_insert(origin.clone());
        }
        let value = value.unwrap_or_default();
        if operator == "}" {
            return Ok(value);
        }
        let pattern = self.text(rest, origin, depth, needed)?;
        trim(&value, operator, &pattern)
            .ok_or_else(|| origin.fault("a pattern may hold only text, * and ?"))
    }
}

fn eat(rest: &mut &str, prefix: &str) -> bool {
    let stripped = rest.strip_prefix(prefix);
    stripped.map(|after| *rest = after).is_some()
}

fn within_limit(text: &str, origin: &Origin) -> Result<(), Fault> {
    if text.len() > yaml::MAX_BYTES {
        return Err(origin.fault(yaml::Problem::TooLarge.to_string()));
    }
    Ok(())
}

/// The shell's `#`, `##`, `%` and `%%`: removes the shortest or longest match from one end.
fn trim(value: &str, operator: &str, pattern: &str) -> Option<String> {
    if pattern.contains(['[', '\\']) {
        return None;
    }
    let (any, keep) = match operator {
        "#" => (".*?", "(.*)"),
        "##" => (".*", "(.*)"),
        "%" => (".*", "(.*)"),
        _ => (".*", "(.*?)"),
    };
    let pattern = regex::escape(pattern)
        .replace("\\*", any)
        .replace("\\?", ".");
    let whole = match operator.starts_with('#') {
        true => format!("(?s)^{pattern}{keep}$"),
        false => format!("(?s)^{keep}{pattern}$"),
    };
    let trimmed = regex::Regex::new(&whole).ok()?.replace(value, "$1");
    Some(trimmed.into_owned())
}
