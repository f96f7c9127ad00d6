//! What the commands do with good and bad input, before any cloud is involved.

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::support::{CLOUDS, Dir, VALUES, capo_boot, stderr};

fn assert_refused(cluster: &str, words: &[&str]) {
    let dir = Dir::with(&[("clouds.yaml", CLOUDS), ("cluster.yaml", cluster)]);
    for command in ["up", "render"] {
        let output = dir.run(&[command]);
        let message = stderr(&output);
        assert_eq!(output.status.code(), Some(2), "{message}");
        assert!(words.iter().all(|word| message.contains(word)), "{message}");
        assert!(output.stdout.is_empty());
        assert_eq!(dir.path().read_dir().unwrap().count(), 2, "{command} wrote");
    }
}

#[test]
fn an_unknown_value_is_refused_before_anything_starts() {
    let values = VALUES.replace("machineCount", "machineCuont");
    assert_refused(&values, &["cluster.yaml:8", "machineCuont", "machineCount"]);
}

#[test]
fn a_field_that_the_real_schema_lacks_is_refused_before_anything_starts() {
    let values = format!("{VALUES}    kubeadmConfigSpec:\n      preKubeadmComands: [date]\n");
    assert_refused(&values, &["cluster.yaml:10", "preKubeadmComands"]);
}

#[test]
fn render_hides_secrets_unless_asked() {
    let dir = Dir::with(&[("clouds.yaml", CLOUDS), ("cluster.yaml", VALUES)]);
    let credentials = |arguments: &[&str]| {
        let list: serde_json::Value = serde_json::from_slice(&dir.run(arguments).stdout).unwrap();
        let mut objects = list["items"].as_array().unwrap().iter();
        let secret = objects.find(|o| o["metadata"]["name"] == "demo-cloud-credentials");
        secret.unwrap()["data"]["clouds.yaml"]
            .as_str()
            .unwrap()
            .to_owned()
    };
    assert_eq!(credentials(&["render", "-o", "json"]), "REDACTED");
    let shown = credentials(&["render", "-o", "json", "--show-secrets"]);
    let shown = String::from_utf8(BASE64_STANDARD.decode(shown).unwrap()).unwrap();
    assert!(shown.contains("canary-secret"));
}

#[test]
fn an_unreachable_cloud_fails_resumably_and_shows_no_secret() {
    let dir = Dir::with(&[("clouds.yaml", CLOUDS), ("cluster.yaml", VALUES)]);
    let output = dir.run(&["up"]);
    let message = stderr(&output);
    assert_eq!(output.status.code(), Some(1), "{message}");
    assert!(message.contains("cannot reach") && message.contains("the same command"));
    assert!(!message.contains("canary-secret"));
}

#[test]
fn version_names_the_embedded_providers() {
    let output = capo_boot().arg("version").output().unwrap();
    let text = String::from_utf8(output.stdout).unwrap();
    for provider in &embedded::PROVIDERS {
        assert!(text.contains(&format!("{} {}", provider.name, provider.version)));
    }
}
