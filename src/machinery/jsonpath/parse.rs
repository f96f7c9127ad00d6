//! Each method consumes what it reads, and gives `None` if the text does not fit.

use serde_json::Value;

use super::{Condition, Step};

pub(super) struct Parser<'a> {
    pub(super) rest: &'a str,
    /// Filters do not nest, which bounds the recursion.
    in_filter: bool,
}

impl<'a> Parser<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        Self {
            rest: text,
            in_filter: false,
        }
    }

    pub(super) fn steps(&mut self) -> Option<Vec<Step>> {
        let mut steps = Vec::new();
        loop {
            let step = if self.eat(".*") || self.eat("[*]") {
                Step::Every
            } else if self.eat(".") {
                let ends = |c: char| c.is_whitespace() || ".,[](){}$@=!<>".contains(c);
                Step::Key(self.text_until(ends).filter(|key| !key.is_empty())?)
            } else if !self.in_filter && self.eat("[?(") {
                self.filter()?
            } else if self.eat("[") {
                self.subscript()?
            } else {
                return Some(steps);
            };
            steps.push(step);
        }
    }

    fn subscript(&mut self) -> Option<Step> {
        let step = match self.literal()? {
            Value::String(key) => Step::Key(key),
            other => Step::Index(other.as_i64()?.try_into().ok()?),
        };
        self.eat("]").then_some(step)
    }

    fn filter(&mut self) -> Option<Step> {
        self.skip_spaces();
        self.eat("@").then_some(())?;
        self.in_filter = true;
        let path = self.steps()?;
        self.in_filter = false;
        self.skip_spaces();
        let condition = if self.eat("==") {
            Condition::Equals(self.literal()?)
        } else if self.eat("!=") {
            Condition::Differs(self.literal()?)
        } else {
            Condition::Exists
        };
        self.eat(")]").then_some(Step::Filter(path, condition))
    }

    /// A quoted string, a number or a boolean.
    fn literal(&mut self) -> Option<Value> {
        self.skip_spaces();
        let value = match ["'", "\""].into_iter().find(|quote| self.eat(quote)) {
            Some(quote) => {
                let text = self.text_until(|c| quote.contains(c))?;
                self.eat(quote).then_some(Value::String(text))?
            }
            None => serde_json::from_str(&self.text_until(|c| " )]".contains(c))?).ok()?,
        };
        self.skip_spaces();
        Some(value)
    }

    /// A backslash takes the next character literally.
    fn text_until(&mut self, ends: impl Fn(char) -> bool) -> Option<String> {
        let mut text = String::new();
        let mut characters = self.rest.chars();
        while let Some(character) = characters.next().filter(|c| !ends(*c)) {
            text.push(match character {
                '\\' => characters.next()?,
                plain => plain,
            });
            self.rest = characters.as_str();
        }
        Some(text)
    }

    fn eat(&mut self, token: &str) -> bool {
        let rest = self.rest.strip_prefix(token);
        self.rest = rest.unwrap_or(self.rest);
        rest.is_some()
    }

    fn skip_spaces(&mut self) {
        self.rest = self.rest.trim_start();
    }
}
