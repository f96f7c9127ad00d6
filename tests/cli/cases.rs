//! The directories of `tests/inputs`, before the real controllers. Its own `check` reads what they render.

mod pinned;
mod user_data;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use machinery::yaml;
use serde_json::Value;

use crate::support::{Dir, Running, Served, capo_boot, stderr};

struct Case {
    name: String,
    path: PathBuf,
    expect: Value,
}

impl Case {
    fn named(name: &str) -> Self {
        let path = tests_folder().join("inputs").join(name);
        let expect = fs::read_to_string(path.join("expect.yaml")).unwrap();
        Self {
            name: name.to_owned(),
            expect: yaml::from_str(&expect).unwrap(),
            path,
        }
    }

    /// Those that describe a cluster, as opposed to a mistake.
    fn all_good() -> Vec<Self> {
        let entries = tests_folder().join("inputs").read_dir().unwrap();
        let folders = entries
            .flatten()
            .filter(|it| it.path().join("expect.yaml").exists());
        let cases = folders.map(|it| Self::named(it.file_name().to_str().unwrap()));
        let cases = Vec::from_iter(cases.filter(|case| case.expect["exit"].is_null()));
        assert!(cases.len() >= 14);
        cases
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = capo_boot();
        let dir = self.path.to_str().unwrap();
        for (name, value) in self.expect["env"].as_object().into_iter().flatten() {
            let value = value.as_str().unwrap().replace("@HOME@", "@DIR@/home");
            command.env(name, value.replace("@DIR@", dir));
        }
        let own = self.expect["args"].as_array().into_iter().flatten();
        command.args(arguments).args(own.filter_map(Value::as_str));
        command.arg(dir);
        command
    }

    fn render(&self) -> Vec<Value> {
        let output = self
            .command(&["render", "--show-secrets"])
            .output()
            .unwrap();
        assert!(
            output.status.success(),
            "{}: {}",
            self.name,
            stderr(&output)
        );
        yaml::documents(str::from_utf8(&output.stdout).unwrap()).unwrap()
    }
}

fn tests_folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests")
}

#[tokio::test]
async fn the_real_webhooks_accept_every_case() {
    let dir = Dir::with(&[]);
    let served = Served::start(&dir).await;
    for case in Case::all_good() {
        for mut object in case.render() {
            let verdict = served.api.dry_run(&object).await;
            verdict.unwrap_or_else(|error| panic!("{}: {error}", case.name));
            // No schema forbids this, so the webhooks are being asked.
            if case.name == "minimal" && object["kind"] == "KubeadmControlPlane" {
                object["spec"]["replicas"] = 2.into();
                assert!(served.api.dry_run(&object).await.is_err());
            }
        }
    }
}

/// `CASES` may hold names, separated by spaces, to run only those.
#[tokio::test]
#[ignore = "takes minutes; see docs/testing.md"]
async fn every_case_rehearses() {
    let cases = match std::env::var("CASES") {
        Ok(names) => names.split_whitespace().map(Case::named).collect(),
        Err(_) => Case::all_good(),
    };
    let mut failures = Vec::new();
    for case in cases {
        let command = case.command(&["up", "--rehearse", "--timeout", "4m", "-o", "json"]);
        let finished = Running::start(command).finish().await;
        if finished.code != Some(0) || finished.json()["cluster"]["pivoted"] != true {
            failures.push(format!("{}:\n{}", case.name, finished.stderr));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
