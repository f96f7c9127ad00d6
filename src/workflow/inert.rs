//! Messages quote the cloud, the cluster and consoles. What a terminal would act on is spelt out
//! and not removed, since an unfinished escape sequence would take the rest of the text with it.

use std::path::Path;

use serde::Serializer;

/// Keeps line breaks and tabs.
pub fn text(text: &str) -> String {
    spell(&text.replace("\r\n", "\n"), |active| match active {
        '\n' | '\t' => active.to_string(),
        _ => active.escape_default().to_string(),
    })
}

pub fn line(line: &str) -> String {
    text(line).replace(['\n', '\t'], " ")
}

/// Takes JSON, and gives JSON of the same value and layout.
pub fn json(json: &str) -> String {
    spell(json, |active| match active {
        '\n' => active.to_string(),
        _ => format!("\\u{:04x}", u32::from(active)),
    })
}

/// For `serialize_with`. serde refuses a path that is not UTF-8, and `json!` then panics.
pub(crate) fn path<S: Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&path.to_string_lossy())
}

fn spell(text: &str, spelling: impl Fn(char) -> String) -> String {
    let mut spelt = String::with_capacity(text.len());
    for character in text.chars() {
        match is_active(character) {
            true => spelt += &spelling(character),
            false => spelt.push(character),
        }
    }
    spelt
}

/// C0 and C1 controls, Unicode's own line breaks, and the marks that reorder text.
fn is_active(character: char) -> bool {
    character.is_control()
        || matches!(
            character,
            '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}'
        )
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;

    const HOSTILE: &str = "a\x1b]0;b\rc\u{9b}2J\u{202e}d\x7f\r\n\té";

    #[test]
    fn nothing_acts_on_a_terminal_and_nothing_is_hidden() {
        let shown = r"a\u{1b}]0;b\rc\u{9b}2J\u{202e}d\u{7f}";
        assert_eq!(text(HOSTILE), format!("{shown}\n\té"));
        assert_eq!(line(HOSTILE), format!("{shown}  é"));
    }

    #[test]
    fn json_keeps_its_value() {
        let printed = json(&Value::from(HOSTILE).to_string());
        assert!(!printed.contains(is_active));
        assert_eq!(serde_json::from_str::<Value>(&printed).unwrap(), HOSTILE);
    }
}
