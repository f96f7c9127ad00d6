//! Files and commands for nodes, as parts of a kubeadm spec. A part has only `files` and
//! `preKubeadmCommands`, so it can be appended to any spec, v1beta1 or v1beta2.
//!
//! A change to what this writes replaces the machines of running clusters.

pub(crate) mod text;

use serde_json::{Value, json};

use self::text::quoted;
use crate::secret;

/// Version 3 of containerd's file reads certs.d by itself, and a second registry table would stop
/// containerd from starting. cloud-init runs all commands as one script, so none may exit.
pub(crate) const USE_CERTS_D: &str = r#"mkdir -p /etc/containerd/certs.d /etc/containerd/conf.d
if grep -Eqs '^version *= *2' /etc/containerd/config.toml &&
  ! grep -Eq '^[[:space:]]*(\[.*\.registry[].]|registry\.)' /etc/containerd/config.toml
then
  printf '\n%s\n  %s\n' '[plugins."io.containerd.grpc.v1.cri".registry]' \
    'config_path = "/etc/containerd/certs.d"' >>/etc/containerd/config.toml
  systemctl restart containerd
fi
"#;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Os {
    /// Or any other with cloud-init, apt and Debian's store of CAs.
    Ubuntu,
    Flatcar,
}

pub(crate) struct Registry {
    /// Where images come from if no mirror has them.
    pub(crate) upstream: Option<String>,
    pub(crate) mirrors: Vec<Mirror>,
}

pub(crate) struct Mirror {
    pub(crate) url: String,
    pub(crate) capabilities: Vec<String>,
    pub(crate) skip_verify: bool,
    /// Whether the URL has the API's whole path, `/v2` included.
    pub(crate) override_path: bool,
}

pub(crate) struct Login {
    pub(crate) username: String,
    pub(crate) password: String,
}

/// A file that anyone may read, and in which the node expands nothing.
pub(crate) fn file(path: &str, content: &str) -> Value {
    let mut file = json!({"path": path, "owner": "root:root", "permissions": "0644"});
    if text::fits_block(content) && !text::has_jinja(content) {
        file["content"] = content.into();
    } else {
        file["content"] = secret::encode(content).into();
        file["encoding"] = "base64".into();
    }
    file
}

/// A file that only root may read.
pub(crate) fn file_from_secret(path: &str, secret: &str, key: &str) -> Value {
    json!({
        "path": path,
        "owner": "root:root",
        "permissions": "0600",
        "contentFrom": {"secret": {"name": secret, "key": key}},
    })
}

/// Adds certificates, by file name, to those that the system trusts.
pub(crate) fn trusted_cas(certificates: &[(String, String)], os: Os) -> Value {
    if certificates.is_empty() {
        return json!({});
    }
    let path = |name| match os {
        Os::Ubuntu => format!("/usr/local/share/ca-certificates/{name}.crt"),
        // Its /usr is read-only.
        Os::Flatcar => format!("/etc/ssl/certs/{name}.pem"),
    };
    let files = certificates.iter();
    let files: Value = files.map(|(name, pem)| file(&path(name), pem)).collect();
    json!({"files": files, "preKubeadmCommands": ["update-ca-certificates"]})
}

/// Tells containerd where to pull each host's images from.
pub(crate) fn registries(registries: &[(String, Registry)], os: Os) -> Value {
    let files = registries.iter().map(|(host, registry)| {
        let path = format!("/etc/containerd/certs.d/{host}/hosts.toml");
        file(&path, &hosts_toml(registry))
    });
    let commands: &[&str] = match os {
        Os::Ubuntu => &[USE_CERTS_D],
        Os::Flatcar => &[],
    };
    json!({"files": Value::from_iter(files), "preKubeadmCommands": commands})
}

/// The URL that containerd would pull a host's images from. `_default` stands for all hosts.
pub(crate) fn default_upstream(host: &str) -> Option<String> {
    match host {
        "_default" => None,
        "docker.io" => Some("https://registry-1.docker.io".to_owned()),
        _ => Some(format!("https://{host}")),
    }
}

/// containerd tries the mirrors in the order of their tables.
fn hosts_toml(registry: &Registry) -> String {
    let server = registry.upstream.iter();
    let server = server.map(|url| format!("server = {}\n", quoted(url)));
    let tables = registry.mirrors.iter().map(|mirror| {
        let capabilities = Vec::from_iter(mirror.capabilities.iter().map(|name| quoted(name)));
        format!(
            "[host.{}]\ncapabilities = [{}]\nskip_verify = {}\noverride_path = {}\n",
            quoted(&mirror.url),
            capabilities.join(", "),
            mirror.skip_verify,
            mirror.override_path,
        )
    });
    Vec::from_iter(server.chain(tables)).join("\n")
}

/// A file for containerd's conf.d, with a login for each host.
pub(crate) fn auth_toml(logins: &[(String, Login)]) -> String {
    let mut toml = "version = 2\n".to_owned();
    for (host, login) in logins {
        toml += &format!(
            "\n[plugins.\"io.containerd.grpc.v1.cri\".registry.configs.{}.auth]\n\
             username = {}\npassword = {}\n",
            quoted(host),
            quoted(&login.username),
            quoted(&login.password),
        );
    }
    toml
}
