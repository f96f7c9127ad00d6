//! From `bundle create` to a cluster at a site with a mirror. kubeadm and the registries stand in.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use rehearsal::cloud::Kind;
use serde_json::{Value, json};
use sha2::Sha256;

use crate::support::{Dir, Finished, Registry, Running, Site, capo_boot, digest, small_values};

const KUBEADM: &str = "#!/bin/sh
case $1 in
version) echo v1.34.3 ;;
config) echo registry.k8s.io/pause:3.10 ;;
esac
";
const WORKLOAD: &str = "apps.invalid/shop/till:7";
const DISK: &[u8] = b"the machine image";

/// A cluster's directory, and a registry that has all it needs.
struct Origin {
    dir: Dir,
    site: Site,
    source: Registry,
    images: Vec<String>,
}

async fn run(dir: &Dir, line: &str) -> Finished {
    let mut command = capo_boot();
    command.current_dir(dir.path()).args(line.split(' '));
    Running::start(command).finish().await
}

fn manifest_path(image: &str) -> String {
    let (repository, tag) = image.split_once('/').unwrap().1.split_once(':').unwrap();
    format!("/v2/{repository}/manifests/{tag}")
}

fn publish(registry: &Registry, image: &str) {
    let (path, config) = (manifest_path(image), json!({"of": image}).to_string());
    let id = format!("sha256:{}", digest::<Sha256>(config.as_bytes()));
    let manifest = json!({
        "schemaVersion": 2,
        "mediaType": "application/vnd.oci.image.manifest.v1+json",
        "config": {
            "mediaType": "application/vnd.oci.image.config.v1+json",
            "digest": id,
            "size": config.len(),
        },
        "layers": [],
    });
    registry.put(&path, manifest.to_string());
    let repository = path.split_once("/manifests/").unwrap().0;
    registry.put(&format!("{repository}/blobs/{id}"), config);
}

impl Origin {
    async fn new() -> Self {
        let dir = Dir::with(&[("cluster.yaml", &small_values()), ("kubeadm", KUBEADM)]);
        fs::set_permissions(dir.path().join("kubeadm"), Permissions::from_mode(0o700)).unwrap();
        let (site, source) = (Site::of(&dir).await, Registry::start().await);
        let others = [
            "registry.k8s.io/pause:3.10",
            "stand-in.invalid/cni:latest",
            "stand-in.invalid/cloud-controller:latest",
            WORKLOAD,
        ];
        let providers = embedded::PROVIDERS.iter().map(|it| it.image);
        let mut images = Vec::from_iter(providers.chain(others).map(str::to_owned));
        images.sort();
        images.iter().for_each(|image| publish(&source, image));
        source.put("/disk.img", DISK);
        dir.append(
            "capo-boot.yaml",
            &format!(
                "extraImages: [{WORKLOAD}]\nmachineImage: {{url: '{}/disk.img', sha256: '{}'}}\n",
                source.url,
                digest::<Sha256>(DISK)
            ),
        );
        Self {
            dir,
            site,
            source,
            images,
        }
    }

    async fn create(&self, more: &str) -> Finished {
        let from = &self.source.url;
        let line = format!("bundle create . -o demo.tar --from {from} --kubeadm ./kubeadm {more}");
        run(&self.dir, line.trim_end()).await
    }
}

#[tokio::test]
async fn a_bundle_fills_the_mirror_and_glance_once_its_sources_are_gone() {
    let origin = Origin::new().await;
    let (dir, site) = (&origin.dir, &origin.site);
    let clouds_yaml = fs::read_to_string(dir.path().join("clouds.yaml")).unwrap();
    fs::remove_file(dir.path().join("clouds.yaml")).unwrap();
    let created = origin.create("--machine-image -o json").await;
    let locked = created.assert(0, &[]).json()["lock"]["images"].take();
    origin.source.empty();

    let mirror = Registry::start().await;
    dir.write("clouds.yaml", &clouds_yaml);
    dir.append(
        "capo-boot.yaml",
        &format!("mirror: {{url: '{}'}}\n", mirror.url),
    );
    site.cloud().withdraw(Kind::Image, "node");
    let refused = site.run(dir, &["up"]).await;
    refused.assert(2, &["the mirror lacks the image", WORKLOAD]);
    assert_eq!(site.cloud().inventory(), []);

    let file = dir.path().join("demo.tar");
    let up = ["up", "--bundle", file.to_str().unwrap()];
    site.run(dir, &up).await.assert(0, &["manages itself"]);
    assert_eq!(site.names(Kind::Image), ["node"]);
    let mirrored = origin.images.iter().map(|image| {
        let manifest = mirror.get(&manifest_path(image)).unwrap();
        (image, format!("sha256:{}", digest::<Sha256>(&manifest)))
    });
    assert_eq!(Value::from_iter(mirrored), locked);

    let pushed = run(dir, "bundle push demo.tar . -o json").await;
    assert_eq!(
        pushed.assert(0, &[]).json(),
        json!({"version": 1, "copied": 0, "skipped": origin.images.len()})
    );
}

#[tokio::test]
async fn verify_names_what_is_lacking_or_damaged() {
    let origin = Origin::new().await;
    let dir = &origin.dir;
    origin.create("--machine-image").await.assert(0, &[]);
    run(dir, "bundle verify demo.tar .").await.assert(0, &[]);
    run(
        dir,
        "bundle verify demo.tar . --set kubernetesVersion=1.35.0",
    )
    .await
    .assert(2, &["kube-apiserver:v1.35.0"]);

    let mut bytes = fs::read(dir.path().join("demo.tar")).unwrap();
    let at = bytes.windows(DISK.len()).position(|it| it == DISK).unwrap();
    bytes[at] ^= 1;
    for (file, content) in [("damaged.tar", &bytes[..]), ("cut.tar", &bytes[..at + 1])] {
        fs::write(dir.path().join(file), content).unwrap();
        let refused = run(dir, &format!("bundle verify {file}")).await;
        refused.assert(2, &[&digest::<Sha256>(DISK)]);
    }
}

#[tokio::test]
async fn create_refuses_a_kubeadm_or_a_machine_image_that_is_not_the_one_named() {
    let origin = Origin::new().await;
    let refused = origin.create("--set kubernetesVersion=1.35.0").await;
    refused.assert(2, &["kubeadm v1.34.3", "v1.35.0"]);
    origin.source.put("/disk.img", "another");
    let refused = origin.create("--machine-image").await;
    refused.assert(2, &[&digest::<Sha256>(b"another")]);
    assert!(!origin.dir.path().join("demo.tar").exists());
}
