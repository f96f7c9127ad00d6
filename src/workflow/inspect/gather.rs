//! Collects what someone else would need to find a cluster's fault.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use capi::ApiClient;
use capi::observe::{self, Group};
use futures::{StreamExt, stream};
use jiff::Timestamp;
use openstack::{Cloud, ResourceKind};
use serde::Serialize;
use serde_json::{Value, json};

use super::archive::{self, Archive};
use super::status::{Status, learn_secrets};
use super::vantage::{Vantage, attempt};
use super::{Error, Target};
use crate::progress::Progress;
use crate::{Sink, Step, inert};

const FORMAT: u32 = 1;
const LINES_PER_LOG: u16 = 2000;
const REQUESTS_AT_ONCE: usize = 8;

#[derive(Serialize)]
pub struct Gathered {
    #[serde(serialize_with = "inert::path")]
    pub archive: PathBuf,
    pub files: usize,
    /// What could not be had, and why.
    pub gaps: Vec<String>,
}

/// Without a `path`, the archive is named after the cluster and the time.
pub async fn gather(target: &Target, path: Option<&Path>, sink: Sink) -> Result<Gathered, Error> {
    if let Some(path) = path.filter(|path| path.exists()) {
        return Err(Error::Exists(path.to_owned()));
    }
    let progress = Progress::new(sink);
    progress.waiting(Step::Gather, "the cluster and the cloud".into());
    let mut vantage = Vantage::take(target).await?;
    let scrubber = learn_secrets(&mut vantage).await;
    let status = Status::of(&vantage, &scrubber).await;
    let mut collector = Collector {
        archive: Archive::new(&scrubber),
        gaps: status.gaps.clone(),
        progress,
    };
    collector.archive.add_json(&["status.json"], json!(status));
    collector
        .archive
        .add_json(&["record.json"], json!(vantage.record));
    collector.local_logs(&vantage.logs);
    if let Some(examiner) = vantage.examiner() {
        let namespace = &vantage.cluster.namespace;
        collector.management(&examiner.management, namespace).await;
        if let Some(api) = examiner.cluster_api().await {
            collector.cluster(&api).await;
        }
    }
    if let Some(api) = &vantage.openshift {
        let groups = [Group::Operators, Group::Nodes];
        collector.objects(api, &["cluster"], &groups, None).await;
    }
    if let Some(cloud) = &vantage.cloud {
        collector.cloud(cloud, &vantage.record.id).await;
    }

    let Collector {
        mut archive, gaps, ..
    } = collector;
    let gaps = Vec::from_iter(gaps.iter().map(|gap| scrubber.quote(gap)));
    let now = Timestamp::now();
    let about = json!({
        "version": FORMAT,
        "capoBoot": env!("CARGO_PKG_VERSION"),
        "time": now,
        "gaps": gaps,
    });
    archive.add_json(&["about.json"], about);
    let name = format!("{}-{}", status.name, now.strftime("%Y%m%dT%H%M%SZ"));
    let default = PathBuf::from(archive::safe(&[&name]) + ".tar.gz");
    let path = path.map_or(default, Path::to_owned);
    archive.write(&name, &path)?;
    Ok(Gathered {
        archive: path,
        files: archive.count(),
        gaps,
    })
}

struct Collector<'a> {
    archive: Archive<'a>,
    gaps: Vec<String>,
    progress: Progress,
}

impl Collector<'_> {
    fn or_gap<T>(&mut self, what: &str, result: Result<T, String>) -> Option<T> {
        let note = |trouble| self.gaps.push(format!("{what}: {trouble}"));
        result.map_err(note).ok()
    }

    fn local_logs(&mut self, folder: &Path) {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            let read = fs::read(entry.path()).map_err(|error| error.to_string());
            if let Some(bytes) = self.or_gap(&name, read) {
                let text = String::from_utf8_lossy(&bytes);
                self.archive.add_text(&["logs", &name], &text);
            }
        }
    }

    /// Adds a file for each kind, and returns the objects.
    async fn objects(
        &mut self,
        api: &ApiClient,
        folder: &[&str],
        groups: &[Group],
        namespace: Option<&str>,
    ) -> Vec<Value> {
        let mut objects = Vec::new();
        for group in groups {
            let read = attempt(group.read(api, namespace)).await;
            objects.extend(self.or_gap(&folder.join("/"), read).into_iter().flatten());
        }
        let mut kinds: BTreeMap<&str, Vec<&Value>> = BTreeMap::new();
        for object in &objects {
            let kind = object["kind"].as_str().unwrap_or_default();
            kinds.entry(kind).or_default().push(object);
        }
        for (kind, objects) in kinds {
            let file = format!("{kind}.json");
            let path = [folder, &[&file]].concat();
            self.archive.add_json(&path, json!(objects));
        }
        objects
    }

    async fn management(&mut self, api: &ApiClient, namespace: &str) {
        let groups = [Group::Management, Group::Events];
        let objects = self.objects(api, &["management"], &groups, Some(namespace));
        let done = format!("{} objects and events", objects.await.len());
        self.progress.done(Step::Gather, done);
    }

    async fn cluster(&mut self, api: &ApiClient) {
        self.progress.waiting(Step::Gather, "the pods' logs".into());
        if self.or_gap(api.url(), api.probe().await).is_none() {
            return;
        }
        self.objects(api, &["cluster"], &[Group::Nodes], None).await;
        let namespaces = attempt(observe::system_namespaces(api)).await;
        let mut objects = Vec::new();
        for namespace in self.or_gap("namespaces", namespaces).iter().flatten() {
            let (folder, groups) = (["cluster", namespace], [Group::Workloads, Group::Events]);
            objects.extend(self.objects(api, &folder, &groups, Some(namespace)).await);
        }
        let pods = objects.iter().filter(|object| object["kind"] == "Pod");
        let asked = pods
            .flat_map(logs_of)
            .map(async |(place, container, previous)| {
                let log = attempt(api.pod_log(place, container, previous, LINES_PER_LOG)).await;
                let run = if previous { ".previous" } else { "" };
                (place, format!("{container}{run}.log"), log)
            });
        let logs = stream::iter(asked).buffered(REQUESTS_AT_ONCE);
        let mut count = 0;
        for ((namespace, pod), file, log) in logs.collect::<Vec<_>>().await {
            if let Some(log) = self.or_gap(&format!("{pod}/{file}"), log) {
                self.archive
                    .add_text(&["cluster", namespace, pod, &file], &log);
                count += 1;
            }
        }
        let done = format!("{count} logs of the cluster's system pods");
        self.progress.done(Step::Gather, done);
    }

    async fn cloud(&mut self, cloud: &Cloud, id: &str) {
        self.progress.waiting(Step::Gather, "the consoles".into());
        let listed = attempt(cloud.bearing(id)).await;
        let holdings = self.or_gap("the cloud", listed).unwrap_or_default();
        let inventory = holdings.iter().map(|holding| {
            let mut entry = json!(holding);
            entry["fields"] = holding.fields.clone();
            entry
        });
        self.archive
            .add_json(&["inventory.json"], inventory.collect());
        let resources = holdings.iter().map(|holding| &holding.resource);
        let servers = resources.filter(|it| it.kind == ResourceKind::Server);
        let asked = servers.map(async |server| {
            let log = attempt(cloud.console_log(&server.id, LINES_PER_LOG)).await;
            (format!("{}.log", server.name), log)
        });
        let consoles = stream::iter(asked).buffered(REQUESTS_AT_ONCE);
        for (file, log) in consoles.collect::<Vec<_>>().await {
            if let Some(log) = self.or_gap(&format!("consoles/{file}"), log) {
                self.archive.add_text(&["consoles", &file], &log);
            }
        }
        let done = format!("{} resources in the cloud", holdings.len());
        self.progress.done(Step::Gather, done);
    }
}

/// Each container of a scheduled pod, and its previous run if it has had one.
fn logs_of(pod: &Value) -> Vec<((&str, &str), &str, bool)> {
    fn text(value: &Value) -> &str {
        value.as_str().unwrap_or_default()
    }
    let list = |part: &str, field: &str| pod[part][field].as_array().into_iter().flatten();
    let place = (
        text(&pod["metadata"]["namespace"]),
        text(&pod["metadata"]["name"]),
    );
    let containers = list("spec", "initContainers").chain(list("spec", "containers"));
    let statuses =
        list("status", "initContainerStatuses").chain(list("status", "containerStatuses"));
    let restarted = statuses.filter(|status| status["restartCount"].as_u64() > Some(0));
    let runs = containers
        .map(|it| (it, false))
        .chain(restarted.map(|it| (it, true)));
    let runs = runs.filter(|_| pod["spec"]["nodeName"].is_string());
    Vec::from_iter(runs.map(|(container, previous)| (place, text(&container["name"]), previous)))
}

#[cfg(test)]
mod tests {
    use std::ffi::OsStr;
    use std::os::unix::ffi::OsStrExt;

    use super::*;

    #[test]
    fn a_path_that_is_not_utf_8_can_be_reported() {
        let gathered = Gathered {
            archive: OsStr::from_bytes(b"caf\xe9.tar.gz").into(),
            files: 0,
            gaps: Vec::new(),
        };
        assert_eq!(json!(gathered)["archive"], "caf\u{fffd}.tar.gz");
    }
}
