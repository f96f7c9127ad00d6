use std::fs;

use rehearsal::cloud::{Call, Cloud, Kind};
use serde_json::Value;

use crate::support::{Dir, Finished, Running, Site, capo_boot, small_values};

/// A directory, and a cloud that offers what it named at first.
pub(super) struct Case {
    pub(super) dir: Dir,
    pub(super) site: Site,
}

pub(super) struct Checked {
    pub(super) finished: Finished,
    findings: Vec<Value>,
}

impl Case {
    /// One control plane and one worker, of the image `node` and the flavor `small`.
    pub(super) async fn small() -> Self {
        Self::of(&[("cluster.yaml", &small_values())]).await
    }

    pub(super) async fn of(files: &[(&str, &str)]) -> Self {
        let dir = Dir::with(files);
        let site = Site::of(&dir).await;
        Self { dir, site }
    }

    pub(super) fn cloud(&self) -> &Cloud {
        self.site.cloud()
    }

    pub(super) fn provide(&self, kind: Kind, fields: Value) -> String {
        self.cloud().provide(kind, fields).unwrap()
    }

    /// Makes `cluster.yaml` the small values and these lines.
    pub(super) fn add(&self, lines: &str) {
        self.dir.write("cluster.yaml", &(small_values() + lines));
    }

    pub(super) fn edit(&self, file: &str, change: impl Fn(String) -> String) {
        let text = fs::read_to_string(self.dir.path().join(file)).unwrap();
        self.dir.write(file, &change(text));
    }

    /// Runs a command that must write nothing to the cloud.
    pub(super) async fn run(&self, arguments: &[&str]) -> Finished {
        let earlier = self.cloud().calls().len();
        let mut command = capo_boot();
        command.args(arguments).arg(self.dir.path());
        let finished = Running::start(command).finish().await;
        let calls = self.cloud().calls();
        assert_eq!(
            calls[earlier..].iter().find(|it| it.is_write()),
            None::<&Call>
        );
        finished
    }

    pub(super) async fn check(&self) -> Checked {
        self.check_with(&[]).await
    }

    pub(super) async fn check_with(&self, options: &[&str]) -> Checked {
        let finished = self
            .run(&[&["check", "-o", "json"], options].concat())
            .await;
        assert!(!finished.stdout.is_empty(), "{}", finished.stderr);
        let report = finished.json();
        let code = if report["passed"] == true { 0 } else { 2 };
        Checked {
            findings: report["findings"].as_array().unwrap().clone(),
            finished: finished.assert(code, &[]),
        }
    }
}

impl Checked {
    /// Each of `expected` is a finding's severity, check and key, and words of its text. There must
    /// be no other finding.
    #[track_caller]
    pub(super) fn assert(self, expected: &[(&str, &[&str])]) -> Self {
        let (mut rest, shown) = (self.findings.clone(), &self.finished.stderr);
        for (head, words) in expected {
            let fits = |finding: &Value| {
                let parts = [
                    &finding["severity"],
                    &finding["check"],
                    &finding["place"]["key"],
                ];
                let own = Vec::from_iter(parts.into_iter().filter_map(Value::as_str)).join(" ");
                let text = finding.to_string().replace("\\\"", "'");
                own == *head && words.iter().all(|word| text.contains(word))
            };
            let Some(index) = rest.iter().position(fits) else {
                panic!("no {head:?} with {words:?}:\n{shown}");
            };
            rest.remove(index);
        }
        assert!(rest.is_empty(), "also {rest:#?}");
        let has_error = expected.iter().any(|(head, _)| head.starts_with("error"));
        assert_eq!(self.finished.code, Some(if has_error { 2 } else { 0 }));
        self
    }
}
