//! The string formats that kube-apiserver checks. It ignores all others, and so do we.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::sync::LazyLock;

use base64::Engine;
use base64::engine::general_purpose::{GeneralPurpose, PAD};
use regex::Regex;

/// Whether a pattern, which is compiled once, is found in the text.
macro_rules! found {
    ($pattern:expr, $text:expr) => {{
        static REGEX: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new($pattern).ok());
        REGEX.as_ref().is_some_and(|regex| regex.is_match($text))
    }};
}

pub(super) fn accepts(format: &str, text: &str) -> bool {
    verdict(format, text).unwrap_or(true)
}

pub(super) fn is_known(format: &str) -> bool {
    verdict(format, "").is_some()
}

fn verdict(format: &str, text: &str) -> Option<bool> {
    Some(match format.replace('-', "").as_str() {
        "byte" => !text.is_empty() && !text.contains(['\r', '\n']) && decode_bytes(text).is_some(),
        "date" => is_date(text),
        "datetime" => is_date_time(text),
        "duration" => is_go_duration(text) || nanoseconds_in_words(text).is_some(),
        "uri" => is_uri(text),
        "email" => is_email(text),
        "hostname" => is_hostname(text),
        "ipv4" => text.contains('.') && address(text).is_some(),
        "ipv6" => text.parse::<Ipv6Addr>().is_ok(),
        "cidr" => is_cidr(text),
        "mac" => is_mac(text),
        "uuid" => is_uuid(text, None),
        "uuid3" => is_uuid(text, Some(b'3')),
        "uuid4" => is_uuid(text, Some(b'4')),
        "uuid5" => is_uuid(text, Some(b'5')),
        "bsonobjectid" => text.len() == 24 && is_hex(text),
        "isbn" => is_isbn10(text) || is_isbn13(text),
        "isbn10" => is_isbn10(text),
        "isbn13" => is_isbn13(text),
        "creditcard" => is_credit_card(text),
        "ssn" => found!("^[0-9]{3}[- ][0-9]{2}[- ][0-9]{4}$", text),
        "hexcolor" => found!("^#?([[:xdigit:]]{3}){1,2}$", text),
        "rgbcolor" => is_rgb_color(text),
        "password" => true,
        _ => return None,
    })
}

/// Base64 as Go reads it: lines may be wrapped, and the spare bits need not be zero.
pub fn decode_bytes(text: &str) -> Option<Vec<u8>> {
    let config = PAD.with_decode_allow_trailing_bits(true);
    GeneralPurpose::new(&base64::alphabet::STANDARD, config)
        .decode(text.replace(['\r', '\n'], ""))
        .ok()
}

fn is_hex(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn is_date(text: &str) -> bool {
    matches!(text.as_bytes(), [_, _, _, _, b'-', _, _, b'-', _, _])
        && text.parse::<jiff::civil::Date>().is_ok()
}

fn is_date_time(text: &str) -> bool {
    const TIME: &str =
        r"^([01][0-9]|2[0-3])(:[0-5][0-9]){2}([.,][0-9]+)?([Zz]|[+-][0-9]{2}:[0-9]{2})$";
    text.split_once(['T', 't'])
        .is_some_and(|(date, time)| is_date(date) && found!(TIME, time))
}

pub(super) fn is_go_duration(text: &str) -> bool {
    const GO: &str = r"^[-+]?(0|(([0-9]+\.?[0-9]*|\.[0-9]+)(ns|[uµμm]?s|m|h))+)$";
    found!(GO, text)
}

/// The sum of the counts of some unit in any text, such as `3 days`.
pub(super) fn nanoseconds_in_words(text: &str) -> Option<i64> {
    const SECOND: i64 = 1_000_000_000;
    /// Abbreviations, the start of the word, and the length.
    const UNITS: [(&[&str], &str, i64); 8] = [
        (&["ns"], "nano", 1),
        (&["us", "µs"], "micro", 1_000),
        (&["ms"], "milli", 1_000_000),
        (&["s"], "sec", SECOND),
        (&["m"], "min", 60 * SECOND),
        (&["h", "hr"], "hour", 3_600 * SECOND),
        (&["d"], "day", 86_400 * SECOND),
        (&["w", "wk"], "week", 604_800 * SECOND),
    ];
    static TERM: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new("([0-9]+) *([a-zµ]+)").ok());
    let text = text.to_lowercase();
    let terms = TERM.as_ref()?.captures_iter(&text).filter_map(|term| {
        let (_, [count, unit]) = term.extract();
        let mut units = UNITS.into_iter();
        let (.., length) =
            units.find(|(short, word, _)| short.contains(&unit) || unit.starts_with(word))?;
        Some(count.parse::<i64>().ok()?.saturating_mul(length))
    });
    terms.reduce(i64::saturating_add)
}

/// What may stand in an HTTP request line: an absolute URI or an absolute path.
fn is_uri(text: &str) -> bool {
    const AUTHORITY: &str = concat!(
        r"^([-A-Za-z0-9._:~!$&'()*+,;=%@]*@)?",
        r#"(\[[^\]]*\]|[^ #/?@\[\\^`{|}]*:[0-9]*|[^ #/:?@\[\\^`{|}]*)(:[0-9]*)?$"#
    );
    let escapes_are_whole = |part: &str| {
        let mut escapes = part.split('%').skip(1);
        escapes.all(|rest| rest.get(..2).is_some_and(is_hex))
    };
    if text.contains(|c: char| c.is_ascii_control()) {
        return false;
    }
    let target = text.split('?').next().unwrap_or_default();
    if text == "*" || target.starts_with('/') {
        return escapes_are_whole(target);
    }
    let Some((scheme, rest)) = target.split_once(':') else {
        return false;
    };
    let authority = rest
        .strip_prefix("//")
        .and_then(|rest| rest.split('/').next());
    found!("^[A-Za-z][-+.A-Za-z0-9]*$", scheme)
        && (!rest.starts_with('/') || escapes_are_whole(rest))
        && authority.is_none_or(|authority| found!(AUTHORITY, authority))
}

/// An RFC 5322 address, bare or in angle brackets after a name.
fn is_email(text: &str) -> bool {
    const ADDRESS: &str = concat!(
        r#"^("([^"\\]|\\.)+"|[^\x00-\x20"(),.:;<>@\[\\\]]+(\.[^\x00-\x20"(),.:;<>@\[\\\]]+)*)@"#,
        r#"(\[[[:xdigit:].:]+\]|[^\x00-\x20"(),.:;<>@\[\\\]]+(\.[^\x00-\x20"(),.:;<>@\[\\\]]+)*)$"#
    );
    let text = text.trim();
    let bracketed = text
        .strip_suffix('>')
        .and_then(|text| text.rsplit_once('<'));
    found!(ADDRESS, bracketed.map_or(text, |(_, address)| address))
}

fn is_hostname(text: &str) -> bool {
    const NAME: &str = concat!(
        r"^([0-9\pS\pL]-?[0-9\pS\pL]*",
        r"|([0-9\pS\pL]([-0-9\pS\pL]*[0-9\pS\pL])?\.)+\pL\pL+)$"
    );
    text.len() <= 255 && text.split('.').all(|label| label.len() <= 63) && found!(NAME, text)
}

/// Kubernetes still reads octets with leading zeros, as decimal.
fn address(text: &str) -> Option<IpAddr> {
    if text.contains(':') {
        return text.parse().ok();
    }
    let octets: Vec<u8> = text.split('.').map(decimal).collect::<Option<_>>()?;
    Some(Ipv4Addr::from(<[u8; 4]>::try_from(octets).ok()?).into())
}

fn decimal(text: &str) -> Option<u8> {
    text.parse().ok().filter(|_| !text.starts_with('+'))
}

fn is_cidr(text: &str) -> bool {
    let (host, prefix) = text.split_once('/').unwrap_or_default();
    matches!(
        (address(host), decimal(prefix)),
        (Some(IpAddr::V4(_)), Some(..=32)) | (Some(IpAddr::V6(_)), Some(..=128))
    )
}

fn is_mac(text: &str) -> bool {
    [(':', 2), ('-', 2), ('.', 4)]
        .iter()
        .any(|&(separator, width)| {
            let groups: Vec<&str> = text.split(separator).collect();
            matches!(groups.len() * width / 2, 6 | 8 | 20)
                && groups
                    .iter()
                    .all(|group| group.len() == width && is_hex(group))
        })
}

fn is_uuid(text: &str, version: Option<u8>) -> bool {
    let digits = text.replace('-', "").to_ascii_lowercase().into_bytes();
    found!(
        "^[[:xdigit:]]{8}(-?[[:xdigit:]]{4}){3}-?[[:xdigit:]]{12}$",
        text
    ) && version.is_none_or(|version| {
        digits[12] == version && (version == b'3' || b"89ab".contains(&digits[16]))
    })
}

fn digits(text: &str) -> impl DoubleEndedIterator<Item = u32> {
    text.chars().map(|digit| digit.to_digit(10).unwrap_or(10))
}

fn is_isbn10(text: &str) -> bool {
    let text = text.replace([' ', '-'], "");
    let weighted = digits(&text).zip(1..).map(|(digit, weight)| digit * weight);
    found!("^[0-9]{9}[0-9X]$", &text) && weighted.sum::<u32>().is_multiple_of(11)
}

fn is_isbn13(text: &str) -> bool {
    let text = text.replace([' ', '-'], "");
    let weights = [1, 3].into_iter().cycle();
    let weighted = digits(&text)
        .zip(weights)
        .map(|(digit, weight)| digit * weight);
    found!("^[0-9]{13}$", &text) && weighted.sum::<u32>().is_multiple_of(10)
}

/// A number of a major issuer that passes Luhn's check.
fn is_credit_card(text: &str) -> bool {
    const ISSUED: &str = concat!(
        "^(4[0-9]{12}([0-9]{3})?|(5[1-5]|35|65)[0-9]{14}|6011[0-9]{12}|3[47][0-9]{13}",
        "|3(0[0-5]|[68][0-9])[0-9]{11}|(2131|1800)[0-9]{11})$"
    );
    let text = text.replace(|c: char| !c.is_ascii_digit(), "");
    let weights = [1, 2].into_iter().cycle();
    let weighted = digits(&text)
        .rev()
        .zip(weights)
        .map(|(digit, weight)| digit * weight);
    let folded = weighted.map(|product| product / 10 + product % 10);
    found!(ISSUED, &text) && folded.sum::<u32>().is_multiple_of(10)
}

fn is_rgb_color(text: &str) -> bool {
    let inner = text
        .strip_prefix("rgb(")
        .and_then(|rest| rest.strip_suffix(')'));
    let channels: Vec<&str> = inner
        .unwrap_or_default()
        .split(',')
        .map(str::trim)
        .collect();
    let is_level = |text: &&str| decimal(text).is_some_and(|level| level.to_string() == *text);
    channels.len() == 3 && channels.iter().all(is_level)
}
