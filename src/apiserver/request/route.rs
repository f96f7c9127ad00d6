//! What a URL's path names.

use percent_encoding::percent_decode_str;

use crate::builtins::Rules;
use crate::kind::Resource;
use crate::registry::Registry;
use crate::status::{Result, Status};
use crate::write::Subresource;
use crate::{discovery, openapi};

pub(crate) enum Route {
    Health,
    Discovery(discovery::Page),
    OpenApi(openapi::Page),
    Objects(Target),
}

/// A collection, an object, or a part of one.
pub(crate) struct Target {
    pub resource: Resource,
    pub namespace: Option<String>,
    pub name: Option<String>,
    pub part: Subresource,
    /// The older way to ask for a watch: a path that starts with `watch`.
    pub is_watch: bool,
}

impl Route {
    pub(crate) fn parse(path: &str, registry: &Registry) -> Result<Self> {
        use discovery::Page;
        let decoded = path.split('/').filter(|segment| !segment.is_empty());
        let decoded = decoded.map(|segment| percent_decode_str(segment).decode_utf8_lossy());
        let decoded = Vec::from_iter(decoded);
        let segments: Vec<&str> = decoded.iter().map(AsRef::as_ref).collect();
        // A slash within a name would reach another object's key.
        if segments.iter().any(|segment| segment.contains('/')) {
            return Err(Status::bad_request("a name may not contain '/'"));
        }
        Ok(match segments[..] {
            ["healthz" | "livez" | "readyz"]
            | ["healthz" | "livez" | "readyz", "ping" | "etcd"] => Self::Health,
            [] => Self::Discovery(Page::Root),
            ["version"] => Self::Discovery(Page::Version),
            ["api"] => Self::Discovery(Page::CoreVersions),
            ["apis"] => Self::Discovery(Page::Groups),
            ["apis", group] => Self::Discovery(Page::Group(group.to_owned())),
            ["openapi", "v2"] => Self::OpenApi(openapi::Page::V2),
            ["openapi", "v3"] => Self::OpenApi(openapi::Page::Index),
            ["openapi", "v3", ref rest @ ..] => match split_api_version(rest)? {
                (api_version, []) => Self::OpenApi(openapi::Page::Document(api_version)),
                _ => return Err(Status::unknown_path()),
            },
            _ => match split_api_version(&segments)? {
                (api_version, []) => Self::Discovery(Page::Resources(api_version)),
                (api_version, rest) => Self::Objects(Target::parse(&api_version, rest, registry)?),
            },
        })
    }
}

fn split_api_version<'a>(segments: &'a [&'a str]) -> Result<(String, &'a [&'a str])> {
    match segments {
        ["api", version, rest @ ..] => Ok(((*version).to_owned(), rest)),
        ["apis", group, version, rest @ ..] => Ok((format!("{group}/{version}"), rest)),
        _ => Err(Status::unknown_path()),
    }
}

impl Target {
    fn parse(api_version: &str, segments: &[&str], registry: &Registry) -> Result<Self> {
        let (is_watch, segments) = match segments {
            ["watch", rest @ ..] => (true, rest),
            _ => (false, segments),
        };
        let (namespace, segments) = match segments {
            ["namespaces", namespace, rest @ ..]
                if !matches!(rest, [] | ["status" | "finalize"]) =>
            {
                (Some(*namespace), rest)
            }
            _ => (None, segments),
        };
        let (plural, rest) = segments.split_first().ok_or_else(Status::unknown_path)?;
        let resource = registry.by_plural(api_version, plural);
        let resource = resource.ok_or_else(Status::unknown_path)?;
        let kind = &resource.kind;
        let (name, part) = match *rest {
            [] => (None, Subresource::None),
            [name] => (Some(name), Subresource::None),
            [name, "status"] if resource.version.has_status => (Some(name), Subresource::Status),
            [name, "scale"] if resource.version.scale.is_some() => (Some(name), Subresource::Scale),
            [name, "finalize"] if kind.rules == Rules::Namespace => {
                (Some(name), Subresource::Finalize)
            }
            [name, _] if kind.rules == Rules::Custom => return Err(Status::not_found(kind, name)),
            _ => return Err(Status::unknown_path()),
        };
        let is_scoped_rightly = if kind.namespaced {
            namespace.is_some() || name.is_none()
        } else {
            namespace.is_none()
        };
        if !is_scoped_rightly || (is_watch && part != Subresource::None) {
            return Err(Status::unknown_path());
        }
        Ok(Self {
            resource,
            namespace: namespace.map(str::to_owned),
            name: name.map(str::to_owned),
            part,
            is_watch,
        })
    }

    pub(crate) fn refuse_method(&self) -> Status {
        let (status, kind) = (Status::method_not_allowed(), &self.resource.kind);
        match kind.rules {
            Rules::Custom => status.about(kind, ""),
            _ => status,
        }
    }

    /// The start of the keys in the collection.
    pub(crate) fn prefix(&self) -> String {
        self.resource.kind.key(self.namespace.as_deref(), "")
    }
}
