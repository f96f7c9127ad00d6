//! Takes secrets out of text and objects: those that it was taught, and whatever has their shape.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD, BASE64_STANDARD_NO_PAD, Engine};
use config::openshift::OpenShift;
use config::{Installation, Plan, Site};
use regex::{Regex, RegexBuilder};
use secrecy::ExposeSecret;
use serde_json::{Value, json};

const HIDDEN: &str = "REDACTED";
/// Shorter values, such as `true`, are in every text. One under a telling name may be shorter.
const SHORTEST_VALUE: usize = 8;
const SHORTEST_PASSWORD: usize = 4;
/// Longer lines are encoded data, which is known by its shape.
const LONGEST_VALUE: usize = 2048;
const LONGEST_QUOTE: usize = 500;
/// Fields in which users write whatever they like.
const FREE_FIELDS: [&str; 6] = [
    "bootCommands",
    "content",
    "postKubeadmCommands",
    "preKubeadmCommands",
    "OS-EXT-SRV-ATTR:user_data",
    "kubectl.kubernetes.io/last-applied-configuration",
];
const TELLING_NAME: &str = r"(?i-u:pass(?:word|wd|phrase)|adminPass|secret|token|(?:api|access|private|certificate)[-_]?key|key-data)";

static IS_TELLING: LazyLock<Regex> = LazyLock::new(|| pattern(&format!("{TELLING_NAME}$")));
/// A telling name and its value, in YAML, JSON, INI or a command.
static ASSIGNMENT: LazyLock<Regex> = LazyLock::new(|| {
    let value = r#"\\"[^"\n]*\\"|"(?:[^"\\\n]|\\.)*"|'[^'\n]*'|[^ \t\r\n"'{\[]+"#;
    let name = format!(r#"{TELLING_NAME}\\?["']?[ \t]*[:=][ \t]*|--[a-z-]*{TELLING_NAME} "#);
    pattern(&format!("({name})({value})"))
});
/// The first group, if there is one, stays.
static SHAPES: LazyLock<[Regex; 5]> = LazyLock::new(|| {
    [
        r"(?s)-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(?:-----END [A-Z ]*PRIVATE KEY-----|\z)",
        r"(://)[^/:@ \n]*:[^/ \n]*@",
        // A join token, Keystone's token, and a JSON web token.
        r"(?-u:\b)(?:[a-z0-9]{6}\.[a-z0-9]{16}(?-u:\b)|gAAAAA[A-Za-z0-9_-]{40,}|eyJ[A-Za-z0-9_-]{10,}\.[A-Za-z0-9_.-]{20,})",
        r"(?i-u)(bearer )[!-~]{8,}",
        r"[A-Za-z0-9+/]{160,}=*",
    ]
    .map(pattern)
});

#[expect(clippy::expect_used, reason = "the patterns are constants, and tested")]
pub(super) fn pattern(constant: &str) -> Regex {
    Regex::new(constant).expect("a valid pattern")
}

/// The secrets that are known by value.
#[derive(Clone, Default)]
pub(crate) struct Redactor(BTreeSet<String>);

impl Redactor {
    pub(crate) fn of_plan(plan: &Plan) -> Self {
        let mut redactor = Self::default();
        redactor.learn_credentials(&plan.credentials);
        if let Some(openshift) = &plan.openshift {
            redactor.learn_openshift(openshift);
        }
        for object in plan.objects(&Installation::placeholder()).iter().flatten() {
            redactor.learn(&object.value);
        }
        for addon in plan.addons(&Site::placeholder()).iter().flatten() {
            let values = addon.release.iter().map(|release| &release.values);
            (addon.objects.iter().chain(values)).for_each(|it| redactor.learn(it));
        }
        redactor
    }

    pub(crate) fn learn_credentials(&mut self, credentials: &openstack::Credentials) {
        let text = credentials.clouds_yaml("cloud");
        let clouds = machinery::yaml::from_str(text.expose_secret());
        self.learn(&clouds.unwrap_or_default());
    }

    pub(crate) fn learn_openshift(&mut self, openshift: &OpenShift) {
        openshift
            .secrets()
            .iter()
            .for_each(|it| self.learn_file(it));
    }

    /// A Secret's values; in any other object, files and what stands under a telling name.
    pub(crate) fn learn(&mut self, object: &Value) {
        if object["kind"] != "Secret" {
            return self.learn_fields(object);
        }
        let entries = |field: &str| object[field].as_object().into_iter().flatten();
        let plain = entries("stringData").filter_map(|(key, it)| Some((key, it.as_str()?.into())));
        let decoded = entries("data").filter_map(|(key, value)| {
            let bytes = BASE64_STANDARD.decode(value.as_str()?.replace(['\r', '\n'], ""));
            Some((key, bytes.ok()?))
        });
        // User data repeats other Secrets, among much that the console is right to show.
        let is_user_data = object["data"]["format"].is_string();
        for (key, bytes) in plain.chain(decoded) {
            match String::from_utf8(bytes) {
                Ok(text) if is_user_data => {
                    self.learn_assignments(&text);
                    // Such as the token in an Ignition config's headers.
                    let config: Value = serde_json::from_str(&text).unwrap_or_default();
                    self.learn_fields(&config["ignition"]["config"]);
                }
                Ok(text) => self.learn_text(&text, IS_TELLING.is_match(key)),
                Err(binary) => self.add(&BASE64_STANDARD.encode(binary.as_bytes()), SHORTEST_VALUE),
            }
        }
    }

    fn learn_fields(&mut self, value: &Value) {
        // Such as a command with a password in it.
        self.learn_assignments(value.as_str().unwrap_or_default());
        let items = value.as_array().into_iter().flatten();
        items.for_each(|item| self.learn_fields(item));
        for (key, field) in value.as_object().into_iter().flatten() {
            match field.as_str() {
                Some(text) if key == "content" => self.learn_file(text),
                Some(text) if is_telling(key, value) => self.learn_text(text, true),
                _ => self.learn_fields(field),
            }
        }
    }

    fn learn_file(&mut self, content: &str) {
        self.learn_text(content, false);
        let decoded = BASE64_STANDARD.decode(content.trim()).unwrap_or_default();
        self.learn_text(str::from_utf8(&decoded).unwrap_or_default(), false);
    }

    fn learn_text(&mut self, text: &str, is_password: bool) {
        let is_public = text.trim_start().starts_with("-----BEGIN") && !text.contains("PRIVATE");
        if is_public {
            return;
        }
        let shortest = match is_password {
            true => SHORTEST_PASSWORD,
            false => SHORTEST_VALUE,
        };
        let lines = text.lines().filter(|line| !line.starts_with("-----"));
        lines.for_each(|line| self.add(line.trim(), shortest));
        self.learn_assignments(text);
    }

    fn learn_assignments(&mut self, text: &str) {
        for found in ASSIGNMENT.captures_iter(text) {
            let value = found.get(2).map_or("", |value| value.as_str());
            self.add(value.trim_matches(['"', '\'']), SHORTEST_VALUE);
        }
    }

    fn add(&mut self, value: &str, shortest: usize) {
        if !(shortest..=LONGEST_VALUE).contains(&value.len()) {
            return;
        }
        let quoted = json!(value).to_string();
        let escaped = quoted.get(1..quoted.len() - 1).unwrap_or(value);
        self.0.extend([value.to_owned(), escaped.to_owned()]);
        // Within longer data, base64 spells it in one of three ways, by where it begins.
        for skipped in 0..3 {
            let rest = value.as_bytes().get(skipped..).unwrap_or_default();
            let whole = rest.get(..rest.len() / 3 * 3).unwrap_or_default();
            let encoded = BASE64_STANDARD_NO_PAD.encode(whole);
            self.0
                .extend(Some(encoded).filter(|it| it.len() >= SHORTEST_VALUE));
        }
    }

    pub(crate) fn scrubber(&self) -> Scrubber {
        let mut values = Vec::from_iter(&self.0);
        // The first that matches wins, and one value may begin another.
        values.sort_by_key(|value| std::cmp::Reverse(value.len()));
        let literals = values.into_iter().map(|value| regex::escape(value));
        let nothing = std::iter::once("[a&&b]".to_owned());
        let any = Vec::from_iter(literals.chain(nothing)).join("|");
        Scrubber(RegexBuilder::new(&any).size_limit(1 << 30).build().ok())
    }
}

/// Also the `value` of a variable, a flag or an environment entry whose `name` is telling.
fn is_telling(key: &str, parent: &Value) -> bool {
    let name = parent["name"].as_str().filter(|_| key == "value");
    IS_TELLING.is_match(name.unwrap_or(key))
}

/// With more secrets than it can search for, it shows no text at all.
pub(crate) struct Scrubber(Option<Regex>);

impl Scrubber {
    pub(crate) fn text(&self, text: &str) -> String {
        let Some(known) = &self.0 else {
            return HIDDEN.to_owned();
        };
        let keeping_the_name = format!("${{1}}{HIDDEN}");
        let mut text = known.replace_all(text, HIDDEN).into_owned();
        for shape in SHAPES.iter().chain([&*ASSIGNMENT]) {
            text = shape.replace_all(&text, &keeping_the_name).into_owned();
        }
        text
    }

    /// Cut only afterwards, since half a secret would not be recognised.
    pub(crate) fn quote(&self, line: &str) -> String {
        let line = self.text(line);
        match line.char_indices().nth(LONGEST_QUOTE) {
            Some((end, _)) => format!("{}…", line.get(..end).unwrap_or_default()),
            None => line,
        }
    }

    pub(crate) fn object(&self, object: &mut Value) {
        config::redact(object);
        if let Some(metadata) = object.get_mut("metadata").and_then(Value::as_object_mut) {
            metadata.remove("managedFields");
        }
        self.field(object, "");
    }

    /// `key` is that of the field, or of the list that it is in.
    fn field(&self, value: &mut Value, key: &str) {
        let has_secret_value = matches!(key, "env" | "variables" | "overrides" | "httpHeaders")
            || is_telling("value", value);
        match value {
            Value::String(text) => *text = self.text(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.field(item, key)),
            Value::Object(fields) => {
                for (key, field) in fields {
                    let is_secret = FREE_FIELDS.contains(&key.as_str())
                        || (key == "value" && has_secret_value)
                        || (field.is_string() && IS_TELLING.is_match(key));
                    match is_secret {
                        true => *field = HIDDEN.into(),
                        false => self.field(field, key),
                    }
                }
            }
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests;
