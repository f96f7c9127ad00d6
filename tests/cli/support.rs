mod api;
mod link;
pub(crate) mod openshift;
mod process;
mod registry;
mod served;
mod site;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;
use sha2::Digest;
use tempfile::TempDir;

pub(crate) use self::api::Objects;
pub(crate) use self::link::Link;
pub(crate) use self::process::{Finished, Running, children_of, parent_of, signal};
pub(crate) use self::registry::Registry;
pub(crate) use self::served::Served;
pub(crate) use self::site::Site;

/// Only a guard against hanging: tests share two cores with many controllers.
const PATIENCE: Duration = Duration::from_secs(120);

/// Nothing listens on this port, so a controller that tries the cloud gets nowhere.
pub(crate) const CLOUDS: &str = "\
clouds:
  openstack:
    auth_type: v3applicationcredential
    auth:
      auth_url: https://127.0.0.1:1/v3
      application_credential_id: id
      application_credential_secret: canary-secret
";

pub(crate) const VALUES: &str = "\
kubernetesVersion: 1.34.3
machineImage: node
controlPlane:
  machineFlavor: small
nodeGroups:
  - name: md-0
    machineFlavor: small
    machineCount: 1
";

/// One control-plane machine and one worker.
pub(crate) fn small_values() -> String {
    VALUES.replace("controlPlane:", "controlPlane:\n  machineCount: 1")
}

/// For CAPO's stock template, as `capo-boot.yaml` has them.
pub(crate) const TEMPLATE_VARIABLES: &str = "\
variables:
  KUBERNETES_VERSION: v1.34.3
  CONTROL_PLANE_MACHINE_COUNT: '1'
  WORKER_MACHINE_COUNT: '1'
  OPENSTACK_CONTROL_PLANE_MACHINE_FLAVOR: small
  OPENSTACK_NODE_MACHINE_FLAVOR: small
  OPENSTACK_DNS_NAMESERVERS: 192.0.2.53
  OPENSTACK_EXTERNAL_NETWORK_ID: 33333333-aaaa-4bbb-8ccc-000000000003
  OPENSTACK_FAILURE_DOMAIN: nova
  OPENSTACK_IMAGE_NAME: node
  OPENSTACK_SSH_KEY_NAME: key
";

/// The binary, with none of the developer's settings.
pub(crate) fn capo_boot() -> Command {
    let home = Path::new(env!("CARGO_TARGET_TMPDIR")).join("home");
    let mut command = Command::new(env!("CARGO_BIN_EXE_capo-boot"));
    command.env_clear().env("HOME", home).stdin(Stdio::null());
    command
}

/// A cluster's directory.
pub(crate) struct Dir {
    parent: TempDir,
    name: String,
}

impl Dir {
    /// Named `demo`.
    pub(crate) fn with(files: &[(&str, &str)]) -> Self {
        Self::named("demo", files)
    }

    pub(crate) fn named(name: &str, files: &[(&str, &str)]) -> Self {
        let (parent, name) = (TempDir::new().unwrap(), name.to_owned());
        let dir = Self { parent, name };
        for (name, content) in files {
            dir.write(name, content);
        }
        dir
    }

    pub(crate) fn path(&self) -> PathBuf {
        self.parent.path().join(&self.name)
    }

    pub(crate) fn write(&self, name: &str, content: &str) {
        let path = self.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub(crate) fn append(&self, name: &str, more: &str) {
        let content = fs::read_to_string(self.path().join(name)).unwrap_or_default();
        self.write(name, &(content + more));
    }

    pub(crate) fn run(&self, arguments: &[&str]) -> Output {
        let mut command = capo_boot();
        command.args(arguments).arg(self.path()).output().unwrap()
    }

    pub(crate) fn render(&self) -> Vec<Value> {
        let output = self.run(&["render", "--show-secrets"]);
        assert!(output.status.success(), "{}", stderr(&output));
        machinery::yaml::documents(str::from_utf8(&output.stdout).unwrap()).unwrap()
    }
}

pub(crate) fn digest<Hasher: Digest>(data: &[u8]) -> String {
    let bytes = Hasher::digest(data);
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

pub(crate) fn stderr(output: &Output) -> &str {
    str::from_utf8(&output.stderr).unwrap()
}

pub(crate) async fn eventually<T>(what: &str, mut check: impl AsyncFnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + PATIENCE;
    loop {
        if let Some(found) = check().await {
            return found;
        }
        assert!(Instant::now() < deadline, "gave up waiting for {what}");
        tokio::time::sleep(Duration::from_millis(25)).await;
    }
}
