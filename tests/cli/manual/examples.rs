//! The manual's YAML, and the directories of `manifests/examples`.

use std::path::Path;
use std::process::Command;

use machinery::yaml;
use serde_json::{Value, json};

use super::page::{Page, entries, project_file};
use crate::support::{CLOUDS, Dir, VALUES, capo_boot, stderr};

/// An example that does not begin with this holds values.
const SETTINGS: &str = "# capo-boot.yaml\n";
/// Its YAML is the format of a test suite.
const NOT_CONFIGURATION: &str = "docs/differential.md";

/// A directory with all that the examples refer to.
fn surroundings() -> Dir {
    let second_cloud = CLOUDS.replace("clouds:\n  openstack", "  in-cluster");
    let motd = "{apiVersion: v1, kind: Secret, metadata: {name: motd}, stringData: {text: hello}}";
    let dir = Dir::with(&[
        ("cluster.yaml", VALUES),
        ("clouds.yaml", &format!("{CLOUDS}{second_cloud}")),
        ("manifests/motd.yaml", motd),
        ("secrets/registry", "password"),
    ]);
    let made = rcgen::generate_simple_self_signed(["example.org".to_owned()]).unwrap();
    let certificates = "ca certs/ca etcd/ca etcd/client registry-ca site-ca";
    for name in certificates.split(' ') {
        dir.write(&format!("{name}.pem"), &made.cert.pem());
    }
    dir.write("secrets/etcd-client.key", &made.signing_key.serialize_pem());
    dir
}

/// With its secrets in the directory, and an etcd at which nothing listens.
fn confined(settings: &str) -> String {
    let mut settings = yaml::from_str(&settings.replace("/run/secrets/", "secrets/")).unwrap();
    if let Some(endpoints) = settings.pointer_mut("/store/endpoints") {
        *endpoints = json!(["https://127.0.0.1:1"]);
    }
    settings.to_string()
}

fn render(dir: &Path) -> Command {
    let mut command = capo_boot();
    command.args(["render", "-o", "json"]).arg(dir);
    command
}

fn assert_renders(mut command: Command, what: &str) {
    let output = command.output().unwrap();
    let said = stderr(&output);
    assert!(output.status.success(), "{what}\n{said}");
    assert!(!said.contains("no effect"), "{what}\n{said}");
    let list: Value = serde_json::from_slice(&output.stdout).unwrap();
    let objects = list["items"].as_array().unwrap();
    assert!(objects.iter().any(|it| it["kind"] == "Cluster"), "{what}");
}

#[test]
fn every_yaml_example_renders() {
    let mut count = 0;
    for page in Page::all().iter().filter(|it| it.name != NOT_CONFIGURATION) {
        for example in page.blocks("yaml") {
            let dir = surroundings();
            let mut command = render(&dir.path());
            if example.starts_with(SETTINGS) {
                dir.write("capo-boot.yaml", &confined(example));
            } else {
                dir.write("values.yaml", example);
                command.arg("-f").arg(dir.path().join("values.yaml"));
            }
            assert_renders(command, &format!("{}:\n{example}", page.name));
            count += 1;
        }
    }
    assert!(count >= 10, "only {count} were found");
}

#[test]
fn every_example_directory_renders() {
    let elsewhere = Dir::with(&[("clouds.yaml", CLOUDS)]);
    let examples = entries("manifests/examples");
    assert!(!examples.is_empty());
    for example in examples {
        let mut command = render(&project_file(&example));
        command.current_dir(elsewhere.path());
        assert_renders(command, &example);
    }
}
