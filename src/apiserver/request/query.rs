//! The parameters in a URL.

use store::Revision;
use url::form_urlencoded;

use crate::status::{Result, Status};

pub(crate) struct Query(Vec<(String, String)>);

impl Query {
    pub(crate) fn parse(query: &str) -> Self {
        let pairs = form_urlencoded::parse(query.as_bytes());
        Self(pairs.into_owned().collect())
    }

    pub(crate) fn all(&self, name: &str) -> impl Iterator<Item = &str> {
        let named = self.0.iter().filter(move |(key, _)| key == name);
        named.map(|(_, value)| value.as_str())
    }

    /// Empty when absent.
    pub(crate) fn text(&self, name: &str) -> &str {
        self.all(name).next().unwrap_or_default()
    }

    /// As in Kubernetes, everything but `false` and `0` is true.
    pub(crate) fn boolean(&self, name: &str) -> Option<bool> {
        let value = self.all(name).next()?;
        Some(value != "0" && !value.eq_ignore_ascii_case("false"))
    }

    pub(crate) fn flag(&self, name: &str) -> bool {
        self.boolean(name) == Some(true)
    }

    /// A number, of which zero or less means the same as none.
    pub(crate) fn positive(&self, name: &str) -> Result<Option<u64>> {
        match self.text(name) {
            "" => Ok(None),
            text => match text.parse::<i64>() {
                Ok(number) => Ok((number > 0).then_some(number.unsigned_abs())),
                Err(_) => Err(invalid(name, text, "a whole number")),
            },
        }
    }

    pub(crate) fn revision(&self) -> Result<Option<Revision>> {
        self.positive("resourceVersion")
    }
}

pub(crate) fn invalid(name: &str, value: &str, expected: &str) -> Status {
    Status::bad_request(format!("invalid {name} {value:?}: expected {expected}"))
}
