//! The plainest Go templates: `{{ .a.b }}`, and `if .a.b`, `else` and `end`. All else is unknown.

use serde_json::Value;

/// Actions that need an `end`, or that change the flow in ways not followed here.
const BLOCKS: [&str; 6] = ["if", "else", "range", "with", "define", "block"];

pub(super) fn render(template: &str, variables: &Value) -> Option<String> {
    let mut output = String::new();
    let mut conditions: Vec<bool> = Vec::new();
    let mut rest = template;
    while let Some((before, opened)) = rest.split_once("{{") {
        let (action, after) = opened.split_once("}}")?;
        let is_active = conditions.iter().all(|holds| *holds);
        let trims_before = action.starts_with("- ");
        if is_active {
            output += if trims_before {
                before.trim_end()
            } else {
                before
            };
        }
        rest = if action.ends_with(" -") {
            after.trim_start()
        } else {
            after
        };

        let words: Vec<&str> = action
            .split_whitespace()
            .filter(|word| *word != "-")
            .collect();
        match words.as_slice() {
            ["if", _, ..] if !is_active => conditions.push(false),
            ["if", path] => conditions.push(is_true(variable(path.strip_prefix('.')?, variables)?)),
            ["else"] => *conditions.last_mut()? ^= true,
            ["end"] => drop(conditions.pop()?),
            [first, ..] if BLOCKS.contains(first) => return None,
            _ if !is_active => {}
            [path] => match variable(path.strip_prefix('.')?, variables)? {
                Value::String(text) => output += text,
                Value::Null => output += "<no value>",
                Value::Array(_) | Value::Object(_) => return None,
                other => output += &other.to_string(),
            },
            _ => return None,
        }
    }
    conditions.is_empty().then(|| output + rest)
}

/// The value at a dotted path: null if it is not set, and None if that is not known.
pub(super) fn variable<'a>(path: &str, variables: &'a Value) -> Option<&'a Value> {
    let is_name =
        |key: &str| !key.is_empty() && key.chars().all(|c| c.is_alphanumeric() || c == '_');
    let value = path
        .split('.')
        .try_fold(variables, |value, key| is_name(key).then(|| &value[key]))?;
    // Only a few of Cluster API's own variables are known beforehand.
    let is_builtin = path.split('.').next() == Some("builtin");
    (!is_builtin || value.is_string()).then_some(value)
}

fn is_true(value: &Value) -> bool {
    match value {
        Value::Null => false,
        Value::Bool(flag) => *flag,
        Value::Number(number) => number.as_f64() != Some(0.0),
        Value::String(text) => !text.is_empty(),
        Value::Array(items) => !items.is_empty(),
        Value::Object(members) => !members.is_empty(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::render;

    #[test]
    fn plain_templates_render_and_all_others_are_unknown() {
        let variables = json!({"a": {"b": "x"}, "none": [], "builtin": {"cluster": {"name": "c"}}});
        for (template, expected) in [
            ("{{ .builtin.cluster.name }}-{{.a.b}}", Some("c-x")),
            ("{{ if .a }}true{{ end }}", Some("true")),
            (
                "{{ if .none }}{{ len .none }}{{ else }} no {{- end }}",
                Some(" no"),
            ),
            (
                "{{ if .unset }}{{ if eq 1 1 }}a{{ else }}b{{ end }}{{ end }}",
                Some(""),
            ),
            ("{{ if eq .a.b \"x\" }}true{{ end }}", None),
            ("{{ .a.b | upper }}", None),
            ("{{ .builtin.controlPlane.version }}", None),
            ("{{ if .a }}", None),
        ] {
            assert_eq!(
                render(template, &variables).as_deref(),
                expected,
                "{template}"
            );
        }
    }
}
