//! A parsed expression.

use kube_cel::cel::objects::Key;

use super::Scalar;
use super::signature::Function;
use crate::schema::pattern::Pattern;

#[derive(Debug)]
pub(in crate::schema) struct Expr {
    pub(super) op: Op,
    /// A method's receiver is the first.
    pub(super) args: Vec<Expr>,
    pub(super) height: usize,
}

#[derive(Debug)]
pub(super) enum Op {
    Literal(Scalar),
    /// A literal that a function takes as a regular expression.
    Pattern(Pattern),
    Name(String),
    Select(Field),
    OptionalSelect(Field),
    Has(Field),
    Index,
    OptionalIndex,
    List,
    /// Keys and values in turn.
    Map,
    /// An item or a map's value after `?`, which is left out if it is empty.
    IfPresent,
    And,
    Or,
    Choice,
    Not,
    Negate,
    Binary(&'static str),
    Call(&'static Function),
    /// Over the range, an optional filter and the body.
    Loop(Macro, Vec<String>),
}

#[derive(Debug)]
pub(super) struct Field {
    pub(super) written: Key,
    /// What it names in an object: `a__dash__b` is `a-b`, and `__import__` is `import`.
    pub(super) property: Key,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Macro {
    All,
    Exists,
    ExistsOne,
    Filter,
    List,
    Map,
    MapEntry,
    OptionalMap,
    OptionalFlatMap,
}

impl Expr {
    pub(in crate::schema) fn mentions(&self, variable: &str) -> bool {
        matches!(&self.op, Op::Name(name) if name == variable)
            || self.args.iter().any(|arg| arg.mentions(variable))
    }
}

impl Macro {
    /// The macro that a method is, and how many of its arguments are variables.
    pub(super) fn find(method: &str, arguments: usize) -> Option<(Self, usize)> {
        Some(match (method, arguments) {
            ("all", 2 | 3) => (Self::All, arguments - 1),
            ("exists", 2 | 3) => (Self::Exists, arguments - 1),
            ("exists_one" | "existsOne", 2 | 3) => (Self::ExistsOne, arguments - 1),
            ("filter", 2) => (Self::Filter, 1),
            ("map", 2 | 3) => (Self::List, 1),
            ("transformList", 3 | 4) => (Self::List, 2),
            ("transformMap", 3 | 4) => (Self::Map, 2),
            ("transformMapEntry", 3 | 4) => (Self::MapEntry, 2),
            ("optMap", 2) => (Self::OptionalMap, 1),
            ("optFlatMap", 2) => (Self::OptionalFlatMap, 1),
            _ => return None,
        })
    }
}

impl Field {
    pub(super) fn new(written: &str) -> Self {
        let mut property = String::new();
        let mut rest = written;
        while let Some((before, after)) = rest.split_once("__")
            && let Some((escape, after)) = after.split_once("__")
        {
            property.push_str(before);
            property.push_str(match escape {
                "underscores" => "__",
                "dot" => ".",
                "dash" => "-",
                "slash" => "/",
                reserved_word => reserved_word,
            });
            rest = after;
        }
        Self {
            written: written.into(),
            property: (property + rest).into(),
        }
    }
}
