//! Names of images, by Docker's rules.

use url::Url;

use crate::Error;
use crate::digest::Digest;

pub(crate) const DOCKER_HUB: &str = "docker.io";
const MAX_TAG_LENGTH: usize = 128;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Reference {
    pub(crate) host: String,
    pub(crate) place: Place,
}

/// Where something is within a registry. It has a tag, a digest or both.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Place {
    pub(crate) path: String,
    pub(crate) tag: Option<String>,
    pub(crate) digest: Option<Digest>,
}

impl Reference {
    pub(crate) fn parse(text: &str) -> Result<Self, Error> {
        Self::split(text).map_err(|problem| Error::BadReference {
            kind: "image",
            reference: text.to_owned(),
            problem,
        })
    }

    fn split(text: &str) -> Result<Self, &'static str> {
        let (rest, digest) = match text.split_once('@') {
            Some((rest, digest)) => {
                let digest =
                    Digest::parse(digest).ok_or("a digest is sha256: and 64 hex digits")?;
                (rest, Some(digest))
            }
            None => (text, None),
        };
        let (name, tag) = match rest.rsplit_once(':') {
            Some((name, tag)) if !tag.contains('/') => (name, Some(tag)),
            _ => (rest, digest.is_none().then_some("latest")),
        };
        let (host, path) = match name.split_once('/') {
            Some(("index.docker.io", path)) => (DOCKER_HUB, path),
            Some((host, path)) if host.contains(['.', ':']) || host == "localhost" => (host, path),
            _ => (DOCKER_HUB, name),
        };
        if !is_host(host) {
            return Err("its registry is not HOST or HOST:PORT");
        }
        if !is_path(path) {
            return Err("a name is lower-case letters and digits, parted by . _ - or /");
        }
        if !tag.is_none_or(is_tag) {
            return Err("a tag is up to 128 letters, digits and . _ -");
        }
        let is_official = host == DOCKER_HUB && !path.contains('/');
        let library = if is_official { "library/" } else { "" };
        Ok(Self {
            host: host.to_owned(),
            place: Place {
                path: format!("{library}{path}"),
                tag: tag.map(str::to_owned),
                digest,
            },
        })
    }

    /// The names under which the kubelet may ask containerd for it.
    pub(crate) fn containerd_names(&self) -> impl Iterator<Item = String> + use<> {
        let Place { path, tag, digest } = &self.place;
        let name = format!("{}/{path}", self.host);
        let by_tag = tag.as_ref().map(|tag| format!("{name}:{tag}"));
        let by_digest = digest.as_ref().map(|digest| format!("{name}@{digest}"));
        by_tag.into_iter().chain(by_digest)
    }
}

impl Place {
    /// What a pull asks for: a digest wins over a tag.
    pub(crate) fn version(&self) -> String {
        let digest = self.digest.as_ref().map(Digest::to_string);
        digest.or_else(|| self.tag.clone()).unwrap_or_default()
    }

    pub(crate) fn tagged(&self) -> Option<String> {
        Some(format!("{}:{}", self.path, self.tag.as_ref()?))
    }
}

fn is_host(host: &str) -> bool {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b".-:[]".contains(&byte);
    host.bytes().all(is_allowed) && Url::parse(&format!("https://{host}")).is_ok()
}

pub(crate) fn is_path(path: &str) -> bool {
    let is_plain = |character: char| matches!(character, 'a'..='z' | '0'..='9');
    let is_separator =
        |run: &str| matches!(run, "." | "_" | "__") || run.bytes().all(|byte| byte == b'-');
    path.split('/').all(|part| {
        part.starts_with(is_plain)
            && part.ends_with(is_plain)
            && part.split(is_plain).all(is_separator)
    })
}

pub(crate) fn is_tag(tag: &str) -> bool {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"._-".contains(&byte);
    (1..=MAX_TAG_LENGTH).contains(&tag.len())
        && !tag.starts_with(['.', '-'])
        && tag.bytes().all(is_allowed)
}
