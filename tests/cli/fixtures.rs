//! The binary opens what earlier releases stored. `src/workflow/fixtures.rs` has the private formats.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::read::GzDecoder;
use kube::ResourceExt;
use kube::api::Patch;
use serde_json::{Value, json};
use sha2::Sha256;

use crate::durability::served;
use crate::support::{CLOUDS, Dir, Objects, Registry, Running, VALUES, capo_boot, digest};

fn fixture(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/format-1");
    folder.join(name)
}

fn text(name: &str) -> String {
    fs::read_to_string(fixture(name)).unwrap()
}

fn unpack(name: &str, to: &Path) {
    let mut packed = GzDecoder::new(File::open(fixture(name)).unwrap());
    io::copy(&mut packed, &mut File::create(to).unwrap()).unwrap();
}

/// The installation's ID is rendered, the objects are served as they were when the store was made,
/// and revisions go on from there.
async fn assert_holds(dir: &Dir, id: &str, objects: &str) {
    dir.write("clouds.yaml", CLOUDS);
    dir.write("cluster.yaml", VALUES);
    let rendered = dir.render();
    let cluster = rendered.iter().find(|it| it["kind"] == "OpenStackCluster");
    assert_eq!(cluster.unwrap()["spec"]["tags"], json!([id]));

    let (_running, kubeconfig) = served(dir, &[]).await;
    let api = Objects::connect(&kubeconfig, None).await;
    let objects: Vec<Value> = serde_json::from_str(&text(objects)).unwrap();
    let mut last = 0;
    for expected in &objects {
        let field = |pointer| expected.pointer(pointer).and_then(Value::as_str);
        let (version, kind) = (field("/apiVersion").unwrap(), field("/kind").unwrap());
        let all = api.of(version, kind, field("/metadata/namespace"));
        let found = all.get(field("/metadata/name").unwrap()).await.unwrap();
        assert_eq!(json!(found), *expected);
        last = last.max(found.resource_version().unwrap().parse().unwrap());
    }
    let widgets = api.of("example.test/v1", "Widget", Some("shop"));
    let patch = Patch::Merge(json!({"spec": {"size": 4}}));
    let patched = widgets.patch("kept", &Default::default(), &patch).await;
    let patched = patched.unwrap();
    assert_eq!(patched.data["spec"], json!({"colour": "red", "size": 4}));
    assert!(patched.resource_version().unwrap().parse::<u64>().unwrap() > last);
}

#[tokio::test]
async fn a_file_store_and_its_authority_open_whole() {
    let authority = text("file/ca.json");
    let dir = Dir::with(&[
        (".capo-boot/store.lock", &text("file/store.lock")),
        (".capo-boot/pki/ca.json", &authority),
    ]);
    unpack("file/store.gz", &dir.path().join(".capo-boot/store"));
    assert_holds(&dir, "capo-boot-a5b79a39e955", "file/objects.json").await;

    let authority: Value = serde_json::from_str(&authority).unwrap();
    let kubeconfig = kube::config::Kubeconfig::read_from(dir.path().join("auth/local-kubeconfig"));
    let cluster = kubeconfig.unwrap().clusters.remove(0).cluster.unwrap();
    let trusted = BASE64_STANDARD.decode(cluster.certificate_authority_data.unwrap());
    assert_eq!(
        authority["certificate"],
        str::from_utf8(&trusted.unwrap()).unwrap()
    );
}

#[cfg(feature = "etcd")]
#[tokio::test]
async fn a_store_in_etcd_and_its_note_open_whole() {
    let scratch = tempfile::tempdir().unwrap();
    let etcd = crate::durability::etcd_server::EtcdServer::start(scratch.path(), &[]);
    let dump: Value = serde_json::from_str(&text("etcd/dump.json")).unwrap();
    for (key, value) in dump.as_object().unwrap() {
        etcd.control(&["put", "--", key, value.as_str().unwrap()]);
    }

    let location = store::Etcd {
        endpoints: vec![etcd.url()],
        prefix: "/capo-boot/demo".to_owned(),
        tls: None,
    };
    let copy = store::Store::copy_of_etcd(&location).await.unwrap();
    for key in ["record", "auth/kubeconfig", "auth/recovery.yaml"] {
        let entry = copy.get(key).await.unwrap().unwrap();
        let value = str::from_utf8(&entry.value).unwrap();
        let stored = &dump[format!("/capo-boot/demo/entries/{key}")];
        assert_eq!(*stored, format!("{}\n{value}", entry.revision));
    }

    // Without `store:`, only the note leads to the record.
    let mut note: Value = serde_json::from_str(&text("etcd/note.json")).unwrap();
    note["store"]["endpoints"] = json!(location.endpoints);
    let dir = Dir::with(&[(".capo-boot/etcd", &note.to_string())]);
    let refused = crate::durability::serve(&dir, &[]);
    refused.finish().await.assert(
        2,
        &["capo-boot-94c655fda3f3 is recorded in /capo-boot/demo"],
    );

    let settings = json!({"store": {"endpoints": location.endpoints, "prefix": location.prefix}});
    dir.write("capo-boot.yaml", &settings.to_string());
    assert_holds(&dir, "capo-boot-94c655fda3f3", "etcd/objects.json").await;
}

#[tokio::test]
async fn a_bundle_is_whole_and_fills_a_mirror() {
    let (scratch, mirror) = (tempfile::tempdir().unwrap(), Registry::start().await);
    unpack("bundle.tar.gz", &scratch.path().join("demo.tar"));
    for arguments in [
        &["verify", "demo.tar"][..],
        &["push", "demo.tar", "--to", &mirror.url],
    ] {
        let mut command = capo_boot();
        command.current_dir(&scratch).arg("bundle").args(arguments);
        Running::start(command).finish().await.assert(0, &[]);
    }

    let lock: Value = serde_json::from_str(&text("bundle.lock.json")).unwrap();
    let images = lock["images"].as_object().unwrap();
    assert!(images.contains_key("apps.invalid/shop/till:7"));
    for (image, locked) in images {
        let (repository, tag) = image.split_once('/').unwrap().1.split_once(':').unwrap();
        let get = |path: String| mirror.get(&format!("/v2/{repository}/{path}")).unwrap();
        let manifest = get(format!("manifests/{tag}"));
        assert_eq!(*locked, format!("sha256:{}", digest::<Sha256>(&manifest)));
        let manifest: Value = serde_json::from_slice(&manifest).unwrap();
        let layer = manifest["layers"][0]["digest"].as_str().unwrap();
        assert_eq!(get(format!("blobs/{layer}")), "a layer");
    }
}
