//! Text that reaches a node unchanged.
//!
//! Cluster API pastes a file's content, a Secret's too, into a YAML block of the user data, and
//! cloud-init then renders all of that as a Jinja template.

use machinery::yaml;
use serde_json::Value;

const JINJA_OPENERS: [&str; 3] = ["{{", "{%", "{#"];

pub(crate) fn has_jinja(text: &str) -> bool {
    JINJA_OPENERS.iter().any(|opener| text.contains(opener))
}

/// A block takes its indentation from its first line, and cannot hold every character.
pub(crate) fn fits_block(text: &str) -> bool {
    !text.trim_start_matches('\n').starts_with([' ', '\t']) && !text.contains(is_unprintable)
}

/// A TOML string.
pub(crate) fn quoted(text: &str) -> String {
    escape(&Value::from(text).to_string())
}

/// A YAML document, in JSON's notation if it needs escapes.
pub(crate) fn document(value: &Value) -> String {
    let plain = yaml::to_string(value).ok();
    let plain = plain.filter(|text| fits_block(text) && !has_jinja(text));
    plain.unwrap_or_else(|| escape(&format!("{value:#}\n")))
}

/// In JSON as serde writes it, these characters only occur within strings.
fn escape(json: &str) -> String {
    let mut escaped = String::new();
    for (index, character) in json.char_indices() {
        let is_opener = |opener: &&str| json[index..].starts_with(opener);
        if is_unprintable(character) || JINJA_OPENERS.iter().any(is_opener) {
            escaped += &format!("\\u{:04x}", u32::from(character));
        } else {
            escaped.push(character);
        }
    }
    escaped
}

fn is_unprintable(character: char) -> bool {
    match character {
        '\n' | '\t' => false,
        '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}' => true,
        _ => character.is_control(),
    }
}
