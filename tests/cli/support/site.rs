use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::process::Command;

use rehearsal::cloud::{self, Cloud, Kind, Offer};
use rehearsal::{Simulator, stand_in_chart};
use tempfile::TempDir;

use super::{CLOUDS, Dir, Finished, Objects, Running, capo_boot};

/// Every chart is local, so no repository is ever contacted.
const ADDONS: &str = "\
addons:
  cni: {calico: {chart: {path: charts/cni-calico}}}
  metricsServer: {enabled: false}
  openstack:
    ccm: {chart: {path: charts/ccm-openstack}}
    csiCinder: {enabled: false}
";

/// A simulated cloud that outlives the runs of capo-boot, which take it for a real one.
pub(crate) struct Site {
    pub(crate) simulator: Simulator,
    scratch: TempDir,
}

impl Site {
    /// Offers what `dir` names, and prepares it.
    pub(crate) async fn of(dir: &Dir) -> Self {
        dir.write("clouds.yaml", CLOUDS);
        let site = Self::offering(Offer::from_objects(&dir.render())).await;
        site.prepare(dir);
        site
    }

    /// It has the stand-in for `openshift-install` too.
    pub(crate) async fn offering(offer: Offer) -> Self {
        let scratch = TempDir::new().unwrap();
        let options = rehearsal::Options {
            cloud: cloud::Options {
                offer,
                ..cloud::Options::default()
            },
            scratch: scratch.path().to_owned(),
        };
        let site = Self {
            simulator: Simulator::start(options).await.unwrap(),
            scratch,
        };
        symlink(env!("CARGO_BIN_EXE_capo-boot"), site.installer()).unwrap();
        site
    }

    pub(crate) fn installer(&self) -> PathBuf {
        self.scratch.path().join("openshift-install")
    }

    /// Gives a directory this cloud's credentials, and stand-ins for the add-ons.
    pub(crate) fn prepare(&self, dir: &Dir) {
        dir.append("capo-boot.yaml", ADDONS);
        for release in ["cni-calico", "ccm-openstack"] {
            stand_in_chart(&dir.path().join("charts"), release).unwrap();
        }
        let clouds_yaml = dir.path().join("clouds.yaml");
        self.cloud().write_clouds_yaml(&clouds_yaml).unwrap();
    }

    pub(crate) fn proxy_address(&self) -> std::net::SocketAddr {
        self.simulator
            .proxy_url()
            .trim_start_matches("http://")
            .parse()
            .unwrap()
    }

    pub(crate) fn cloud(&self) -> &Cloud {
        self.simulator.cloud()
    }

    /// A run that hangs gives up after five minutes, unless `arguments` say otherwise.
    pub(crate) fn command(&self, dir: &Dir, arguments: &[&str]) -> Command {
        let mut command = capo_boot();
        command.env("HTTPS_PROXY", self.simulator.proxy_url());
        command.env("OPENSHIFT_INSTALL", self.installer());
        command.args(arguments).arg(dir.path());
        if matches!(arguments, ["up" | "down", ..]) && !arguments.contains(&"--timeout") {
            command.args(["--timeout", "5m"]);
        }
        command
    }

    /// It tells of every wait, so that a test can act at that moment.
    pub(crate) fn start(&self, dir: &Dir, arguments: &[&str]) -> Running {
        let mut command = self.command(dir, arguments);
        command.arg("--verbose");
        Running::start(command)
    }

    pub(crate) async fn run(&self, dir: &Dir, arguments: &[&str]) -> Finished {
        self.start(dir, arguments).finish().await
    }

    /// The new cluster's objects, once its API has answered.
    pub(crate) async fn cluster(&self, dir: &Dir) -> Option<Objects> {
        let kubeconfig = fs::read_to_string(dir.path().join("auth/kubeconfig")).ok()?;
        Some(Objects::connect(&kubeconfig, Some(&self.simulator.proxy_url())).await)
    }

    pub(crate) fn names(&self, kind: Kind) -> Vec<String> {
        let all = self.cloud().inventory().into_iter();
        all.filter(|it| it.kind == kind).map(|it| it.name).collect()
    }

    /// How many resources there are of each kind, tagged and bare.
    pub(crate) fn shape(&self) -> BTreeMap<(Kind, bool), usize> {
        let mut shape = BTreeMap::new();
        for resource in self.cloud().inventory() {
            *shape
                .entry((resource.kind, !resource.tags.is_empty()))
                .or_default() += 1;
        }
        shape
    }

    pub(crate) async fn assert_down_leaves_nothing(&self, dir: &Dir) {
        self.run(dir, &["down", "--yes"]).await.assert(0, &[]);
        assert_eq!(self.cloud().inventory(), []);
    }
}
