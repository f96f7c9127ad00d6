//! A pivoted cluster on the simulated cloud, and someone who edits its files.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use kube::ResourceExt;
use kube::api::{Api, DynamicObject, Patch, PatchParams};
use rehearsal::cloud::Kind;
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::{Dir, Finished, Objects, Site};

pub(super) const CORE: &str = "cluster.x-k8s.io/v1beta2";
pub(super) const INFRASTRUCTURE: &str = "infrastructure.cluster.x-k8s.io/v1beta1";
/// All the kinds that `up` writes.
const WRITTEN: [(&str, &str); 11] = [
    (CORE, "Cluster"),
    (CORE, "MachineDeployment"),
    (CORE, "MachineHealthCheck"),
    (
        "controlplane.cluster.x-k8s.io/v1beta2",
        "KubeadmControlPlane",
    ),
    (
        "bootstrap.cluster.x-k8s.io/v1beta2",
        "KubeadmConfigTemplate",
    ),
    (INFRASTRUCTURE, "OpenStackCluster"),
    (INFRASTRUCTURE, "OpenStackMachineTemplate"),
    ("apps/v1", "DaemonSet"),
    ("apps/v1", "Deployment"),
    ("v1", "ConfigMap"),
    ("v1", "Secret"),
];
/// One of these follows each write that `up` makes to a running cluster.
const WRITES: [&str; 10] = [
    "applied ",
    "deleted ",
    "removed the ",
    " installed",
    "upgraded",
    "renewed ",
    "replacing ",
    "providers are stopped",
    "stand in for them",
    "ours are stopped",
];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kills {
    AfterEachWrite,
    Never,
}

pub(super) struct Operator {
    pub(super) site: Site,
    pub(super) dir: Dir,
    pub(super) cluster: Objects,
    kills: Kills,
}

impl Operator {
    pub(super) async fn of(dir: Dir, kills: Kills) -> Self {
        let site = Site::of(&dir).await;
        site.run(&dir, &["up"]).await.assert(0, &[]);
        Self {
            cluster: site.cluster(&dir).await.unwrap(),
            site,
            dir,
            kills,
        }
    }

    pub(super) fn read(&self, file: &str) -> String {
        fs::read_to_string(self.dir.path().join(file)).unwrap()
    }

    pub(super) fn edit(&self, file: &str, old: &str, new: &str) {
        let text = self.read(file);
        assert!(text.contains(old), "no {old:?} in {file}:\n{text}");
        self.dir.write(file, &text.replace(old, new));
    }

    pub(super) fn offer_flavor(&self, name: &str) {
        let flavor = json!({"name": name, "vcpus": 4, "ram": 8192, "disk": 40});
        self.site.cloud().provide(Kind::Flavor, flavor).unwrap();
    }

    /// Runs `up` until it has finished, and returns all that the runs said. A run is killed at the
    /// first write that no run before it has told of.
    pub(super) async fn up(&self, options: &[&str]) -> String {
        let arguments = [&["up"], options].concat();
        let (mut said, mut told) = (String::new(), BTreeSet::new());
        loop {
            let mut running = self.site.start(&self.dir, &arguments);
            let mut is_killed = false;
            while self.kills == Kills::AfterEachWrite && !is_killed {
                let Some(line) = running.line().await else {
                    break;
                };
                // Without the time, with which a line may begin.
                let words = line.trim_start_matches(|it: char| !it.is_alphabetic());
                is_killed = !line.starts_with("  ")
                    && !line.contains("waiting")
                    && WRITES.iter().any(|write| words.contains(write))
                    && told.insert(words.to_owned());
            }
            if !is_killed {
                return said + &running.finish().await.assert(0, &[]).stderr;
            }
            said += &running.end(Signal::KILL).await.stderr;
        }
    }

    /// `up` must exit 2 with these words, and write nothing.
    pub(super) async fn refuses(&self, options: &[&str], words: &[&str]) {
        self.writes_nothing(options).await.assert(2, words);
    }

    pub(super) async fn is_at_rest(&self, options: &[&str]) {
        let options = [options, &["-o", "json"]].concat();
        let finished = self.writes_nothing(&options).await.assert(0, &[]);
        assert_eq!(
            finished.json()["cluster"]["changes"],
            json!([]),
            "{}",
            finished.stderr
        );
    }

    pub(super) async fn writes_nothing(&self, options: &[&str]) -> Finished {
        let before = (self.contents().await, self.site.cloud().inventory());
        let finished = self.site.run(&self.dir, &[&["up"], options].concat()).await;
        let after = (self.contents().await, self.site.cloud().inventory());
        let changed = after
            .0
            .iter()
            .filter(|(name, it)| before.0.get(*name) != Some(it));
        let changed = Vec::from_iter(changed.map(|(name, _)| name));
        assert!(before == after, "{changed:?} changed:\n{}", finished.stderr);
        finished
    }

    /// The generation of each object, or its revision if it has none.
    async fn contents(&self) -> BTreeMap<String, String> {
        let mut contents = BTreeMap::new();
        for (api_version, kind) in WRITTEN {
            for object in self.cluster.all(api_version, kind).await {
                let name = object.name_any();
                let generation = object.metadata.generation.map(|it| it.to_string());
                let is_the_controllers = object
                    .labels()
                    .contains_key("cluster.x-k8s.io/cluster-name")
                    || name.starts_with("bootstrap-token-")
                    || name == "cluster-info";
                if generation.is_some() || !is_the_controllers {
                    let state = generation.or(object.resource_version()).unwrap();
                    contents.insert(format!("{kind} {:?} {name}", object.namespace()), state);
                }
            }
        }
        contents
    }

    pub(super) fn api(&self, api_version: &str, kind: &str, namespace: &str) -> Api<DynamicObject> {
        self.cluster.of(api_version, kind, Some(namespace))
    }

    pub(super) async fn names(&self, api_version: &str, kind: &str) -> Vec<String> {
        let objects = self.cluster.all(api_version, kind).await;
        objects.iter().map(ResourceExt::name_any).collect()
    }

    /// The names of the servers that begin with `demo-{pool}-`.
    pub(super) fn servers(&self, pool: &str) -> Vec<String> {
        let mut names = self.site.names(Kind::Server);
        names.retain(|name| name.starts_with(&format!("demo-{pool}-")));
        names
    }
}

pub(super) async fn merge(api: &Api<DynamicObject>, name: &str, patch: Value) {
    let (params, patch) = (PatchParams::default(), Patch::Merge(patch));
    api.patch(name, &params, &patch).await.unwrap();
}

#[track_caller]
pub(super) fn assert_in_order(text: &str, phrases: &[&str]) {
    let mut rest = text;
    for phrase in phrases {
        let found = rest.split_once(phrase);
        (_, rest) = found.unwrap_or_else(|| panic!("no {phrase:?} in its place:\n{text}"));
    }
}
