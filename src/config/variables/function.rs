//! What `${NAME...}` can do to a value, as in clusterctl. An error is the problem, in words.

use machinery::yaml;

/// `,` and `^` change the case of the first character, `,,` and `^^` that of all.
pub(super) fn change_case(value: &str, operator: &str) -> String {
    let end = match operator.len() {
        1 => value.chars().next().map_or(0, char::len_utf8),
        _ => value.len(),
    };
    let (changed, rest) = value.split_at(end);
    match operator.starts_with(',') {
        true => changed.to_lowercase() + rest,
        false => changed.to_uppercase() + rest,
    }
}

/// `:OFFSET` and `:OFFSET:LENGTH`, in bytes. A negative offset counts from the end.
pub(super) fn slice(value: &str, bounds: &str) -> Result<String, String> {
    let slice = || {
        let (offset, length) = match bounds.split_once(':') {
            Some((offset, length)) => (offset, length.parse().ok()?),
            None => (bounds, usize::MAX),
        };
        let offset: isize = offset.parse().ok()?;
        let start = match offset < 0 {
            true => value.len().saturating_add_signed(offset),
            false => value.len().min(offset.unsigned_abs()),
        };
        value.get(start..value.len().min(start.saturating_add(length)))
    };
    let problem = "${NAME:OFFSET:LENGTH} takes whole numbers that split no character";
    slice().map(str::to_owned).ok_or_else(|| problem.to_owned())
}

/// `/`, `//`, `/#` and `/%` replace plain text: the first, all, a prefix or a suffix.
pub(super) fn replace(value: &str, operator: &str, old: &str, new: &str) -> Result<String, String> {
    let replaced = match operator {
        "/#" => value.strip_prefix(old).map(|rest| format!("{new}{rest}")),
        "/%" => value.strip_suffix(old).map(|rest| format!("{rest}{new}")),
        "/" => Some(value.replacen(old, new, 1)),
        _ if value.matches(old).count().saturating_mul(new.len()) > yaml::MAX_BYTES => {
            return Err(yaml::Problem::TooLarge.to_string());
        }
        _ => Some(value.replace(old, new)),
    };
    Ok(replaced.unwrap_or_else(|| value.to_owned()))
}

/// The shell's `#`, `##`, `%` and `%%`: removes the shortest or longest match from one end.
pub(super) fn trim(value: &str, operator: &str, pattern: &str) -> Result<String, String> {
    const LONGEST_PATTERN: usize = 255;
    let problem =
        || format!("a pattern may hold only text, * and ?, up to {LONGEST_PATTERN} bytes");
    if pattern.contains(['[', '\\']) || pattern.len() > LONGEST_PATTERN {
        return Err(problem());
    }
    let (any, keep) = match operator {
        "#" => (".*?", "(.*)"),
        "##" | "%" => (".*", "(.*)"),
        _ => (".*", "(.*?)"),
    };
    let pattern = regex::escape(pattern)
        .replace("\\*", any)
        .replace("\\?", ".");
    let whole = match operator.starts_with('#') {
        true => format!("(?s)^{pattern}{keep}$"),
        false => format!("(?s)^{keep}{pattern}$"),
    };
    let regex = regex::Regex::new(&whole).map_err(|_| problem())?;
    Ok(regex.replace(value, "$1").into_owned())
}
