//! The simplest of Go's templates: variables, `if`, `else`, and `quote` or `toJson`.

use serde_json::Value;

/// Follows a path such as `image.name` or `zones[0]`.
pub(super) fn look_up<'a>(variables: &'a Value, path: &str) -> &'a Value {
    let steps = path.split(['.', '[', ']']).filter(|step| !step.is_empty());
    steps.fold(variables, |value, step| match step.parse::<usize>() {
        Ok(index) => &value[index],
        Err(_) => &value[step],
    })
}

/// `None` if the template needs more than that.
pub(super) fn render(template: &str, variables: &Value) -> Option<String> {
    let variable = |word: &str| Some(look_up(variables, word.strip_prefix('.')?));
    let mut output = String::new();
    let mut conditions: Vec<bool> = Vec::new();
    let mut rest = template;
    while let Some((mut text, tail)) = rest.split_once("{{") {
        let (action, tail) = tail.split_once("}}")?;
        if action.starts_with('-') {
            text = text.trim_end();
        }
        rest = if action.ends_with('-') {
            tail.trim_start()
        } else {
            tail
        };
        let words = Vec::from_iter(action.trim_matches('-').split_whitespace());
        let is_shown = conditions.iter().all(|holds| *holds);
        let printed = match words.as_slice() {
            ["if", word] => {
                conditions.push(is_true(variable(word)?));
                String::new()
            }
            ["else"] => {
                *conditions.last_mut()? ^= true;
                String::new()
            }
            ["end"] => conditions.pop().map(|_| String::new())?,
            [word] => match variable(word)? {
                Value::String(text) => text.clone(),
                other => other.to_string(),
            },
            [word, "|", "quote" | "toJson"] | ["quote" | "toJson", word] => {
                variable(word)?.to_string()
            }
            _ => return None,
        };
        if is_shown {
            output.extend([text, &printed]);
        }
    }
    Some(output + rest)
}

fn is_true(value: &Value) -> bool {
    match value {
        Value::Null => false,
        Value::Bool(value) => *value,
        Value::Number(number) => number.as_f64() != Some(0.0),
        Value::String(text) => !text.is_empty(),
        Value::Array(items) => !items.is_empty(),
        Value::Object(fields) => !fields.is_empty(),
    }
}
