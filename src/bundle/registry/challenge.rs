//! `WWW-Authenticate`.

use reqwest::header::{HeaderMap, WWW_AUTHENTICATE};
use url::Url;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Challenge {
    Basic,
    Bearer {
        realm: Url,
        service: Option<String>,
        /// The token was good but did not allow this, so a new one would not either.
        is_denial: bool,
    },
}

impl Challenge {
    pub(super) fn in_headers(headers: &HeaderMap) -> Option<Self> {
        let values = headers.get_all(WWW_AUTHENTICATE).iter();
        let offers = values.filter_map(|value| Self::parse(value.to_str().ok()?));
        offers.min_by_key(|offer| *offer == Self::Basic)
    }

    fn parse(text: &str) -> Option<Self> {
        let (scheme, parameters) = text.split_once(' ').unwrap_or((text, ""));
        match scheme.to_ascii_lowercase().as_str() {
            "basic" => Some(Self::Basic),
            "bearer" => Some(Self::Bearer {
                realm: parameter(parameters, "realm")?.parse().ok()?,
                service: parameter(parameters, "service").map(str::to_owned),
                is_denial: parameter(parameters, "error") == Some("insufficient_scope"),
            }),
            _ => None,
        }
    }
}

fn parameter<'a>(parameters: &'a str, name: &str) -> Option<&'a str> {
    let mut is_quoted = false;
    let mut pairs = parameters.split(|character| {
        is_quoted ^= character == '"';
        character == ',' && !is_quoted
    });
    pairs.find_map(|pair| {
        let (key, value) = pair.split_once('=')?;
        key.trim()
            .eq_ignore_ascii_case(name)
            .then(|| value.trim().trim_matches('"'))
    })
}
