//! The functions that rules may call, and the types that each one takes.

use std::collections::HashMap;
use std::sync::LazyLock;

/// The type that a name stands for.
pub(super) fn type_named(name: &str) -> Option<&str> {
    match name {
        "bool" | "bytes" | "double" | "int" | "string" | "uint" => Some(name),
        "list" | "map" | "null_type" | "optional_type" | "type" => Some(name),
        "net.IP" | "net.CIDR" => Some(name),
        "google.protobuf.Duration" => Some("duration"),
        "google.protobuf.Timestamp" => Some("timestamp"),
        _ => None,
    }
}

/// A line of `signatures.txt`.
#[derive(Debug)]
pub(super) struct Function {
    pub(super) name: &'static str,
    pub(super) is_method: bool,
    /// The types that each may have.
    parameters: Vec<Vec<&'static str>>,
    required: usize,
    pub(super) result: &'static str,
}

/// A method's name starts with a dot.
pub(super) fn find(name: &str) -> Option<&'static Function> {
    static ALL: LazyLock<HashMap<&str, Function>> = LazyLock::new(|| {
        let lines = include_str!("signatures.txt").lines();
        lines.filter_map(read).collect()
    });
    ALL.get(name)
}

fn read(line: &'static str) -> Option<(&'static str, Function)> {
    let (call, result) = line.split_once(" -> ")?;
    let mut words = call.split(' ');
    let name = words.next()?;
    let choices = |word: &'static str| word.trim_end_matches('?').split('|').collect();
    let function = Function {
        name: name.trim_start_matches('.'),
        is_method: name.starts_with('.'),
        required: words.clone().filter(|word| !word.ends_with('?')).count(),
        parameters: words.map(choices).collect(),
        result,
    };
    Some((name, function))
}

impl Function {
    pub(super) fn takes<'a>(&self, types: impl ExactSizeIterator<Item = &'a str>) -> bool {
        let fits = |(given, choices): (&str, &Vec<&str>)| {
            given == "dyn" || choices.iter().any(|each| *each == given || *each == "any")
        };
        (self.required..=self.parameters.len()).contains(&types.len())
            && types.zip(&self.parameters).all(fits)
    }
}
