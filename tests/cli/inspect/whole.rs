//! One cluster's troubled life, looked at all along. It is full of secrets, which its consoles and
//! pods let slip.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use kube::ResourceExt;
use kube::api::{Patch, PatchParams};
use rehearsal::cloud::{Faults, Kind};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::canaries::{self, Canaries};
use super::{assert_stall, console_of, events, lack_kubeadm, servers_never_join, stalls};
use crate::support::{Dir, Finished, Running, Site, small_values};

/// Sets the terminal's title, and would forge a line.
const ESCAPES: &str = " \x1b]0;owned\x07\r 0:01 pivot     done";
const CONTROL_PLANE: &str = "demo-control-plane-";

struct Story {
    dir: Dir,
    site: Site,
    canaries: Canaries,
}

#[tokio::test]
async fn stalls_are_named_the_cluster_can_be_looked_at_and_no_secret_shows() {
    let values = small_values() + canaries::VALUES;
    let dir = Dir::with(&[&[("cluster.yaml", &*values)], &canaries::FILES[..]].concat());
    let site = Site::of(&dir).await;
    let canaries = Canaries::of(&dir);
    let mut story = Story {
        dir,
        site,
        canaries,
    };
    story.a_stock_image_ends_the_run().await;
    story.failing_pods_hold_up_the_next().await;
    story.the_cluster_answers_for_itself().await;
    story.its_kubeconfig_is_merged().await;
    story
        .a_new_machine_fails_in_the_running_cluster(&values)
        .await;
    story.the_cloud_answers_for_a_silent_cluster().await;
    story.canaries.assert_not_logged(&story.dir);
}

impl Story {
    async fn run(&self, arguments: &[&str]) -> Finished {
        let finished = self.site.run(&self.dir, arguments).await.assert(0, &[]);
        self.canaries.assert_not_printed(&finished);
        finished
    }

    async fn status(&self) -> Value {
        self.run(&["status", "-o", "json"]).await.json()
    }

    async fn gather(&self) -> BTreeMap<String, String> {
        let folder = TempDir::new().unwrap();
        let path = folder.path().join("support.tar.gz");
        let arguments = ["gather", "--file", path.to_str().unwrap()];
        self.run(&arguments).await;
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o600);
        let again = self.site.run(&self.dir, &arguments).await;
        again.assert(2, &["exists already"]);
        self.canaries.assert_not_archived(&path)
    }

    async fn a_stock_image_ends_the_run(&self) {
        servers_never_join(&self.site);
        let running = self.site.start(&self.dir, &["up", "-o", "json"]);
        let console = console_of(&self.site, CONTROL_PLANE, &[]).await;
        self.canaries.assert_not_passed_to_children(running.pid);
        let leaks = self.canaries.leaks().join(" ");
        lack_kubeadm(&console, &format!("{ESCAPES} {leaks}"));
        let words = ["kubeadm: not found", r"\u{1b}]0;owned", "REDACTED"];
        let failed = running.finish().await.assert(1, &words);
        self.canaries.assert_not_printed(&failed);
        let words = [
            "the image node has no kubeadm",
            "not found",
            "image-builder",
        ];
        assert_stall(&failed.json()["stall"], "boot", words);

        let words = ["not been handed over", "└─MachineDeployment/demo-md-0"];
        let status = self.run(&["status"]).await.stdout;
        assert!(words.iter().all(|it| status.contains(it)), "{status}");
        assert!(status.contains("Stalled: the image node"), "{status}");
        let files = self.gather().await;
        let name = &self.site.names(Kind::Server)[0];
        assert!(files[&format!("consoles/{name}.log")].contains("kubeadm: not found"));
        assert!(files["management/Machine.json"].contains(name));
        assert!(files["management/KubeadmConfigTemplate.json"].contains("/etc/inline"));
        assert!(files["management/Event.json"].contains("SuccessfulCreate"));
        assert!(files["inventory.json"].contains("-kubeapi"));
        assert!(files["logs/capo.log"].contains("Reconciling"));
    }

    fn spoil_chart(&self, release: &str, image: &str, spoilt: &str) {
        let file = format!("charts/{release}/templates/workload.yaml");
        let workload = fs::read_to_string(self.dir.path().join(&file)).unwrap();
        self.dir.write(&file, &workload.replace(image, spoilt));
    }

    async fn mend_daemon_set(&self, name: &str) {
        let cluster = self.site.cluster(&self.dir).await.unwrap();
        let all = cluster.all("apps/v1", "DaemonSet").await;
        let found = all.iter().find(|it| it.name_any().contains(name)).unwrap();
        let containers = json!([{"name": "mended", "image": "stand-in.invalid/mended"}]);
        let patch = json!({"spec": {"template": {"spec": {"containers": containers}}}});
        let api = cluster.of("apps/v1", "DaemonSet", found.namespace().as_deref());
        let (params, patch) = (PatchParams::default(), Patch::Merge(patch));
        api.patch(&found.name_any(), &params, &patch).await.unwrap();
    }

    async fn failing_pods_hold_up_the_next(&self) {
        let leaks = self.canaries.leaks().join(" ");
        let log = json!([format!("lookup keystone: no such host{ESCAPES}"), leaks]);
        let crashing = format!("fault.invalid/crashing, args: {log}");
        let stand_in = "stand-in.invalid/cloud-controller";
        self.spoil_chart("ccm-openstack", stand_in, &crashing);
        self.spoil_chart("cni-calico", "stand-in.invalid/cni", "fault.invalid/cni");
        self.site.cloud().set_faults(Faults::default());

        let mut running = self.site.start(&self.dir, &["up", "-o", "json"]);
        running.until("whose boot had failed").await;
        running.until("keeps crashing").await;
        let status = self.status().await;
        assert_eq!(status["side"], "local");
        assert_eq!(status["stall"]["kind"], "cloudController");
        self.mend_daemon_set("cloud-controller").await;
        running.until("cannot be pulled").await;
        self.mend_daemon_set("cni").await;

        let words = ["that stall is over", "is Ready", "It took"];
        let finished = running.finish().await.assert(0, &words);
        self.canaries.assert_not_printed(&finished);
        assert!(!finished.stderr.contains("connection to the workload"));
        let told = stalls(&finished);
        let of_kind = |kind| told.iter().find(|stall| stall["kind"] == kind).unwrap();
        let words = ["keeps crashing", "lookup keystone", "reach Keystone"];
        assert_stall(of_kind("cloudController"), "cloudController", words);
        let words = ["image fault.invalid/cni cannot", "no such host", "registry"];
        assert_stall(of_kind("imagePull"), "imagePull", words);
        let ready = events(&finished).into_iter();
        assert_eq!(ready.filter(|event| event["stage"] == "ready").count(), 2);
        assert!(finished.json()["phases"].to_string().contains("pivot"));
    }

    async fn the_cluster_answers_for_itself(&mut self) {
        let cluster = self.site.cluster(&self.dir).await.unwrap();
        self.canaries.add_generated(&cluster).await;
        let console = console_of(&self.site, CONTROL_PLANE, &[]).await;
        for leak in self.canaries.leaks() {
            console.log(leak);
        }
        let files = self.gather().await;
        assert!(files["cluster/Node.json"].contains(CONTROL_PLANE));
        let is_pod_log =
            |it: &String| it.starts_with("cluster/capo-system/") && it.ends_with(".log");
        assert!(files.keys().any(is_pod_log), "{:?}", files.keys());

        let status = self.status().await;
        assert_eq!(
            json!([status["side"], status["stall"]]),
            json!(["cluster", null])
        );
        assert_eq!(status["tree"]["children"][1]["replicas"]["ready"], 1);
        let expiries = status["expiries"].to_string();
        for what in ["admin kubeconfig", "control plane", "CAs", "webhook"] {
            assert!(expiries.contains(what), "{expiries}");
        }

        let fresh = Dir::with(&[("README", "")]);
        let kubeconfig = self.dir.path().join("auth/kubeconfig");
        let arguments = ["status", "--kubeconfig", kubeconfig.to_str().unwrap()];
        let text = self
            .site
            .run(&fresh, &arguments)
            .await
            .assert(0, &[])
            .stdout;
        assert!(text.contains("manages itself"), "{text}");
        assert!(text.contains(status["id"].as_str().unwrap()), "{text}");
        assert_eq!(fresh.path().read_dir().unwrap().count(), 1);
    }

    async fn its_kubeconfig_is_merged(&self) {
        let printed = self.site.run(&self.dir, &["kubeconfig"]).await.stdout;
        let theirs = "# mine\ncurrent-context: work\n";
        let home = Dir::with(&[("dotfiles/config", theirs)]);
        let (link, file) = (
            home.path().join("config"),
            home.path().join("dotfiles/config"),
        );
        symlink(&file, &link).unwrap();
        let mut command = self.site.command(&self.dir, &["kubeconfig", "--merge"]);
        command.env("KUBECONFIG", &link);
        let said = Running::start(command).finish().await.assert(0, &[]).stdout;
        assert!(said.contains("use-context demo-admin@demo"), "{said}");

        let mut command = self.site.command(&self.dir, &["kubeconfig", "--merge"]);
        command.env("KUBECONFIG", home.path().join("dotfiles"));
        Running::start(command)
            .finish()
            .await
            .assert(2, &["not a regular file"]);

        let merged = fs::read_to_string(&file).unwrap();
        assert!(link.is_symlink() && merged.starts_with(theirs));
        let [merged, printed] = [merged, printed].map(|it| machinery::yaml::from_str(&it).unwrap());
        for list in ["clusters", "contexts", "users"] {
            assert!(merged[list].is_array() && merged[list] == printed[list]);
        }
    }

    async fn a_new_machine_fails_in_the_running_cluster(&self, values: &str) {
        let known = self.site.names(Kind::Server);
        servers_never_join(&self.site);
        let group = "machineFlavor: small\n    machineCount: ";
        let larger = values.replace(&format!("{group}1"), &format!("{group}2"));
        self.dir.write("cluster.yaml", &larger);
        let running = self.site.start(&self.dir, &["up", "--yes"]);
        lack_kubeadm(&console_of(&self.site, "demo-md-0-", &known).await, "");
        let failed = running.finish().await.assert(1, &["has no kubeadm"]);
        self.canaries.assert_not_printed(&failed);
    }

    async fn the_cloud_answers_for_a_silent_cluster(&self) {
        let mut command = self.site.command(&self.dir, &["status"]);
        // Nothing listens there.
        command.env("HTTPS_PROXY", "http://me:canary-of-a-proxy@127.0.0.1:1");
        command.env("NO_PROXY", "127.0.0.1");
        let finished = Running::start(command).finish().await.assert(0, &[]);
        let text = finished.stdout + &finished.stderr;
        assert!(!text.contains("canary"), "{text}");
        for words in [
            "cannot be reached",
            "ACTIVE   server demo-md-0-",
            "not answer",
        ] {
            assert!(text.contains(words), "{text}");
        }
    }
}
