use proptest::test_runner::TestRunner;
use serde_json::{Value, json};

use super::JsonPath;

fn machine() -> Value {
    json!({
        "metadata": {"labels": {"example.org/cluster-name": "demo"}},
        "spec": {"ports": [{"number": 80}, {"number": 443, "tls": {"on": true}}]},
        "status": {"conditions": [
            {"type": "Paused", "status": "False"},
            {"type": "Ready", "status": "True", "reason": "a ]) b"},
        ]},
    })
}

#[test]
fn finds_the_first_match() {
    for (path, expected) in [
        (r".metadata.labels.example\.org/cluster-name", json!("demo")),
        (
            r".metadata.labels['example\.org/cluster-name']",
            json!("demo"),
        ),
        (
            r#".metadata.labels["example.org/cluster-name"]"#,
            json!("demo"),
        ),
        (".metadata.labels.*", json!("demo")),
        (".spec.ports[0]", json!({"number": 80})),
        (".spec.ports[-1].number", json!(443)),
        (".spec.ports[*].tls.on", json!(true)),
        (".spec.ports[?(@.number==443)].number", json!(443)),
        (".spec.ports[?(@.tls.on == true)].number", json!(443)),
        (".spec.ports[?(@.tls)].number", json!(443)),
        (
            r#".status.conditions[?(@.type=="Ready")].status"#,
            json!("True"),
        ),
        (
            ".status.conditions[?(@.type != 'Paused')].type",
            json!("Ready"),
        ),
        (
            ".status.conditions[?(@.reason=='a ]) b')].type",
            json!("Ready"),
        ),
        (".status.conditions[?(@.reason!='x')].type", json!("Ready")),
    ] {
        let parsed: JsonPath = path.parse().unwrap();
        assert_eq!(parsed.first(&machine()), Some(&expected), "{path}");
    }
}

#[test]
fn what_is_missing_is_no_match() {
    for path in [
        ".spec.missing.deeper",
        ".spec.ports[2]",
        ".spec.ports[-3]",
        ".spec.ports.number",
        ".spec[0]",
        ".spec.ports[?(@.number=='80')]",
    ] {
        let parsed: JsonPath = path.parse().unwrap();
        assert_eq!(parsed.first(&machine()), None, "{path}");
    }
}

#[test]
fn malformed_and_unsupported_paths_are_refused() {
    for path in [
        "",
        "spec",
        ".",
        "..name",
        ".a[",
        ".a[]",
        ".a[0",
        ".a[0:2]",
        ".a[0,1]",
        ".a['b]",
        r".a\",
        ".a b",
        ".a[?(@.b>1)]",
        ".a[?(@.b==c)]",
        ".a[?(@.b=='c']",
        ".a[?(@.b[?(@.c)])]",
    ] {
        assert!(path.parse::<JsonPath>().is_err(), "{path}");
    }
}

#[test]
fn no_text_causes_a_panic() {
    let paths = r#"(\.spec|\.ports|\[\?\(@|\)\]|==|[-.*\[\]'"\\é 09]){0,10}"#;
    let outcome = TestRunner::deterministic().run(&paths, |text| {
        if let Ok(path) = text.parse::<JsonPath>() {
            path.first(&machine());
        }
        Ok(())
    });
    outcome.unwrap();
}
