//! The samples in `tests/fixtures` of what earlier releases stored.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use bundle::Bundle;
use flate2::read::GzDecoder;
use serde::Serialize;
use serde_json::{Value, json};
use store::Store;

use crate::directory::{Auth, Directory};
use crate::ledger::{Ledger, Part};
use crate::local::LocalPlane;
use crate::openshift::Release;
use crate::progress::Progress;
use crate::record::{Record, Stage};
use crate::recovery::Recovery;

/// Of the installation that left `file/`, `cluster/` and `entries/kept.json`.
pub(crate) const ID: &str = "capo-boot-a5b79a39e955";

fn path(name: &str) -> PathBuf {
    let project = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    project.join("tests/fixtures/format-1").join(name)
}

fn text(name: &str) -> String {
    match name.ends_with(".gz") {
        true => io::read_to_string(GzDecoder::new(File::open(path(name)).unwrap())).unwrap(),
        false => fs::read_to_string(path(name)).unwrap(),
    }
}

pub(crate) fn sample(name: &str) -> Value {
    serde_json::from_str(&text(name)).unwrap()
}

fn unpack(name: &str, to: &Path) {
    let mut packed = GzDecoder::new(File::open(path(name)).unwrap());
    io::copy(&mut packed, &mut File::create(to).unwrap()).unwrap();
}

pub(crate) async fn store_with(key: &str, name: &str) -> Store {
    let store = Store::in_memory();
    store.put(key, text(name).into(), None).await.unwrap();
    store
}

/// Nothing of `stored` is lost, though a later release may know more fields.
#[track_caller]
pub(crate) fn assert_whole(read: &impl Serialize, stored: &Value) {
    let read = json!(read);
    match stored {
        Value::Object(fields) => {
            for (name, value) in fields {
                assert!(read.get(name).is_some(), "{name} is lost");
                assert_whole(&read[name], value);
            }
        }
        Value::Array(items) => {
            assert_eq!(read.as_array().map(Vec::len), Some(items.len()));
            for (index, item) in items.iter().enumerate() {
                assert_whole(&read[index], item);
            }
        }
        _ => assert_eq!(read, *stored),
    }
}

#[tokio::test]
async fn a_directorys_record_and_root_keys() {
    let root = tempfile::tempdir().unwrap();
    let directory = Directory::lock(root.path()).unwrap();
    unpack("file/store.gz", &root.path().join(".capo-boot/store"));
    let keys = text("file/recovery.yaml");
    directory.write(Auth::Recovery, &keys).unwrap();

    let record = Record::peek(root.path()).await.unwrap().unwrap();
    assert_whole(&record, &sample("entries/record.json"));
    assert_eq!((record.id.as_str(), record.stage), (ID, Stage::Retired));
    assert_eq!(record.servers.len(), 2);

    let recovery = Recovery::read(&directory, &record).unwrap().unwrap();
    let keys = machinery::yaml::from_str(&keys).unwrap();
    assert_whole(&recovery, &keys);
    let issued = machinery::yaml::from_str(&recovery.admin_kubeconfig().unwrap()).unwrap();
    let cluster = &issued["clusters"][0]["cluster"];
    assert_eq!(cluster["server"], keys["endpoint"]);
    assert_eq!(
        cluster["certificate-authority-data"],
        keys["secrets"]["ca"]["tls.crt"]
    );
}

#[tokio::test]
async fn an_unfinished_openshift() {
    let store = store_with("record", "entries/record-openshift.json").await;
    let record = Record::load(&store).await.unwrap().unwrap();
    assert_whole(&record, &sample("entries/record-openshift.json"));
    assert_eq!(record.stage, Stage::Creating);
    assert_eq!(record.cluster().name, record.id);
    assert!(record.openshift.unwrap().is_bootstrapped);

    let store = store_with("openshift/release", "entries/release.json.gz").await;
    let release = Release::load(&store).await.unwrap();
    assert_whole(&release, &sample("entries/release.json.gz"));
    assert_eq!(release.assets.metadata.infra_id, record.id);
    assert_eq!(release.tokens.len(), 1);
    assert!(!release.assets.certificates().is_empty());
}

#[tokio::test]
async fn a_clusters_record_and_ledger() {
    let root = tempfile::tempdir().unwrap();
    let (directory, store) = (Directory::lock(root.path()).unwrap(), Store::in_memory());
    let silent = Progress::new(Arc::new(drop));
    let cluster = LocalPlane::open(&directory, &store, None, &silent).await;
    let cluster = cluster.unwrap();
    let (copy, secret) = (sample("cluster/record.json"), sample("cluster/ledger.json"));
    for object in [&copy, &secret] {
        cluster.api.apply(object).await.unwrap();
    }

    let record = Record::from_cluster(&cluster.api).await.unwrap().unwrap();
    let stored = copy["data"]["record.json"].as_str().unwrap();
    assert_whole(&record, &serde_json::from_str(stored).unwrap());
    assert_eq!((record.id.as_str(), record.stage), (ID, Stage::HandedOver));

    let ledger = Ledger::load(&cluster.api).await.unwrap();
    let stored = BASE64_STANDARD.decode(secret["data"]["ledger.json"].as_str().unwrap());
    let mut stored: Value = serde_json::from_slice(&stored.unwrap()).unwrap();
    stored.as_object_mut().unwrap().remove("version");
    assert_whole(&ledger, &stored);
    let release = Part::Release {
        namespace: "tigera-operator".to_owned(),
        name: "cni-calico".to_owned(),
    };
    assert!(ledger.addon("cni-calico").unwrap().parts.contains(&release));
}

#[test]
fn a_bundles_lock_chart_and_machine_image() {
    let file = tempfile::NamedTempFile::new().unwrap();
    unpack("bundle.tar.gz", file.path());
    let bundle = Bundle::open(file.path()).unwrap();
    assert_whole(bundle.lock(), &sample("bundle.lock.json"));

    let chart = bundle.chart(&bundle.lock().charts[0].name).unwrap();
    let chart = io::read_to_string(GzDecoder::new(&*chart.unwrap())).unwrap();
    assert!(chart.contains("name: greeter\nversion: 1.2.3\n"));
    let (place, span) = bundle.machine_image().unwrap();
    let span = span.start as usize..span.end as usize;
    assert_eq!(fs::read(place).unwrap()[span], *b"the machine image");
}
