//! Secrets of every kind, and the places where none may turn up.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, BASE64_STANDARD_NO_PAD, Engine};
use flate2::read::GzDecoder;

use crate::support::{Dir, Finished, Objects, children_of};

pub(super) const VALUES: &str = "
etcd: {encryption: {enabled: true}}
registryAuth:
  registry.invalid: {username: me, password: canary-of-a-registry}
nodeGroupDefaults:
  kubeadmConfigSpec:
    preKubeadmCommands: ['login --password canary-in-a-command']
    files:
      - {path: /etc/inline, content: canary-in-a-file}
      - {path: /etc/referenced, contentFrom: {secret: {name: motd, key: text}}}
";
pub(super) const FILES: [(&str, &str); 2] = [
    (
        "manifests/secret.yaml",
        "{apiVersion: v1, kind: Secret, metadata: {name: motd}, stringData: {text: canary-in-a-secret}}",
    ),
    (
        "addons/secret.yaml",
        "{apiVersion: v1, kind: Secret, metadata: {name: mine, namespace: kube-system}, \
         stringData: {text: canary-of-an-add-on}}",
    ),
];
const PLANTED: [&str; 5] = [
    "canary-of-a-registry",
    "canary-in-a-command",
    "canary-in-a-file",
    "canary-in-a-secret",
    "canary-of-an-add-on",
];

pub(super) struct Canaries(Vec<String>);

impl Canaries {
    /// Those planted in DIR, and the cloud's password.
    pub(super) fn of(dir: &Dir) -> Self {
        let clouds = fs::read_to_string(dir.path().join("clouds.yaml")).unwrap();
        let clouds = machinery::yaml::from_str(&clouds).unwrap();
        let password = clouds["clouds"]["openstack"]["auth"]["password"].as_str();
        let all = PLANTED.into_iter().chain([password.unwrap()]);
        Self(all.map(str::to_owned).collect())
    }

    /// Adds what the controllers and `up` have generated: a line of each key, join tokens, and
    /// the key that encrypts etcd.
    pub(super) async fn add_generated(&mut self, cluster: &Objects) {
        let mut counts = [0; 3];
        for secret in cluster.all("v1", "Secret").await {
            let decoded = |key: &str| {
                let bytes = BASE64_STANDARD.decode(secret.data["data"][key].as_str()?);
                String::from_utf8(bytes.ok()?).ok()
            };
            let key = decoded("tls.key").map(|pem| pem.lines().nth(2).unwrap().to_owned());
            let found = [key, decoded("token-secret"), decoded("key.base64")];
            for (count, found) in counts.iter_mut().zip(found) {
                *count += usize::from(found.is_some());
                self.0.extend(found);
            }
        }
        let [keys, join_tokens, etcd_keys] = counts;
        assert!(keys >= 8, "four CAs and four webhooks");
        assert!(join_tokens > 0 && etcd_keys == 1, "{counts:?}");
    }

    /// As a careless program would print them: bare, and in base64.
    pub(super) fn leaks(&self) -> Vec<String> {
        let leak = |it: &String| format!("{it} {}", BASE64_STANDARD.encode(format!("a {it}\n")));
        self.0.iter().map(leak).collect()
    }

    #[track_caller]
    pub(super) fn assert_absent(&self, place: &str, text: &str) {
        for canary in &self.0 {
            assert!(!text.contains(canary), "{place} has {canary}");
            for rest in (0..3).map(|skipped| &canary.as_bytes()[skipped..]) {
                let encoded = BASE64_STANDARD_NO_PAD.encode(&rest[..rest.len() / 3 * 3]);
                assert!(!text.contains(&encoded), "{place} has {canary} in base64");
            }
        }
        assert!(!text.contains("PRIVATE KEY"), "{place} has a key");
        assert!(!text.contains(['\x1b', '\x07']), "{place} has an escape");
    }

    #[track_caller]
    pub(super) fn assert_not_printed(&self, finished: &Finished) {
        self.assert_absent("standard output", &finished.stdout);
        self.assert_absent("standard error", &finished.stderr);
    }

    pub(super) fn assert_not_passed_to_children(&self, parent: u32) {
        let children = children_of(parent);
        assert!(children.len() >= 2);
        for child in children {
            for part in ["cmdline", "environ"] {
                let bytes = fs::read(format!("/proc/{child}/{part}")).unwrap_or_default();
                self.assert_absent(part, &String::from_utf8_lossy(&bytes));
            }
        }
    }

    pub(super) fn assert_not_logged(&self, dir: &Dir) {
        let logs = dir.path().join(".capo-boot/logs").read_dir().unwrap();
        let logs = Vec::from_iter(logs.map(|entry| entry.unwrap().path()));
        assert!(logs.len() >= 3);
        for log in logs {
            self.assert_absent(log.to_str().unwrap(), &fs::read_to_string(&log).unwrap());
        }
    }

    /// Returns the archive's files, by their paths within its folder.
    pub(super) fn assert_not_archived(&self, archive: &Path) -> BTreeMap<String, String> {
        let mut archive = tar::Archive::new(GzDecoder::new(File::open(archive).unwrap()));
        let files = archive.entries().unwrap().map(|entry| {
            let (mut entry, mut text) = (entry.unwrap(), String::new());
            entry.read_to_string(&mut text).unwrap();
            let path = entry.path().unwrap().to_string_lossy().into_owned();
            self.assert_absent(&path, &text);
            (path.split_once('/').unwrap().1.to_owned(), text)
        });
        files.collect()
    }
}
