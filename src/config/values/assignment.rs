//! An argument of `--set`: `a.b=1,list[0].c=x,d={y,z}`, where `\` makes the next character plain.
//!
//! No fault quotes a value, which may be a password.

use std::str::Chars;

use machinery::field::Segment;
use serde_json::Value;

use super::sources::UMBRELLA_KEY;
use crate::tree::{Content, Tree};
use crate::{Fault, Origin};

/// A list is filled up to its index, so this bounds the memory that an argument can ask for.
type Index = u8;
const MAX_DEPTH: usize = 30;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Typing {
    Guessed,
    Text,
}

impl Typing {
    pub(super) fn origin(self) -> Origin {
        Origin::file(match self {
            Self::Guessed => "--set",
            Self::Text => "--set-string",
        })
    }

    /// Unlike in a file, `1.30`, `007` and `yes` are text.
    fn value(self, text: String) -> Value {
        match (text.to_ascii_lowercase().as_str(), text.parse::<i64>()) {
            _ if self == Self::Text => text.into(),
            ("true", _) => true.into(),
            ("false", _) => false.into(),
            ("null", _) => Value::Null,
            (_, Ok(number)) if number.to_string() == text => number.into(),
            _ => text.into(),
        }
    }
}

pub(super) fn apply(argument: &str, typing: Typing, values: &mut Tree) -> Result<(), Fault> {
    let mut parser = Parser {
        rest: argument.chars(),
        typing,
    };
    while !parser.rest.as_str().is_empty() {
        let path = parser.path().map_err(|why| typing.origin().fault(why))?;
        let mut origin = typing.origin();
        let mut place = &mut *values;
        for segment in path {
            place = enter(place, &segment, &origin)?;
            origin = origin.child(segment);
        }
        let value = parser.value().map_err(|why| origin.fault(why))?;
        *place = Tree::new(value, &origin);
    }
    Ok(())
}

/// The child of `tree` at `segment`, which is made if it is missing.
fn enter<'a>(
    tree: &'a mut Tree,
    segment: &Segment,
    origin: &Origin,
) -> Result<&'a mut Tree, Fault> {
    let null = |segment| Tree::new(Value::Null, &origin.child(segment));
    if tree.is_null() {
        *tree = match segment {
            Segment::Index(_) => Tree::of(Content::List(Vec::new()), origin),
            _ => Tree::empty_map(origin),
        };
    }
    match (&mut tree.content, segment) {
        (Content::List(items), Segment::Index(index)) => {
            items.extend((items.len()..=*index).map(|gap| null(Segment::Index(gap))));
            Ok(&mut items[*index])
        }
        (Content::Map(entries), Segment::Field(key)) => {
            let entry = entries.entry(key.clone());
            Ok(entry.or_insert_with(|| null(segment.clone())))
        }
        (_, Segment::Index(_)) => Err(origin.fault("is not a list, so it takes no index")),
        _ => Err(origin.fault("is not a map, so it takes no key")),
    }
}

struct Parser<'a> {
    rest: Chars<'a>,
    typing: Typing,
}

impl Parser<'_> {
    /// Reads up to and including the `=`.
    fn path(&mut self) -> Result<Vec<Segment>, &'static str> {
        const FORM: &str = r"each part must be KEY=VALUE; write a comma within a value as \,";
        let mut path = Vec::new();
        let mut stop = Some('.');
        while stop != Some('=') {
            let word;
            if stop == Some('.') {
                (word, stop) = self.until(".[=,");
                if word.is_empty() {
                    return Err(FORM);
                }
                path.push(Segment::Field(word));
            } else if stop == Some('[') {
                (word, _) = self.until("]");
                let index = word.parse::<Index>();
                let index = index.map_err(|_| "an index must be a number from 0 to 255")?;
                path.push(Segment::Index(index.into()));
                stop = self.rest.next();
            } else {
                return Err(FORM);
            }
            if path.len() > MAX_DEPTH {
                return Err("a key may have at most 30 parts");
            }
        }
        if matches!(&path[..], [Segment::Field(first), _, ..] if first == UMBRELLA_KEY) {
            path.remove(0);
        }
        Ok(path)
    }

    /// Reads up to and including the comma that ends the assignment.
    fn value(&mut self) -> Result<Value, &'static str> {
        if !self.skip("{") {
            let (text, _) = self.until(",");
            return Ok(self.typing.value(text));
        }
        let mut items = Vec::new();
        let mut is_closed = self.skip("}");
        while !is_closed {
            let (text, stop) = self.until(",}");
            is_closed = stop.ok_or("a list must end with }")? == '}';
            items.push(self.typing.value(text));
        }
        match self.rest.next() {
            None | Some(',') => Ok(items.into()),
            Some(_) => Err(r"{ starts a list, and text follows its }; write \{ to start text"),
        }
    }

    fn skip(&mut self, prefix: &str) -> bool {
        let after = self.rest.as_str().strip_prefix(prefix);
        after.map(|after| self.rest = after.chars()).is_some()
    }

    /// The text before the first of `stops`, and which that is.
    fn until(&mut self, stops: &str) -> (String, Option<char>) {
        let mut text = String::new();
        while let Some(character) = self.rest.next() {
            match character {
                '\\' => text.extend(self.rest.next()),
                _ if stops.contains(character) => return (text, Some(character)),
                _ => text.push(character),
            }
        }
        (text, None)
    }
}
