//! What every machine gets: CAs, registries, packages, and what its system needs.

use std::collections::HashSet;

use serde_json::json;

use super::fixed;
use crate::document::Document;
use crate::fields::{self, Fields};
use crate::node_files::{self, Login, Mirror, Os, Registry};
use crate::scalars::{entries_of, flag, list_of, map_or, one_of, text};
use crate::tree::{Lists, Tree};
use crate::{Fault, secret};

pub(super) const FLATCAR: &str = "flatcar";

pub(super) struct Node {
    pub(super) os: Os,
    /// Layers of a kubeadm spec, for under and over the user's own.
    pub(super) under: Tree,
    pub(super) over: Tree,
    /// The Secret with the registries' logins.
    pub(super) logins: Option<Document>,
}

impl Node {
    pub(super) fn read(fields: &mut Fields, cluster: &str) -> Self {
        let mut over = Tree::empty_map(fields.origin());
        let mut os = Os::Ubuntu;
        if let Some(distribution) = fields.traced("osDistro", text) {
            if distribution.to_value() == FLATCAR {
                (os, over) = (Os::Flatcar, fixed("flatcar", &distribution.origin));
            } else if distribution.to_value() != "ubuntu" {
                fields.warn(distribution.fault("is treated as ubuntu; only flatcar differs"));
            }
        }

        let mut under = Tree::empty_map(fields.origin());
        let mut add = |fields: &mut Fields, key, part| {
            let origin = fields.origin();
            let origin = fields.raw(key).map_or(origin, |tree| &tree.origin);
            under.merge(Tree::new(part, origin), Lists::Append);
        };
        let authorities = named(fields, "trustedCAs", certificates);
        add(
            fields,
            "trustedCAs",
            node_files::trusted_cas(&authorities, os),
        );
        let registries = registries(fields);
        add(
            fields,
            "registryMirrors",
            node_files::registries(&registries, os),
        );

        let logins = named(fields, "registryAuth", login);
        let logins = (!logins.is_empty()).then(|| {
            let (name, key) = (format!("{cluster}-containerd-auth"), "auth.toml");
            let file = node_files::file_from_secret("/etc/containerd/conf.d/auth.toml", &name, key);
            add(fields, "registryAuth", json!({"files": [file]}));
            let content = node_files::auth_toml(&logins);
            secret::new(&name, [(key, &*content)], fields.origin())
        });

        let key = "additionalPackages";
        let packages = fields.optional(key, list_of(package)).unwrap_or_default();
        if os == Os::Flatcar {
            fields.moot(&[key], "on Flatcar, which has no package manager");
        } else if !packages.is_empty() {
            // At a first boot, unattended upgrades may hold the lock.
            let install = format!(
                "DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=300 install -y {}",
                packages.join(" ")
            );
            add(
                fields,
                key,
                json!({"preKubeadmCommands": ["apt-get update", install]}),
            );
        }
        Self {
            os,
            under,
            over,
            logins,
        }
    }
}

/// PEM text, with Unix line ends.
pub(super) fn certificates(tree: &Tree) -> Result<String, Fault> {
    let pem = text(tree)?.replace("\r\n", "\n");
    match pem.contains("-----BEGIN CERTIFICATE-----") {
        true => Ok(format!("{}\n", pem.trim())),
        false => {
            Err(tree.fault("must be the text of a certificate, with its BEGIN CERTIFICATE line"))
        }
    }
}

/// The map under `key`, whose own keys are the names of files or hosts.
fn named<T>(
    fields: &mut Fields,
    key: &'static str,
    parse: impl Fn(&Tree) -> Result<T, Fault>,
) -> Vec<(String, T)> {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"._-:[]".contains(&byte);
    for (name, entry) in fields.raw(key).into_iter().flat_map(Tree::entries) {
        if name.trim_matches(['.', ':']).is_empty() || !name.bytes().all(is_plain) {
            fields.refuse(entry.fault(
                "must be named like a file or a host: letters, digits, `.`, `_`, `-` and any port",
            ));
        }
    }
    fields.optional(key, entries_of(parse)).unwrap_or_default()
}

fn registries(fields: &mut Fields) -> Vec<(String, Registry)> {
    // The outer None is an upstream that is not written, and the inner one an empty one.
    let in_full = fields::record(|fields| {
        let upstream = fields.optional("upstream", url).map(Some);
        let upstream = upstream.or(fields.is_blank("upstream").then_some(None));
        (
            upstream,
            fields.optional("mirrors", mirrors).unwrap_or_default(),
        )
    });
    let parse = map_or(in_full, |tree| Ok((None, mirrors(tree)?)));
    let registries = named(fields, "registryMirrors", parse).into_iter();
    let complete = |(host, (upstream, mirrors)): (String, (Option<_>, _))| {
        let upstream = upstream.unwrap_or_else(|| node_files::default_upstream(&host));
        (host, Registry { upstream, mirrors })
    };
    let registries = registries.map(complete);
    registries
        .filter(|(_, registry)| registry.upstream.is_some() || !registry.mirrors.is_empty())
        .collect()
}

fn mirrors(tree: &Tree) -> Result<Vec<Mirror>, Fault> {
    let plain = |url| Mirror {
        url,
        capabilities: vec!["pull".to_owned(), "resolve".to_owned()],
        skip_verify: false,
        override_path: true,
    };
    let in_full = fields::record(|fields| {
        let plain = plain(fields.required("url", url));
        let capability = one_of(&["pull", "resolve", "push", "referrers"]);
        let capabilities = fields.optional("capabilities", list_of(capability));
        let capabilities = capabilities.filter(|list| !list.is_empty());
        Mirror {
            url: plain.url,
            capabilities: capabilities.unwrap_or(plain.capabilities),
            skip_verify: fields
                .optional("skipVerify", flag)
                .unwrap_or(plain.skip_verify),
            override_path: fields
                .optional("overridePath", flag)
                .unwrap_or(plain.override_path),
        }
    });
    let mirrors = list_of(map_or(in_full, |tree| url(tree).map(plain)))(tree)?;
    let urls = HashSet::<_>::from_iter(mirrors.iter().map(|it| &it.url));
    match urls.len() == mirrors.len() {
        true => Ok(mirrors),
        false => Err(tree.fault("has a mirror twice, which containerd refuses")),
    }
}

/// containerd takes one without a scheme too.
fn url(tree: &Tree) -> Result<String, Fault> {
    let url = Some(text(tree)?).filter(|url| !url.is_empty() && !url.contains(char::is_whitespace));
    url.ok_or_else(|| tree.fault("must be a URL"))
}

fn login(tree: &Tree) -> Result<Login, Fault> {
    // Without a space after its colon, or after a comma, a password is read as a key.
    let is_stray =
        |(key, value): (&str, &Tree)| value.is_null() && !["username", "password"].contains(&key);
    if tree.entries().any(is_stray) {
        return Err(tree.fault("has an unknown key with no value; write password: \"...\""));
    }
    let read = fields::record(|fields| Login {
        username: fields.required("username", text),
        password: fields.required("password", text),
    });
    read(tree)
}

/// Words for apt, such as `jq`, `jq=1.7*` or `jq/noble`, none of which a shell takes for more.
fn package(tree: &Tree) -> Result<String, Fault> {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b" .+-_:=~*/".contains(&byte);
    let words = Some(text(tree)?).filter(|words| words.bytes().all(is_plain));
    words.ok_or_else(|| tree.fault("must be a package's name, with any version after `=`"))
}
