use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Output, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};

use capi::{ApiClient, Egress};
use kube::api::{Api, ApiResource, DynamicObject, GroupVersionKind};
use kube::config::Kubeconfig;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use tempfile::TempDir;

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

/// The binary, with none of the developer's settings.
pub(crate) fn capo_boot() -> Command {
    let home = Path::new(env!("CARGO_TARGET_TMPDIR")).join("home");
    let mut command = Command::new(env!("CARGO_BIN_EXE_capo-boot"));
    command.env_clear().env("HOME", home).stdin(Stdio::null());
    command
}

/// A cluster's directory, named `demo`.
pub(crate) struct Dir(TempDir);

impl Dir {
    pub(crate) fn with(files: &[(&str, &str)]) -> Self {
        let dir = Self(TempDir::new().unwrap());
        for (name, content) in files {
            let path = dir.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, content).unwrap();
        }
        dir
    }

    pub(crate) fn path(&self) -> PathBuf {
        self.0.path().join("demo")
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

/// A running `capo-boot serve`.
pub(crate) struct Served {
    process: Child,
    client: kube::Client,
    pub(crate) api: ApiClient,
}

impl Served {
    pub(crate) async fn start(dir: &Dir) -> Self {
        let path = dir.path().join("auth/local-kubeconfig");
        // One that a killed server left must not be taken for the new one's.
        let stale = fs::read_to_string(&path).ok();
        let mut process = capo_boot()
            .arg("serve")
            .arg(dir.path())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let kubeconfig = eventually("the local kubeconfig", async || {
            assert_eq!(process.try_wait().unwrap(), None);
            let kubeconfig = fs::read_to_string(&path).ok();
            kubeconfig.filter(|kubeconfig| Some(kubeconfig) != stale.as_ref())
        })
        .await;
        let parsed = Kubeconfig::from_yaml(&kubeconfig).unwrap();
        let config = kube::Config::from_custom_kubeconfig(parsed, &Default::default()).await;
        let mut config = config.unwrap();
        config.proxy_url = None;
        Self {
            process,
            client: config.try_into().unwrap(),
            api: ApiClient::new(&kubeconfig, &Egress::default(), Arc::new(drop)).unwrap(),
        }
    }

    /// The objects of a kind in the namespace `default`.
    pub(crate) fn objects(&self, api_version: &str, kind: &str) -> Api<DynamicObject> {
        let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
        let resource = ApiResource::from_gvk(&GroupVersionKind::gvk(group, version, kind));
        Api::namespaced_with(self.client.clone(), "default", &resource)
    }

    pub(crate) fn children(&self) -> Vec<u32> {
        let processes = fs::read_dir("/proc").unwrap();
        let pids = processes.filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
        pids.filter(|&pid| parent_of(pid) == Some(self.process.id()))
            .collect()
    }

    pub(crate) fn end(mut self, with: Signal) -> ExitStatus {
        signal(self.process.id(), with);
        self.process.wait().unwrap()
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

pub(crate) fn signal(pid: u32, signal: Signal) {
    kill_process(Pid::from_raw(pid.try_into().unwrap()).unwrap(), signal).unwrap();
}

/// `None` for a process that has ended.
pub(crate) fn parent_of(pid: u32) -> Option<u32> {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    let mut fields = stat.rsplit_once(") ")?.1.split(' ');
    fields.next().filter(|&state| state != "Z")?;
    fields.next()?.parse().ok()
}
