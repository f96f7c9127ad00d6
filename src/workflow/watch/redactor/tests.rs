use super::*;

fn taught(objects: &[Value]) -> Scrubber {
    let mut redactor = Redactor::default();
    objects.iter().for_each(|object| redactor.learn(object));
    redactor.scrubber()
}

#[test]
fn what_has_the_shape_of_a_secret_goes_and_the_rest_stays() {
    let scrubber = taught(&[]);
    for (text, scrubbed) in [
        (
            "join --token abcdef.0123456789abcdef -v",
            "join --token REDACTED -v",
        ),
        ("Using abcdef.0123456789abcdef.", "Using REDACTED."),
        ("--certificate-key 12ab", "--certificate-key REDACTED"),
        ("+ OS_PASSWORD='a b' run", "+ OS_PASSWORD=REDACTED run"),
        (
            r#"{"secret": "a\"b", "id": 1}"#,
            r#"{"secret": REDACTED, "id": 1}"#,
        ),
        (
            r#"err="{\"password\":\"ab\"}""#,
            r#"err="{\"password\":REDACTED}""#,
        ),
        (
            "via http://me:p@ss@proxy:3128/",
            "via http://REDACTEDproxy:3128/",
        ),
        (
            "Authorization: Bearer 0123456789",
            "Authorization: Bearer REDACTED",
        ),
        ("a\n-----BEGIN EC PRIVATE KEY-----\nb\n", "a\nREDACTED"),
    ] {
        assert_eq!(scrubber.text(text), scrubbed);
    }
    let harmless = "the token has expired: https://192.0.2.1:6443/v3/auth/tokens is é";
    assert_eq!(scrubber.text(harmless), harmless);
}

#[test]
fn a_known_value_goes_in_every_spelling() {
    let file = "[Global]\nusername = me\npassword = \"in-a-file-canary\"\nits own line, canary\n";
    let scrubber = taught(&[
        json!({"kind": "Secret", "data": {"cloud.conf": BASE64_STANDARD.encode(file)}}),
        json!({"kind": "Secret", "stringData": {"motd": "with \"quotes\", canary"}}),
        json!({"spec": {"files": [{"content": BASE64_STANDARD.encode("inline-canary")}]}}),
        json!({"variables": [{"name": "registryPassword", "value": "canary"}]}),
    ]);
    let secrets = [
        "in-a-file-canary",
        "its own line, canary",
        "with \"quotes\", canary",
        "inline-canary",
    ];
    for secret in secrets {
        assert_eq!(scrubber.text(&format!("<{secret}>")), "<REDACTED>");
        assert_eq!(scrubber.text(&json!(secret).to_string()), "\"REDACTED\"");
        for before in ["", "a", "ab"] {
            let encoded = BASE64_STANDARD.encode(format!("{before}{secret}, and more"));
            assert!(scrubber.text(&encoded).contains(HIDDEN), "{encoded}");
        }
    }
    assert_eq!(scrubber.text("a canary"), "a REDACTED");
}

#[test]
fn an_object_keeps_its_references_and_loses_free_text() {
    let mut object = json!({
        "metadata": {"name": "a", "managedFields": []},
        "spec": {
            "files": [{"path": "/a", "content": "x"}, {"contentFrom": {"secret": {"name": "b"}}}],
            "preKubeadmCommands": ["x"],
            "users": [{"name": "me", "passwd": "x"}],
            "env": [{"name": "A", "value": "x"}],
            "extraArgs": [{"name": "v", "value": "2"}, {"name": "oidc-secret", "value": "x"}],
        },
    });
    let mut expected: Value =
        serde_json::from_str(&object.to_string().replace("\"x\"", "\"REDACTED\"")).unwrap();
    expected["metadata"] = json!({"name": "a"});
    expected["spec"]["preKubeadmCommands"] = HIDDEN.into();
    taught(&[]).object(&mut object);
    assert_eq!(object, expected);
}
