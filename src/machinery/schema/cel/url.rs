//! URLs as Go reads them: in parts, as written. kube-cel's drop a default port and invent a path.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use kube_cel::cel::objects::{Key, Opaque};
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

use super::{Scalar, Value};
use crate::schema::format;

const ESCAPED_IN_PATH: &AsciiSet = &CONTROLS
    .add(b' ')
    .add(b'"')
    .add(b'<')
    .add(b'>')
    .add(b'\\')
    .add(b'^')
    .add(b'`')
    .add(b'{')
    .add(b'|')
    .add(b'}');

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Url {
    scheme: String,
    host: String,
    path: String,
    query: String,
}

impl Opaque for Url {
    fn runtime_type_name(&self) -> &str {
        "kubernetes.URL"
    }
}

impl Url {
    pub(super) fn parse(text: &str) -> Option<Scalar> {
        if !format::accepts("uri", text) {
            return None;
        }
        let text = text.split('#').next()?;
        let (text, query) = text.split_once('?').unwrap_or((text, ""));
        let with_scheme = text.split_once(':').filter(|_| !text.starts_with('/'));
        let (scheme, rest) = with_scheme.unwrap_or(("", text));
        let (authority, path) = match rest.strip_prefix("//") {
            Some(rest) => rest.split_at(rest.find('/').unwrap_or(rest.len())),
            None if rest.starts_with('/') => ("", rest),
            None => ("", ""),
        };
        Some(Scalar::Opaque(Arc::new(Self {
            scheme: scheme.to_ascii_lowercase(),
            host: authority.rsplit('@').next()?.to_owned(),
            path: utf8_percent_encode(path, ESCAPED_IN_PATH).to_string(),
            query: query.to_owned(),
        })))
    }

    pub(super) fn length(&self) -> usize {
        self.scheme.len() + self.host.len() + self.path.len() + self.query.len()
    }

    pub(super) fn part(&self, method: &str) -> Option<Value> {
        let with_port = self
            .host
            .rsplit_once(':')
            .filter(|(_, port)| !port.contains(']'));
        let (name, port) = with_port.unwrap_or((&self.host, ""));
        Some(Value::scalar(match method {
            "getScheme" => &self.scheme,
            "getHost" => &self.host,
            "getHostname" => name.trim_matches(['[', ']']),
            "getPort" => port,
            "getEscapedPath" => &self.path,
            "getQuery" => return Some(self.parameters()),
            _ => return None,
        }))
    }

    fn parameters(&self) -> Value {
        let mut all = BTreeMap::<Key, Vec<Value>>::new();
        for (name, value) in url::form_urlencoded::parse(self.query.as_bytes()) {
            all.entry(Key::from(&*name))
                .or_default()
                .push(Value::scalar(&*value));
        }
        let lists = all
            .into_iter()
            .map(|(name, values)| (name, Value::list(values)));
        Value::Map(Rc::new(lists.collect()))
    }
}
