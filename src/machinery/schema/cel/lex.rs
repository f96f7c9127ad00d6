//! An expression's text as tokens.

use super::Scalar;

/// The longer of two that start alike comes first.
const SYMBOLS: [&str; 24] = [
    "==", "!=", "<=", ">=", "&&", "||", "<", ">", "[", "]", "{", "}", "(", ")", ".", ",", "-", "!",
    "?", ":", "+", "*", "/", "%",
];
const QUOTES: [&str; 4] = ["'''", "\"\"\"", "'", "\""];

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Token<'a> {
    Symbol(&'static str),
    Word(&'a str),
    /// Without its sign, on which its range depends.
    Integer(u64),
    Literal(Scalar),
}

/// Each token with its offset, or the offset of what is not one.
pub(super) fn tokens(source: &str) -> Result<Vec<(usize, Token<'_>)>, usize> {
    let mut tokens = Vec::new();
    let mut rest = source.trim_ascii_start();
    while !rest.is_empty() {
        let offset = source.len() - rest.len();
        if rest.starts_with("//") {
            rest = rest.split_once('\n').map_or("", |(_, after)| after);
        } else {
            let (token, after) = token(rest).ok_or(offset)?;
            tokens.push((offset, token));
            rest = after;
        }
        rest = rest.trim_ascii_start();
    }
    Ok(tokens)
}

fn token(text: &str) -> Option<(Token<'_>, &str)> {
    if let [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] = text.as_bytes() {
        return number(text);
    }
    let (word, rest) = split_while(text, |c| c.is_ascii_alphanumeric() || c == '_');
    let prefix = word.to_ascii_lowercase();
    if let Some(quote) = QUOTES.into_iter().find(|quote| rest.starts_with(quote))
        && matches!(prefix.as_str(), "" | "r" | "b" | "br")
    {
        return quoted(&rest[quote.len()..], quote, &prefix);
    }
    let token = match word {
        "" => {
            let symbol = SYMBOLS.into_iter().find(|each| text.starts_with(each))?;
            return Some((Token::Symbol(symbol), &text[symbol.len()..]));
        }
        "in" => Token::Symbol("in"),
        "true" | "false" => Token::Literal(Scalar::Bool(word == "true")),
        "null" => Token::Literal(Scalar::Null),
        _ => Token::Word(word),
    };
    Some((token, rest))
}

fn split_while(text: &str, belongs: impl Fn(char) -> bool) -> (&str, &str) {
    text.split_at(text.find(|c| !belongs(c)).unwrap_or(text.len()))
}

fn after_digits(text: &str) -> Option<&str> {
    let (digits, rest) = split_while(text, |c| c.is_ascii_digit());
    (!digits.is_empty()).then_some(rest)
}

fn number(text: &str) -> Option<(Token<'_>, &str)> {
    let (radix, body) = text.strip_prefix("0x").map_or((10, text), |hex| (16, hex));
    let (digits, tail) = split_while(body, |c| c.is_digit(radix));
    let rest = tail.strip_prefix('.').and_then(after_digits);
    let rest = rest.unwrap_or(tail);
    let exponent = rest.strip_prefix(['e', 'E']);
    let exponent = exponent.map(|signed| signed.strip_prefix(['+', '-']).unwrap_or(signed));
    let rest = exponent.and_then(after_digits).unwrap_or(rest);
    if rest.len() < tail.len() {
        let double: f64 = text[..text.len() - rest.len()].parse().ok()?;
        return double
            .is_finite()
            .then_some((Token::Literal(Scalar::Float(double)), rest));
    }
    let magnitude = u64::from_str_radix(digits, radix).ok()?;
    Some(match rest.strip_prefix(['u', 'U']) {
        Some(rest) => (Token::Literal(Scalar::UInt(magnitude)), rest),
        None => (Token::Integer(magnitude), rest),
    })
}

fn quoted<'a>(mut rest: &'a str, quote: &str, prefix: &str) -> Option<(Token<'a>, &'a str)> {
    let (is_raw, is_bytes) = (prefix.contains('r'), prefix.contains('b'));
    let mut content = Vec::new();
    while !rest.starts_with(quote) {
        let mut next = rest.chars().next()?;
        rest = &rest[next.len_utf8()..];
        if next == '\\' && !is_raw {
            (next, rest) = escape(rest)?;
            if is_bytes {
                content.push(u8::try_from(next).ok()?);
                continue;
            }
        } else if matches!(next, '\n' | '\r') && quote.len() == 1 {
            return None;
        }
        content.extend(next.encode_utf8(&mut [0; 4]).bytes());
    }
    let literal = if is_bytes {
        Scalar::Bytes(content.into())
    } else {
        String::from_utf8(content).ok()?.into()
    };
    Some((Token::Literal(literal), &rest[quote.len()..]))
}

/// What follows a backslash.
fn escape(text: &str) -> Option<(char, &str)> {
    let coded = |start: usize, end: usize, radix: u32| {
        let digits = text.get(start..end).filter(|text| !text.starts_with('+'))?;
        let code = u32::from_str_radix(digits, radix).ok()?;
        Some((char::from_u32(code)?, &text[end..]))
    };
    let meant = match text.chars().next()? {
        'x' | 'X' => return coded(1, 3, 16),
        'u' => return coded(1, 5, 16),
        'U' => return coded(1, 9, 16),
        '0'..='3' => return coded(0, 3, 8),
        'a' => '\x07',
        'b' => '\x08',
        'f' => '\x0c',
        'n' => '\n',
        'r' => '\r',
        't' => '\t',
        'v' => '\x0b',
        itself @ ('\\' | '\'' | '"' | '`' | '?') => itself,
        _ => return None,
    };
    Some((meant, &text[1..]))
}
