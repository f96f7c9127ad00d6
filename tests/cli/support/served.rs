use std::fs;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::Arc;

use capi::{ApiClient, Egress};
use kube::api::{Api, DynamicObject};
use rustix::process::Signal;

use super::{Dir, Objects, capo_boot, children_of, eventually, signal};

/// A running `capo-boot serve`.
pub(crate) struct Served {
    process: Child,
    objects: Objects,
    pub(crate) api: ApiClient,
}

impl Served {
    pub(crate) async fn start(dir: &Dir) -> Self {
        Self::start_as(capo_boot(), dir).await
    }

    pub(crate) async fn start_as(mut command: Command, dir: &Dir) -> Self {
        let path = dir.path().join("auth/local-kubeconfig");
        // One that a killed server left must not be taken for the new one's.
        let stale = fs::read_to_string(&path).ok();
        let mut process = command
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
        Self {
            process,
            objects: Objects::connect(&kubeconfig, None).await,
            api: ApiClient::new(&kubeconfig, &Egress::default(), Arc::new(drop)).unwrap(),
        }
    }

    /// The objects of a kind in the namespace `default`.
    pub(crate) fn objects(&self, api_version: &str, kind: &str) -> Api<DynamicObject> {
        self.objects.of(api_version, kind, Some("default"))
    }

    pub(crate) fn children(&self) -> Vec<u32> {
        children_of(self.process.id())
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
