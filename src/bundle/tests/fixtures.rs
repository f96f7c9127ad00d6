//! Images to bundle, and a place to do it.

use std::fs;
use std::io::Read;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use bytes::Bytes;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::registry::{Auth, PASSWORD, Registry, USER};
use crate::digest::Digest;
use crate::{
    Access, Bundle, ChartName, Contents, Error, Lock, Mirror, Platforms, Progress, Proxy, Report,
    create,
};

pub(super) const APP: &str = "registry.example/team/app:1";
pub(super) const MULTI: &str = "registry.example/multi:2";
pub(super) const CHART: &[u8] = b"not really a tgz";

/// The media types of a manifest, an index, a configuration and a layer.
pub(super) struct Family([&'static str; 4]);

pub(super) const OCI: Family = Family([
    "application/vnd.oci.image.manifest.v1+json",
    "application/vnd.oci.image.index.v1+json",
    "application/vnd.oci.image.config.v1+json",
    "application/vnd.oci.image.layer.v1.tar+gzip",
]);
pub(super) const DOCKER: Family = Family([
    "application/vnd.docker.distribution.manifest.v2+json",
    "application/vnd.docker.distribution.manifest.list.v2+json",
    "application/vnd.docker.container.image.v1+json",
    "application/vnd.docker.image.rootfs.diff.tar.gzip",
]);

/// A source registry with [`APP`] and [`MULTI`], which share a layer, and a folder.
pub(super) struct Scene {
    pub(super) source: Registry,
    pub(super) folder: TempDir,
    pub(super) shared_layer: Bytes,
    pub(super) platforms: Platforms,
    pub(super) progress: Arc<Mutex<Vec<Progress>>>,
}

pub(super) fn noise(seed: u64, length: usize) -> Bytes {
    let mut bytes = vec![0; length];
    fastrand::Rng::with_seed(seed).fill(&mut bytes);
    bytes.into()
}

pub(super) fn digest(bytes: &[u8]) -> String {
    Digest::of(bytes).to_string()
}

pub(super) fn quiet() -> Report {
    Arc::new(|_| ())
}

/// Without the environment's proxy.
pub(super) fn direct() -> Access {
    Access {
        proxy: Some(Proxy::default()),
        ..Access::default()
    }
}

pub(super) fn images(names: &[&str]) -> Contents {
    Contents {
        images: names.iter().map(|&name| name.to_owned()).collect(),
        ..Contents::default()
    }
}

pub(super) fn chart_name() -> ChartName {
    ChartName {
        repository: "https://charts.example".to_owned(),
        name: "dns".to_owned(),
        version: "1.2.3+site".to_owned(),
    }
}

/// Each entry's name and content, as another reader of tar sees them.
pub(super) fn untar(bytes: &[u8]) -> Vec<(String, Vec<u8>)> {
    let mut archive = tar::Archive::new(bytes);
    let entries = archive.entries().unwrap().map(|entry| {
        let (mut entry, mut content) = (entry.unwrap(), Vec::new());
        entry.read_to_end(&mut content).unwrap();
        (entry.path().unwrap().display().to_string(), content)
    });
    entries.collect()
}

impl Registry {
    pub(super) fn mirror(&self, prefix: &str) -> Mirror {
        let login = Some((USER.to_owned(), PASSWORD.into()));
        Mirror::new(&format!("http://{}/{prefix}", self.host), login, &direct()).unwrap()
    }

    /// Returns its entry for an index.
    pub(super) fn add_image(
        &self,
        family: &Family,
        path: &str,
        tag: &str,
        architecture: &str,
        layers: &[&Bytes],
    ) -> Value {
        let Family([manifest_type, _, config_type, layer_type]) = family;
        let add_blob = |media_type, bytes: &Bytes| {
            self.contents()
                .blobs
                .insert((path.to_owned(), digest(bytes)), bytes.clone());
            json!({"mediaType": media_type, "digest": digest(bytes), "size": bytes.len()})
        };
        let platform = json!({"os": "linux", "architecture": architecture});
        let mut config = platform.clone();
        let diff_ids = Vec::from_iter(layers.iter().map(|layer| digest(layer)));
        config["rootfs"] = json!({"type": "layers", "diff_ids": diff_ids});
        let manifest = json!({
            "schemaVersion": 2,
            "mediaType": manifest_type,
            "config": add_blob(config_type, &config.to_string().into()),
            "layers": Vec::from_iter(layers.iter().map(|layer| add_blob(layer_type, layer))),
        });
        let mut entry = self.add_manifest(path, tag, &manifest);
        entry["platform"] = platform;
        entry
    }

    pub(super) fn add_index(&self, family: &Family, path: &str, tag: &str, entries: &[Value]) {
        let index = json!({"schemaVersion": 2, "mediaType": family.0[1], "manifests": entries});
        self.add_manifest(path, tag, &index);
    }

    pub(super) fn add_manifest(&self, path: &str, tag: &str, manifest: &Value) -> Value {
        // Spaced as no serializer would, so that only a raw copy keeps the digest.
        let bytes = Bytes::from(format!("{manifest:#} \n"));
        for version in [tag.to_owned(), digest(&bytes)] {
            self.contents()
                .manifests
                .insert((path.to_owned(), version), bytes.clone());
        }
        json!({"mediaType": manifest["mediaType"], "digest": digest(&bytes), "size": bytes.len()})
    }
}

impl Scene {
    pub(super) async fn new() -> Self {
        Self::with(Auth::Open, &DOCKER).await
    }

    pub(super) async fn with(auth: Auth, family: &Family) -> Self {
        let source = Registry::start(auth).await;
        // Several chunks long.
        let shared_layer = noise(0, 2_500_000);
        source.add_image(
            family,
            "team/app",
            "1",
            "amd64",
            &[&shared_layer, &noise(1, 700)],
        );
        let entries = [
            source.add_image(family, "multi", "arm64", "arm64", &[&noise(2, 512)]),
            source.add_image(family, "multi", "amd64", "amd64", &[&shared_layer]),
        ];
        source.add_index(family, "multi", "2", &entries);
        Self {
            source,
            folder: TempDir::new().unwrap(),
            shared_layer,
            platforms: "linux/amd64".parse().unwrap(),
            progress: Arc::default(),
        }
    }

    pub(super) fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub(super) fn write(&self, name: &str, bytes: &[u8]) -> PathBuf {
        fs::write(self.path(name), bytes).unwrap();
        self.path(name)
    }

    pub(super) fn index_digest(&self) -> String {
        self.source.digest_of("multi", "2").unwrap()
    }

    pub(super) fn everything(&self) -> Contents {
        let disk = noise(3, 3000);
        Contents {
            charts: vec![(chart_name(), self.write("chart.tgz", CHART))],
            machine_image: Some((
                self.write("disk", &disk),
                Digest::of(&disk).hex().to_owned(),
            )),
            kubeadm: [("v1.34.3".to_owned(), vec![APP.to_owned()])].into(),
            ..images(&[APP, MULTI])
        }
    }

    pub(super) async fn create(&self, contents: &Contents) -> Result<Lock, Error> {
        self.create_from(contents, Some(&self.source.mirror("")), &direct())
            .await
    }

    pub(super) async fn create_from(
        &self,
        contents: &Contents,
        from: Option<&Mirror>,
        access: &Access,
    ) -> Result<Lock, Error> {
        let progress = self.progress.clone();
        let report: Report = Arc::new(move |event| progress.lock().unwrap().push(event));
        let (partial, out) = (self.path("partial"), self.path("bundle.tar"));
        create(
            contents,
            &self.platforms,
            from,
            access,
            &partial,
            &out,
            &report,
        )
        .await
    }

    pub(super) async fn bundle(&self, contents: &Contents) -> Bundle {
        self.create(contents).await.unwrap();
        Bundle::open(&self.path("bundle.tar")).unwrap()
    }

    pub(super) fn bundle_bytes(&self) -> Vec<u8> {
        fs::read(self.path("bundle.tar")).unwrap()
    }
}
