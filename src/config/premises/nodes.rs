//! What the site adds to every kubeadm spec, of values and manifests alike.
//!
//! A change to what this writes replaces the machines of running clusters.

use secrecy::ExposeSecret;
use serde_json::{Value, json};

use super::{Mirror, Premises};
use crate::cluster::Cluster;
use crate::digest::sha256;
use crate::document::Document;
use crate::node_files::text::quoted;
use crate::node_files::{self, Os, file, file_from_secret};
use crate::tree::{Content, Lists, Tree};
use crate::{Origin, secret};

/// Where containerd asks in a cluster with no registry. Nothing listens, and its errors show this.
pub const NO_REGISTRY: &str = "127.0.0.1:9/only-from-the-bundle";
const HOSTS: &str = "/etc/containerd/certs.d/_default/hosts.toml";
/// Without this table, containerd before 1.7.32 disregards the whole file.
const NO_OTHER_HOSTS: &str = "\n[host]\n";
const MIRROR_CA: &str = "/etc/capo-boot/mirror-ca.pem";
const PROXY: &str = "/etc/capo-boot/proxy.env";
const NO_PROXY: &str = "/etc/capo-boot/no-proxy.env";
const CONFIG_REF: &str = "spec.template.spec.bootstrap.configRef.name";

/// The node's subnets and the API's address are known only there.
const OWN_ADDRESSES: &str = r#"$(ip -4 route show scope link | cut -d' ' -f1
  cat /run/kubeadm/*.yaml /etc/kubeadm.yml 2>/dev/null |
    sed -nE 's/^ *(controlPlaneEndpoint|apiServerEndpoint): *[[" ]*([^]"]*)]?:[0-9]+"?$/\2/p')"#;
/// containerd 2.2 writes two folders into its default configuration, and then reads neither.
const ONE_CERTS_D: &str = r#"if grep -qs 'certs.d:/etc/docker/certs.d' /etc/containerd/config.toml; then
  sed -i 's|certs.d:/etc/docker/certs.d|certs.d|' /etc/containerd/config.toml
  systemctl restart containerd
fi
"#;
/// The pods that deliver a bundle need an image that every node has, whatever its version.
const NAME_PAUSE: &str = r#"ctr -n k8s.io images tag --force \
  "$(ctr -n k8s.io images ls -q | grep /pause: | tail -n 1)" capo-boot.invalid/pause:local
"#;

pub(crate) struct NodeEdits {
    premises: Premises,
    /// What nodes and pods reach without the proxy, as far as it is known beforehand.
    pub(super) no_proxy: String,
    /// The files that hold passwords. Its name follows its content, so that a change reaches nodes.
    pub(crate) secret: Option<Document>,
    has_class: bool,
}

pub(super) fn kubeadm_spec(document: &Document) -> Option<&'static str> {
    match document.kind.as_str() {
        "KubeadmConfig" => Some("spec"),
        "KubeadmConfigTemplate" => Some("spec.template.spec"),
        "KubeadmControlPlane" => Some("spec.kubeadmConfigSpec"),
        "KubeadmControlPlaneTemplate" => Some("spec.template.spec.kubeadmConfigSpec"),
        _ => None,
    }
}

fn origin() -> Origin {
    Origin::file("capo-boot.yaml")
}

impl NodeEdits {
    pub(crate) fn new(premises: &Premises, cluster: &Cluster, pod_network: Option<&str>) -> Self {
        let mut entries = Vec::new();
        if let Some(proxy) = &premises.route.proxy {
            let (http, https) = (&proxy.http, &proxy.https);
            entries.push((
                "proxy.env",
                format!("HTTP_PROXY={http}\nHTTPS_PROXY={https}\n"),
            ));
            entries.push(("apt.conf", apt_settings(proxy)));
        }
        entries.extend(
            premises
                .mirror
                .iter()
                .map(|it| ("hosts.toml", hosts_toml(it))),
        );
        let secret = (!entries.is_empty()).then(|| {
            let digest = sha256(json!(entries).to_string());
            let name = format!("{}-site-{digest:.8}", cluster.document.name);
            let mut secret = secret::new(
                &name,
                entries.iter().map(|(key, it)| (*key, &**it)),
                &origin(),
            );
            secret.tree.put(
                "metadata.namespace",
                cluster.document.tree.text_at("metadata.namespace"),
            );
            secret
        });
        Self {
            no_proxy: no_proxy(premises, cluster, pod_network),
            premises: premises.clone(),
            secret,
            has_class: cluster.class.is_some(),
        }
    }

    pub(crate) fn apply(&self, document: &mut Document, is_sealed: bool) {
        let part = self.part(Os::Ubuntu, is_sealed);
        if part.entries().all(|(_, list)| list.is_empty()) {
            return;
        }
        // A group is rolled only for a template of another name. A class sees to that itself.
        let renamed = |name: &str| format!("{name}-{:.6}", sha256(part.to_value().to_string()));
        if !self.has_class {
            if document.kind == "KubeadmConfigTemplate" {
                document.name = renamed(&document.name);
                document.tree.put("metadata.name", document.name.as_str());
            } else if document
                .tree
                .text_at("spec.template.spec.bootstrap.configRef.kind")
                == Some("KubeadmConfigTemplate")
                && let Some(name) = document.tree.text_at(CONFIG_REF).map(renamed)
            {
                document.tree.put(CONFIG_REF, name);
            }
        }
        if let Some(path) = kubeadm_spec(document) {
            let written = document.tree.take(path);
            let mut spec = match written.as_ref().and_then(|it| it.text_at("format")) {
                Some("ignition") => self.part(Os::Flatcar, is_sealed),
                _ => part.clone(),
            };
            if let Some(mut written) = written.filter(|it| !it.is_null()) {
                written.prune(&|key, tree| tree.is_null() && spec.entry(key).is_some());
                leave_own_files(&mut spec, &written);
                spec.merge(written, Lists::Append);
            }
            document.tree.set(path, spec);
        }
    }

    fn part(&self, os: Os, is_sealed: bool) -> Tree {
        let Premises {
            route,
            mirror,
            images,
            ..
        } = &self.premises;
        let name = self.secret.as_ref().map_or("", |it| it.name.as_str());
        let (mut files, mut commands) = (Vec::new(), Vec::new());
        if !route.ca_pem.is_empty() {
            // The system's tools take one certificate from a file.
            let each = route.ca_pem.split_inclusive("-----END CERTIFICATE-----\n");
            let each = each
                .zip(1..)
                .map(|(pem, number)| (format!("capo-boot-{number}"), pem.to_owned()));
            let part = node_files::trusted_cas(&Vec::from_iter(each), os);
            files.extend(part["files"].as_array().into_iter().flatten().cloned());
            commands.push("update-ca-certificates".to_owned());
        }
        if route.proxy.is_some() {
            files.push(file_from_secret(PROXY, name, "proxy.env"));
            if os == Os::Ubuntu {
                files.push(file_from_secret(
                    "/etc/apt/apt.conf.d/90capo-boot",
                    name,
                    "apt.conf",
                ));
            }
            // Ignition starts containerd before any command has written the second file.
            let drop_in =
                format!("[Service]\nEnvironmentFile={PROXY}\nEnvironmentFile=-{NO_PROXY}\n");
            files.extend(["containerd", "kubelet"].map(|unit| {
                file(
                    &format!("/etc/systemd/system/{unit}.service.d/90-capo-boot.conf"),
                    &drop_in,
                )
            }));
            let known = &self.no_proxy;
            commands.push(format!(
                "own={OWN_ADDRESSES}\necho 'NO_PROXY={known}'\"$(printf ',%s' $own)\" >{NO_PROXY}\n"
            ));
        }
        if !commands.is_empty() {
            commands.push("systemctl daemon-reload && systemctl restart containerd".to_owned());
        }
        if let Some(mirror) = mirror {
            files.push(file_from_secret(HOSTS, name, "hosts.toml"));
            files.extend(mirror.ca_pem.iter().map(|pem| file(MIRROR_CA, pem)));
        } else if is_sealed {
            files.push(file(
                HOSTS,
                &format!("server = \"http://{NO_REGISTRY}\"\n{NO_OTHER_HOSTS}"),
            ));
        }
        if mirror.is_some() || is_sealed {
            commands.extend([node_files::USE_CERTS_D, ONE_CERTS_D].map(String::from));
        }
        commands.extend(is_sealed.then(|| NAME_PAUSE.to_owned()));
        commands.extend(
            images
                .on_nodes()
                .map(|(old, new)| self.replacement(old, new)),
        );
        let mut part = json!({"files": files, "preKubeadmCommands": commands});
        if let Value::Object(lists) = &mut part {
            lists.retain(|_, list| *list != json!([]));
        }
        Tree::new(part, &origin())
    }

    fn replacement(&self, old: &str, new: &str) -> String {
        let proxy = match self.premises.route.proxy {
            Some(_) => format!("set -a; . {PROXY}; . {NO_PROXY}; "),
            None => String::new(),
        };
        format!(
            "({proxy}ctr -n k8s.io images pull --hosts-dir /etc/containerd/certs.d {new} >/dev/null) &&\n  \
             ctr -n k8s.io images tag --force {new} {old} &&\n  \
             ctr -n k8s.io images label {old} io.cri-containerd.pinned=pinned\n"
        )
    }
}

/// A path may be written only once, and the user's own file wins, such as `registryMirrors._default`.
fn leave_own_files(ours: &mut Tree, written: &Tree) {
    let own = Vec::from_iter(
        written
            .items_at("files")
            .iter()
            .map(|it| it.text_at("path")),
    );
    if let Some(Content::List(files)) = ours.get_mut("files").map(|it| &mut it.content) {
        files.retain(|file| !own.contains(&file.text_at("path")));
    }
}

fn no_proxy(premises: &Premises, cluster: &Cluster, pod_network: Option<&str>) -> String {
    let tree = &cluster.document.tree;
    let blocks = |kind| {
        let blocks = tree
            .items_at(&format!("spec.clusterNetwork.{kind}.cidrBlocks"))
            .iter();
        Vec::from_iter(blocks.filter_map(|it| Some(it.scalar()?.as_str()?.to_owned())))
    };
    let mut services = blocks("services");
    if services.is_empty() {
        // kubeadm's default.
        services.push("10.96.0.0/12".to_owned());
    }
    let domain = tree
        .text_at("spec.clusterNetwork.serviceDomain")
        .unwrap_or("cluster.local");
    let written = premises.route.proxy.iter().map(|it| it.no_proxy.clone());
    let names = [
        "169.254.169.254".to_owned(),
        ".svc".to_owned(),
        format!(".{domain}"),
    ];
    let ranges = blocks("pods")
        .into_iter()
        .chain(pod_network.map(String::from))
        .chain(services);
    Vec::from_iter(written.chain(names).chain(ranges)).join(",")
}

/// apt can exempt only whole host names.
fn apt_settings(proxy: &openstack::Proxy) -> String {
    let is_host = |it: &&str| !it.starts_with('.') && !it.contains(['/', ':', '*']);
    let mut settings = String::new();
    for (scheme, url) in [("http", &proxy.http), ("https", &proxy.https)] {
        settings += &format!("Acquire::{scheme}::Proxy \"{url}\";\n");
        for host in proxy.no_proxy.split(',').filter(is_host) {
            settings += &format!("Acquire::{scheme}::Proxy::{host} \"DIRECT\";\n");
        }
    }
    settings
}

/// With the mirror as the `server` of every registry, containerd has nothing to fall back on.
fn hosts_toml(mirror: &Mirror) -> String {
    let (host, path) = (mirror.url.origin().ascii_serialization(), mirror.url.path());
    let api = format!("{host}/v2{}", path.trim_end_matches('/'));
    let mut toml = format!("server = {}\noverride_path = true\n", quoted(&api));
    if mirror.ca_pem.is_some() {
        toml += &format!("ca = \"{MIRROR_CA}\"\n");
    }
    if let Some((user, password)) = &mirror.login {
        let login = secret::encode(&format!("{user}:{}", password.expose_secret()));
        toml += &format!("\n[header]\nAuthorization = \"Basic {login}\"\n");
    }
    toml + NO_OTHER_HOSTS
}
