//! The types that a key of the values or settings can have.
//!
//! Each parser refuses null, with a fault that has the schema of what it wants.

use std::net::IpAddr;
use std::time::Duration;

use ipnet::IpNet;
use serde_json::{Value, json};

use crate::Fault;
use crate::fields::schema;
use crate::tree::{Content, Tree};

/// Any scalar as it was typed, so that a key pair named `007` keeps its zeros.
pub(crate) fn text(tree: &Tree) -> Result<String, Fault> {
    match &tree.content {
        Content::Scalar { spelling, value } if !value.is_null() => Ok(spelling.clone()),
        _ => Err(tree
            .fault("must be text")
            .wanting(json!({"type": ["string", "number", "boolean"]}))),
    }
}

pub(crate) fn flag(tree: &Tree) -> Result<bool, Fault> {
    let flag = tree.scalar().and_then(Value::as_bool);
    let fault = || tree.fault("must be true or false, without quotes");
    flag.ok_or_else(|| fault().wanting(json!({"type": "boolean"})))
}

/// The chart prints a count without its quotes, so `"3"` works there too.
pub(crate) fn count(tree: &Tree) -> Result<i32, Fault> {
    let number = tree.scalar().and_then(|value| match value.as_str() {
        Some(digits) => serde_json::from_str(digits).ok(),
        None => value.as_u64(),
    });
    let count = number.and_then(|number| i32::try_from(number).ok());
    count.ok_or_else(|| {
        let wanted = json!({"type": ["integer", "string"], "minimum": 0, "pattern": "^[0-9]+$"});
        tree.fault("must be a whole number, 0 or more")
            .wanting(wanted)
    })
}

pub(crate) fn count_or_percentage(tree: &Tree) -> Result<Value, Fault> {
    let written = text(tree)?;
    match written.strip_suffix('%').map(str::parse::<u8>) {
        Some(Ok(_)) => Ok(written.into()),
        _ => count(tree)
            .map(Value::from)
            .map_err(|_| tree.fault("must be a whole number, or a percentage such as 40%")),
    }
}

pub(crate) fn duration(tree: &Tree) -> Result<Duration, Fault> {
    humantime::parse_duration(&text(tree)?)
        .map_err(|_| tree.fault("must be a duration such as 90s, 5m or 1h30m"))
}

pub(crate) fn seconds(tree: &Tree) -> Result<i32, Fault> {
    let duration = duration(tree)?;
    let seconds = i32::try_from(duration.as_secs()).ok();
    seconds
        .filter(|_| duration.subsec_nanos() == 0)
        .ok_or_else(|| tree.fault("must be whole seconds, and less than 68 years"))
}

pub(crate) fn cidr(tree: &Tree) -> Result<String, Fault> {
    let written = text(tree)?;
    match written.parse::<IpNet>() {
        Ok(_) => Ok(written),
        Err(_) => Err(tree.fault("must be a network such as 10.0.0.0/24")),
    }
}

pub(crate) fn address(tree: &Tree) -> Result<String, Fault> {
    let written = text(tree)?;
    match written.parse::<IpAddr>() {
        Ok(_) => Ok(written),
        Err(_) => Err(tree.fault("must be an IP address")),
    }
}

pub(crate) const LABEL_RULE: &str =
    "must be at most 63 of a-z, 0-9 and `-`, and neither start nor end with `-`";

pub(crate) fn is_label(name: &str) -> bool {
    let allowed = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-';
    (1..=63).contains(&name.len())
        && name.bytes().all(allowed)
        && !name.starts_with('-')
        && !name.ends_with('-')
}

pub(crate) fn label(tree: &Tree) -> Result<String, Fault> {
    let name = Some(text(tree)?).filter(|name| is_label(name));
    name.ok_or_else(|| tree.fault(LABEL_RULE))
}

pub(crate) fn map(tree: &Tree) -> Result<Tree, Fault> {
    match tree.content {
        Content::Map(_) => Ok(tree.clone()),
        _ => Err(tree
            .fault("must be a map of keys")
            .wanting(json!({"type": "object"}))),
    }
}

/// A map with keys of the user's choice. Those that are null are left out.
pub(crate) fn entries_of<T>(
    value: impl Fn(&Tree) -> Result<T, Fault>,
) -> impl Fn(&Tree) -> Result<Vec<(String, T)>, Fault> {
    move |tree| {
        if tree.map().is_none() {
            let values = schema::nullable(schema::of(&value));
            let wanted = json!({"type": "object", "additionalProperties": values});
            return Err(tree.fault("must be a map of keys").wanting(wanted));
        }
        let entries = tree.entries().filter(|(_, entry)| !entry.is_null());
        entries
            .map(|(key, entry)| Ok((key.to_owned(), value(entry)?)))
            .collect()
    }
}

/// A map, or else a short form of it.
pub(crate) fn map_or<T>(
    full: impl Fn(&Tree) -> Result<T, Fault>,
    short: impl Fn(&Tree) -> Result<T, Fault>,
) -> impl Fn(&Tree) -> Result<T, Fault> {
    move |tree| match tree.map() {
        Some(_) => full(tree),
        None => short(tree).map_err(|fault| {
            fault.wanting(json!({"anyOf": [schema::of(&short), schema::of(&full)]}))
        }),
    }
}

/// The parsed value, still with its origin.
pub(crate) fn traced<T: Into<Value>>(
    parse: impl Fn(&Tree) -> Result<T, Fault>,
) -> impl Fn(&Tree) -> Result<Tree, Fault> {
    move |tree| Ok(Tree::new(parse(tree)?, &tree.origin))
}

pub(crate) fn list_of<T>(
    item: impl Fn(&Tree) -> Result<T, Fault>,
) -> impl Fn(&Tree) -> Result<Vec<T>, Fault> {
    move |tree| match &tree.content {
        Content::List(items) => items.iter().map(&item).collect(),
        _ => Err(tree
            .fault("must be a list")
            .wanting(json!({"type": "array", "items": schema::of(&item)}))),
    }
}

pub(crate) fn one_of(choices: &[&str]) -> impl Fn(&Tree) -> Result<String, Fault> {
    move |tree| {
        let choice = text(tree).ok();
        let choice = choice.filter(|choice| choices.contains(&choice.as_str()));
        let fault = || tree.fault(format!("must be one of {}", choices.join(", ")));
        choice.ok_or_else(|| fault().wanting(json!({"enum": choices})))
    }
}
