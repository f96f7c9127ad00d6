use super::*;

fn choose(settings: &str, endpoints: &[&str]) -> Result<Choice, Error> {
    let dir = tempfile::tempdir().unwrap();
    std::fs::write(dir.path().join("capo-boot.yaml"), settings).unwrap();
    let endpoints = Vec::from_iter(endpoints.iter().map(ToString::to_string));
    choice(dir.path(), &endpoints)
}

fn chosen(settings: &str, endpoints: &[&str]) -> Etcd {
    match choose(settings, endpoints).unwrap() {
        Choice::Etcd(etcd) => etcd,
        _ => panic!("not etcd"),
    }
}

#[test]
fn the_setting_is_read_whatever_else_is_wrong_and_the_flag_replaces_its_endpoints() {
    let settings = "\
nonsense: 1
store: {endpoints: ['HTTPS://a.test:2379/'], prefix: /ci/demo/, caFile: ca.pem}
";
    let mut expected = Etcd {
        endpoints: vec!["https://a.test:2379".into()],
        prefix: "/ci/demo".into(),
        ca_file: Some("ca.pem".into()),
        ..Etcd::default()
    };
    assert_eq!(chosen(settings, &[]), expected);
    expected.endpoints = vec!["https://[::1]:1".into()];
    assert_eq!(chosen(settings, &["https://[::1]:1"]), expected);
    assert_eq!(chosen("", &["http://a.test:1"]).prefix, "/capo-boot");
    assert!(matches!(choose("store:\n", &[]), Ok(Choice::File)));
    assert!(matches!(choose("store: [", &[]), Ok(Choice::Unknown(_))));
}

#[test]
fn each_mistake_is_named_and_no_password_is_quoted() {
    for (section, words) in [
        ("{}", "store.endpoints: is required"),
        ("{endpoints: []}", "at least one"),
        ("{endpoints: 'http://a:1'}", "must be a list"),
        ("{endpoints: ['a:2379']}", "endpoints[0]: must be a URL"),
        ("{endpoints: ['http://me:canary@a:1']}", "no user"),
        ("{endpoints: ['http://a:1/v3']}", "or path"),
        ("{endpoints: ['http://a:1', 'https://b:1']}", "all https"),
        ("{endpoints: ['https://a:1']}", "caFile: is required"),
        ("{endpoints: ['http://a:1'], caFile: c}", "not be used"),
        ("{endpoints: ['http://a:1'], keyFile: k}", "certFile: is"),
        ("{endpoints: ['http://a:1'], prefix: /}", "have a name"),
        ("{endpoint: ['http://a:1']}", "did you mean endpoints"),
    ] {
        let refusal = choose(&format!("store: {section}"), &[]).err().unwrap();
        let refusal = refusal.to_string();
        assert!(refusal.starts_with("capo-boot.yaml:1: store"), "{refusal}");
        assert!(refusal.contains(words), "{refusal}");
        assert!(!refusal.contains("canary"));
    }
    let refusal = choose("", &["a:2379"]).err().unwrap().to_string();
    assert!(refusal.starts_with("--etcd: "), "{refusal}");
}
