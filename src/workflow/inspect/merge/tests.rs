use super::*;

const THEIRS: &str = "\
# Work clusters.
apiVersion: v1
kind: Config
clusters:
    # Another one of our name.
    - name: demo
      cluster: {server: 'https://theirs.test', certificate-authority-data: THEIRS, x-odd: 1}
users: [] # none yet
current-context: work
extensions: [{name: a, extension: {b: c}}]";

fn ours(key: &str) -> Value {
    json!({
        "clusters": [{"name": "demo", "cluster": {"server": "https://ours.test", CA: "OURS"}}],
        "contexts": [{"name": "a@demo", "context": {"cluster": "demo", "user": "a"}}],
        "users": [{"name": "a", "user": {"client-key-data": key}}],
    })
}

#[test]
fn every_line_and_a_namesake_stay_and_a_repeat_changes_nothing() {
    for theirs in [THEIRS.to_owned(), THEIRS.replace('\n', "\r\n")] {
        let merged = merge(&theirs, &ours("KEY1"), &[]).unwrap();
        assert_eq!((&*merged.context, merged.is_current), ("a@demo-2", false));
        for line in theirs.replace("users: [] ", "").lines() {
            assert!(merged.text.contains(line), "{line}");
        }
        let config = yaml::from_str(&merged.text).unwrap();
        assert_eq!(config["clusters"][0]["name"], "demo-2");
        assert_eq!(config["contexts"][0]["context"]["cluster"], "demo-2");

        let again = |key| merge(&merged.text, &ours(key), &[]).unwrap().text;
        assert_eq!(again("KEY1"), merged.text);
        assert_eq!(again("KEY2"), merged.text.replace("KEY1", "KEY2"));
    }
}

#[test]
fn an_empty_file_or_json_gets_the_context_as_its_current_one() {
    let cleared = "clusters: null\ncontexts:\ncurrent-context: \"\"\nusers: []\n";
    for theirs in [
        "",
        "# nothing",
        cleared,
        r#"{"kind": "Config", "users": []}"#,
    ] {
        let merged = merge(theirs, &ours("KEY"), &[]).unwrap();
        let config = yaml::from_str(&merged.text).unwrap();
        assert!(merged.is_current && config[CURRENT] == "a@demo", "{theirs}");
        assert_eq!(config["users"], ours("KEY")["users"]);
    }
}

#[test]
fn another_file_of_the_list_keeps_its_names_and_its_choice() {
    let merged = merge("", &ours("KEY"), &[yaml::from_str(THEIRS).unwrap()]).unwrap();
    assert_eq!((&*merged.context, merged.is_current), ("a@demo-2", false));
}

#[test]
fn what_would_lose_something_is_refused_without_quoting_it() {
    let flow = "# mine\n{users: [{name: canary}]}";
    for theirs in [
        "canary: [",
        "- canary",
        "users: canary",
        "a: 1\n---\nb: 2",
        flow,
    ] {
        let reason = merge(theirs, &ours("KEY"), &[]).err().unwrap();
        assert!(!reason.contains("canary"));
    }
}
