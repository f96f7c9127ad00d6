//! Against other implementations of the formats.

#[path = "../../store/tests/reserved_port.rs"]
mod reserved_port;

use std::net::TcpStream;
use std::process::Stdio;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::process::{Child, Command};

use self::reserved_port::ReservedPort;
use super::fixtures::*;
use super::registry::Auth;
use crate::{Mirror, Pushed};

async fn skopeo(arguments: &[&str]) -> Vec<u8> {
    let mut command = Command::new("skopeo");
    command
        .args([
            "--insecure-policy",
            "--override-os=linux",
            "--override-arch=amd64",
        ])
        .args(arguments);
    let output = command.output().await.unwrap();
    assert!(
        output.status.success(),
        "{arguments:?}: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    output.stdout
}

async fn docker_registry(scene: &Scene) -> (Child, String) {
    let port = ReservedPort::new();
    let address = port.address();
    let config = json!({
        "version": "0.1",
        "storage": {"filesystem": {"rootdirectory": scene.path("registry")}},
        "http": {"addr": address},
    });
    let child = Command::new("docker-registry")
        .arg("serve")
        .arg(scene.write("registry.yaml", config.to_string().as_bytes()))
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .kill_on_drop(true)
        .spawn()
        .unwrap();
    for _ in 0..200 {
        if TcpStream::connect(address).is_ok() {
            return (child, address.to_string());
        }
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
    panic!("docker-registry did not start");
}

#[tokio::test]
#[ignore = "needs skopeo and docker-registry"]
async fn skopeo_reads_a_bundle_and_digests_match_after_a_push() {
    for family in [OCI, DOCKER] {
        let scene = Scene::with(Auth::Open, &family).await;
        let mut contents = scene.everything();
        contents
            .images
            .insert(format!("registry.example/multi@{}", scene.index_digest()));
        let bundle = scene.bundle(&contents).await;
        let (_registry, host) = docker_registry(&scene).await;
        let mirror = Mirror::new(&format!("http://{host}/site"), None, &direct()).unwrap();
        for (copied, skipped) in [(4, 0), (0, 4)] {
            assert_eq!(
                bundle.push(&mirror, &quiet()).await.unwrap(),
                Pushed { copied, skipped }
            );
        }
        assert_eq!(mirror.chart(&chart_name()).await.unwrap().unwrap(), CHART);

        for (name, locked) in &bundle.lock().images {
            let in_mirror = name.replace("registry.example", &format!("docker://{host}/site"));
            let manifest = skopeo(&["inspect", "--tls-verify=false", "--raw", &in_mirror]).await;
            assert_eq!(digest(&manifest), *locked, "{name}");

            let in_file = format!("oci-archive:{}:{name}", scene.path("bundle.tar").display());
            let summary = skopeo(&["inspect", &in_file]).await;
            let summary: Value = serde_json::from_slice(&summary).unwrap();
            assert_eq!(summary["Layers"][0], digest(&scene.shared_layer));

            let copy = format!("dir:{}", scene.path("copy").display());
            skopeo(&["copy", "--preserve-digests", &in_file, &copy]).await;
            let copied = std::fs::read(scene.path("copy/manifest.json")).unwrap();
            let (path, tag) = if name == APP {
                ("team/app", "1")
            } else {
                ("multi", "amd64")
            };
            assert_eq!(Some(digest(&copied)), scene.source.digest_of(path, tag));
        }

        let first = digest(&scene.bundle_bytes());
        std::fs::remove_dir_all(scene.path("partial")).unwrap();
        scene
            .create_from(&contents, Some(&mirror), &direct())
            .await
            .unwrap();
        assert_eq!(digest(&scene.bundle_bytes()), first);
    }
}
