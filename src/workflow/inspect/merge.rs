//! Adds a cluster to a kubeconfig's text, so that its comments and layout stay.

use machinery::yaml::{self, Content};
use serde_json::{Value, json};

/// Each list, and the field that holds an entry's content.
const LISTS: [(&str, &str); 3] = [
    ("clusters", "cluster"),
    ("contexts", "context"),
    ("users", "user"),
];
const CURRENT: &str = "current-context";
const CA: &str = "certificate-authority-data";
const EMPTY: &str = "apiVersion: v1\nkind: Config\n";

pub(super) struct Outcome {
    pub(super) text: String,
    pub(super) context: String,
    pub(super) is_current: bool,
}

/// `others` are the rest of `KUBECONFIG`, whose names are taken too. An error is a reason.
pub(super) fn merge(text: &str, ours: &Value, others: &[Value]) -> Result<Outcome, String> {
    // The parser's own message could quote a key.
    let parse = |text: &str| match yaml::documents(text) {
        Ok(documents) if documents.len() > 1 => Err("it holds several documents".to_owned()),
        Ok(mut documents) => Ok(documents.pop().unwrap_or_default()),
        Err(error) => Err(format!(
            "it is not YAML, at line {}",
            error.line.unwrap_or(1)
        )),
    };
    let mut text = text.to_owned();
    if parse(&text)?.is_null() {
        text = ended(&text) + EMPTY;
    }
    let mut config = parse(&text)?;
    let is_list = |(list, _): &(&str, _)| config[list].is_array() || config[list].is_null();
    if !config.is_object() || !LISTS.iter().all(is_list) {
        return Err("it is no kubeconfig".to_owned());
    }

    let mut candidates = (1..).map(|number| numbered(ours, number));
    let ours = candidates.find(|it| fits(it, &config, others));
    let ours = ours.unwrap_or_default();
    for (list, field) in LISTS {
        let entry = &ours[list][0];
        let entries = config[list].as_array().cloned();
        let mut entries = entries.unwrap_or_default();
        match entries.iter_mut().find(|it| it["name"] == entry["name"]) {
            Some(present) if field == "user" => renew(&mut text, present, entry),
            Some(_) => {}
            None => {
                text = with_entry(&text, list, entry).unwrap_or(text);
                entries.insert(0, entry.clone());
            }
        }
        config[list] = entries.into();
    }
    let context = &ours["contexts"][0]["name"];
    let current = |config: &Value| config[CURRENT].as_str().map(str::to_owned);
    let chosen = std::iter::once(&config).chain(others).filter_map(current);
    let chosen = chosen.into_iter().find(|name| !name.is_empty());
    if chosen.is_none() {
        text = with_key(&text, CURRENT, &format!("{CURRENT}: {context}\n")).unwrap_or(text);
        config[CURRENT] = context.clone();
    }

    // Flow style, as in JSON, has no lines to add to.
    if parse(&text).ok().as_ref() != Some(&config) {
        if text.contains('#') {
            return Err("its layout cannot be added to without losing its comments".to_owned());
        }
        text = yaml::to_string(&config).map_err(|error| error.to_string())?;
    }
    Ok(Outcome {
        text,
        context: context.as_str().unwrap_or_default().to_owned(),
        is_current: chosen.is_none_or(|name| *context == name),
    })
}

/// Our entries, under their own names at first, and then as `NAME-2` and so on.
fn numbered(ours: &Value, number: u32) -> Value {
    let mut ours = ours.clone();
    let names = [
        "/clusters/0/name",
        "/contexts/0/name",
        "/contexts/0/context/cluster",
        "/contexts/0/context/user",
        "/users/0/name",
    ];
    for pointer in names.into_iter().filter(|_| number > 1) {
        if let Some(Value::String(name)) = ours.pointer_mut(pointer) {
            *name = format!("{name}-{number}");
        }
    }
    ours
}

/// Whether each name is free, or already that of this very cluster, as its CA shows.
fn fits(ours: &Value, config: &Value, others: &[Value]) -> bool {
    let namesake = |config: &Value, list: &str| {
        let mut entries = config[list].as_array()?.iter();
        entries
            .find(|it| it["name"] == ours[list][0]["name"])
            .cloned()
    };
    let is_free = |config: &Value, list| namesake(config, list).is_none();
    let agrees = |list, pointer: &str| {
        let found = namesake(config, list).unwrap_or_default();
        found.pointer(pointer).is_some() && found.pointer(pointer) == ours[list][0].pointer(pointer)
    };
    let is_same_cluster = agrees("clusters", &format!("/cluster/{CA}"));
    let is_same_context =
        agrees("contexts", "/context/cluster") && agrees("contexts", "/context/user");
    let is_admin =
        namesake(config, "users").is_none_or(|it| it["user"]["client-key-data"].is_string());
    let is_merged = is_same_cluster && is_same_context && is_admin;
    let is_unused = (is_same_cluster || is_free(config, "clusters"))
        && is_free(config, "contexts")
        && is_free(config, "users");
    let is_free_elsewhere = |other| LISTS.iter().all(|(list, _)| is_free(other, list));
    (is_merged || is_unused) && others.iter().all(is_free_elsewhere)
}

/// Puts a newer certificate and key in place of those that an earlier merge left.
fn renew(text: &mut String, present: &mut Value, ours: &Value) {
    for field in ["client-certificate-data", "client-key-data"] {
        if let Some(Value::String(old)) = present["user"].get_mut(field)
            && let Some(new) = ours["user"][field].as_str()
            && !old.is_empty()
        {
            *text = text.replacen(old.as_str(), new, 1);
            new.clone_into(old);
        }
    }
}

fn top_level(text: &str, key: &str) -> Option<yaml::Entry> {
    let Content::Map(entries) = yaml::node(text).ok()??.content else {
        return None;
    };
    entries.into_iter().find(|entry| entry.key == key)
}

/// With `entry` first in the list, indented as the one that was.
fn with_entry(text: &str, list: &str, entry: &Value) -> Option<String> {
    let item = yaml::to_string(&json!([entry])).ok()?;
    let is_filled = |it: &yaml::Entry| it.node.to_value().get(0).is_some();
    let Some(found) = top_level(text, list).filter(is_filled) else {
        return with_key(text, list, &format!("{list}:\n{item}"));
    };
    let mut lines = Vec::from_iter(text.split_inclusive('\n').map(str::to_owned));
    let mut later = lines.iter().skip(found.line);
    let (indent, _) = later
        .find(|it| it.trim_start().starts_with('-'))?
        .split_once('-')?;
    let item = item
        .lines()
        .map(|line| format!("{indent}{line}\n"))
        .collect();
    lines.insert(found.line, item);
    Some(lines.concat())
}

/// With `block` in place of a key that is empty, or at the end.
fn with_key(text: &str, key: &str, block: &str) -> Option<String> {
    let Some(found) = top_level(text, key) else {
        return Some(ended(text) + block);
    };
    let mut lines = Vec::from_iter(text.split_inclusive('\n').map(str::to_owned));
    let line = lines.get_mut(found.line.checked_sub(1)?)?;
    let comment = line.split_once('#').map(|(_, it)| ended(&format!("#{it}")));
    *line = comment.unwrap_or_default() + block;
    Some(lines.concat())
}

fn ended(text: &str) -> String {
    match text.is_empty() || text.ends_with('\n') {
        true => text.to_owned(),
        false => format!("{text}\n"),
    }
}

#[cfg(test)]
mod tests;
