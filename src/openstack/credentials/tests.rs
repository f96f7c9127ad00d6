mod sdk;

use std::collections::BTreeMap;
use std::fs;

use secrecy::ExposeSecret;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::{Credentials, Search};

const USER: &str = "clouds:
  demo:
    auth:
      auth_url: https://keystone.example.org:5000
      username: builder
      password: CANARY
      project_name: physics
      domain_name: Default
";

const HORIZON: &str = "clouds:
  openstack:

    auth:
      auth_url: https://keystone.example.org/identity/v3/
      application_credential_id: \"abc\"
      application_credential_secret: \"CANARY\"
    region_name: \"RegionOne\"
    interface: \"public\"
    identity_api_version: 3
    auth_type: \"v3applicationcredential\"
";

/// `dir/` is the cluster's directory, and `home/` is HOME. `@` in a variable is the root.
struct Machine(TempDir);

impl Machine {
    fn with(files: &[(&str, &str)]) -> Self {
        let root = TempDir::new().unwrap();
        for (name, text) in files {
            let path = root.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        Self(root)
    }

    fn resolve(
        &self,
        cloud: Option<&str>,
        variables: &[(&str, &str)],
    ) -> Result<Credentials, String> {
        let root = self.0.path().to_str().unwrap();
        let variables = variables.iter().chain(&[("HOME", "@/home")]);
        let environment: BTreeMap<_, _> = variables
            .map(|(name, value)| (name.to_string(), value.replace('@', root)))
            .collect();
        let dir = self.0.path().join("dir");
        Credentials::resolve(&Search {
            dir: &dir,
            cloud,
            environment: &environment,
        })
        .map_err(|error| error.to_string().replace(root, "@"))
    }
}

fn read(text: &str) -> Result<Credentials, String> {
    Machine::with(&[("dir/clouds.yaml", text)]).resolve(None, &[])
}

fn written(credentials: &Credentials) -> Value {
    let document: Value =
        serde_saphyr::from_str(credentials.clouds_yaml("x").expose_secret()).unwrap();
    document["clouds"]["x"].clone()
}

fn certificate() -> rcgen::CertifiedKey<rcgen::KeyPair> {
    rcgen::generate_simple_self_signed(["ca".to_owned()]).unwrap()
}

#[test]
fn horizons_file_works_with_and_without_a_project() {
    let with_project = HORIZON.replace("    auth:\n", "    auth:\n      project_id: p1\n");
    for text in [
        HORIZON,
        &with_project,
        &format!("\u{feff}{}", HORIZON.replace('\n', "\r\n")),
    ] {
        let credentials = read(text).unwrap();
        assert_eq!(
            credentials.keystone_url().as_str(),
            "https://keystone.example.org/identity/v3"
        );
        assert_eq!(credentials.region(), Some("RegionOne"));
        assert_eq!(
            credentials.auth.token_request(),
            json!({"auth": {"identity": {
                "methods": ["application_credential"],
                "application_credential": {"id": "abc", "secret": "CANARY"},
            }}})
        );
        assert!(!format!("{credentials:?}").contains("CANARY"));
    }
}

#[test]
fn passwords_stay_as_typed() {
    let bare = [
        "0089123", "yes", "1e3", "0x1F", "1_000", "1.50", "1234e567", "12:30",
    ];
    let quoted = [
        ("'null'", "null"),
        (r#"'a: "b" \ #c'"#, r#"a: "b" \ #c"#),
        (r#""é\N\t🔑""#, "é\u{85}\t🔑"),
    ];
    for (typed, password) in bare.map(|text| (text, text)).into_iter().chain(quoted) {
        let credentials = read(&USER.replace("CANARY", typed)).unwrap();
        assert_eq!(written(&credentials)["auth"]["password"], password);
        let secret = credentials.clouds_yaml("x");
        let again = Credentials::from_secret(secret.expose_secret(), "x", None).unwrap();
        assert_eq!(again.auth.token_request(), credentials.auth.token_request());
    }
}

#[test]
fn keys_that_gophercloud_refuses_together_are_reduced() {
    let text =
        format!("{USER}      user_id: u1\n      tenant_id: p1\n      user_domain_id: default\n");
    assert_eq!(
        written(&read(&text).unwrap())["auth"],
        json!({"auth_url": "https://keystone.example.org:5000", "user_id": "u1", "password": "CANARY", "project_id": "p1"})
    );
}

#[test]
fn files_are_searched_in_order() {
    let places = [
        "dir/clouds.yaml",
        "named.yaml",
        "xdg/openstack/clouds.yml",
        "home/.config/openstack/clouds.yaml",
    ];
    let variables = [
        ("OS_CLIENT_CONFIG_FILE", "@/named.yaml"),
        ("XDG_CONFIG_HOME", "@/xdg"),
    ];
    for first in 0..places.len() {
        let files: Vec<_> = places[first..].iter().map(|place| (*place, USER)).collect();
        let variables = &variables[usize::from(first > 1)..];
        let credentials = Machine::with(&files).resolve(None, variables).unwrap();
        assert!(
            credentials.source().ends_with(places[first]),
            "{}",
            credentials.source()
        );
    }
    let error = Machine::with(&[(places[3], USER)])
        .resolve(None, &variables)
        .unwrap_err();
    assert!(error.starts_with("@/named.yaml: cannot be read"), "{error}");
}

#[test]
fn the_cloud_is_chosen_by_option_then_variable_then_name() {
    let clouds = |last| {
        format!(
            "{}  other: *demo\n  {last}: {{<<: *demo}}\n",
            USER.replace("demo:", "demo: &demo")
        )
    };
    let machine = Machine::with(&[("dir/clouds.yaml", &clouds("openstack"))]);
    let name = |cloud, variables| {
        machine
            .resolve(cloud, variables)
            .unwrap()
            .cloud_name()
            .to_owned()
    };
    assert_eq!(name(Some("demo"), &[("OS_CLOUD", "other")]), "demo");
    assert_eq!(name(None, &[("OS_CLOUD", "other")]), "other");
    assert_eq!(name(None, &[("OS_CLOUD", "")]), "openstack");
    assert!(
        machine
            .resolve(Some("typo"), &[])
            .unwrap_err()
            .ends_with("only: demo, openstack, other")
    );
    assert!(
        read(&clouds("third"))
            .unwrap_err()
            .ends_with("OS_CLOUD: demo, other, third")
    );
}

#[test]
fn secure_yaml_merges_over_clouds_yaml() {
    let secure = "clouds: {demo: {auth: {password: 007}}}";
    let machine = Machine::with(&[("dir/clouds.yaml", USER), ("dir/secure.yaml", secure)]);
    let auth = &written(&machine.resolve(None, &[]).unwrap())["auth"];
    assert_eq!(
        (&auth["username"], &auth["password"]),
        (&json!("builder"), &json!("007"))
    );
}

#[test]
fn variables_serve_when_there_is_no_file() {
    let variables = [
        ("OS_PASSWORD", "CANARY"),
        ("OS_AUTH_URL", "https://Keystone.example.org:443"),
        ("OS_USERNAME", "builder"),
        ("OS_USER_DOMAIN_NAME", "ldap"),
        ("OS_TENANT_NAME", "physics"),
        ("OS_PROJECT_DOMAIN_ID", "default"),
        ("OS_REGION_NAME", ""),
        ("OS_INTERFACE", "internalURL"),
    ];
    let machine = Machine::with(&[]);
    let credentials = machine.resolve(None, &variables).unwrap();
    assert_eq!(
        credentials.keystone_url().as_str(),
        "https://keystone.example.org/v3"
    );
    assert_eq!(credentials.region(), None);
    assert_eq!(written(&credentials)["endpoint_type"], "internal");
    assert_eq!(
        credentials.auth.token_request(),
        json!({"auth": {
            "identity": {"methods": ["password"], "password": {
                "user": {"name": "builder", "domain": {"name": "ldap"}, "password": "CANARY"},
            }},
            "scope": {"project": {"name": "physics", "domain": {"id": "default"}}},
        }})
    );
    assert!(
        machine
            .resolve(None, &variables[1..])
            .unwrap_err()
            .contains("OS_PASSWORD")
    );
    assert!(
        machine
            .resolve(None, &[])
            .unwrap_err()
            .starts_with("@/dir/clouds.yaml: not found")
    );
}

#[test]
fn a_regions_own_values_are_merged() {
    let text = format!(
        "{USER}    regions:\n    - name: north\n      values: {{verify: no}}\n    - south\n"
    );
    let north = read(&text).unwrap();
    assert_eq!(
        (north.region(), &written(&north)["verify"]),
        (Some("north"), &json!(false))
    );
    let south = read(&format!("{text}    region_name: south\n")).unwrap();
    assert_eq!(
        (south.region(), south.verifies_tls()),
        (Some("south"), true)
    );
}

#[test]
fn the_ca_is_found_beside_its_file_and_leaves_any_key_behind() {
    let ca = certificate();
    let pem = ca.signing_key.serialize_pem() + &ca.cert.pem().replace('\n', "\r\n");
    let text = format!("{USER}    cacert: certs/ca.pem\n");
    let machine = Machine::with(&[("etc/clouds.yaml", &text), ("etc/certs/ca.pem", &pem)]);
    let credentials = machine
        .resolve(None, &[("OS_CLIENT_CONFIG_FILE", "@/etc/clouds.yaml")])
        .unwrap();
    assert_eq!(credentials.ca_pem(), Some(ca.cert.pem().as_str()));
    assert_eq!(written(&credentials).get("cacert"), None);
}

#[test]
fn errors_name_file_line_and_key_but_no_secret() {
    let replace = |old, new| USER.replace(old, new);
    let append = |line| format!("{USER}    {line}\n");
    let cases = [
        (
            replace("password", "pasword"),
            "6: clouds.demo.auth.pasword: unknown key; did you mean password?",
        ),
        (
            replace("password", "token"),
            "6: clouds.demo.auth.token: CAPO needs",
        ),
        (
            replace("CANARY", ""),
            "3: clouds.demo.auth: the user has no password",
        ),
        (replace("CANARY", "!CANARY"), "6: the tag is unknown"),
        (replace("CANARY", "*CANARY"), "6: the alias names no"),
        (
            replace("CANARY", "{CANARY}"),
            "6: clouds.demo.auth.password: must be text",
        ),
        (
            replace("CANARY", "{CANARY,CANARY}"),
            "6: this key is already set",
        ),
        (
            replace("domain_name", "user_domain_name"),
            "3: clouds.demo.auth: project_domain_name or",
        ),
        (
            replace("project_name: physics", ""),
            "3: clouds.demo.auth: project_id or project_name",
        ),
        (
            replace(":5000", ":5000/v2.0"),
            "4: clouds.demo.auth.auth_url: CAPO needs Keystone v3",
        ),
        (
            replace("https://", ""),
            "4: clouds.demo.auth.auth_url: must be a URL",
        ),
        (
            replace("https://", "https://me:CANARY@"),
            "4: clouds.demo.auth.auth_url: must hold no user",
        ),
        (
            append("  password: CANARY"),
            "9: this key is already set on line 6",
        ),
        (
            append("  application_credential_id: a"),
            "6: clouds.demo.auth.password: there is also",
        ),
        (
            append("auth_type: v3oidcpassword"),
            "9: clouds.demo.auth_type: must be password or",
        ),
        (
            append("regoin_name: a"),
            "9: clouds.demo.regoin_name: unknown key; did you mean region_name?",
        ),
        (
            append("compute_endpoint_override: a"),
            "9: clouds.demo.compute_endpoint_override: CAPO takes",
        ),
        (
            append("interface: private"),
            "9: clouds.demo.interface: must be public",
        ),
        (
            append("cert: me.pem"),
            "9: clouds.demo.cert: CAPO cannot present",
        ),
        (
            append("cacert: absent.pem"),
            "9: clouds.demo.cacert: cannot read @/dir/absent.pem",
        ),
        (
            append("cacert: clouds.yaml"),
            "9: clouds.demo.cacert: @/dir/clouds.yaml holds no certificate",
        ),
        (format!("{USER}---\n{USER}"), "10: a second document"),
        (
            "clouds: {a: {profile: vendor}}".to_owned(),
            "1: clouds.a.profile: vendor profiles",
        ),
        (
            "clouds: {a: {auth: {password: x,CANARY}}}".to_owned(),
            "1: auth has an unknown key",
        ),
        (
            append("region: a"),
            "9: clouds.demo.region: unknown key; did you mean region_name?",
        ),
        (
            replace("keystone", "{region_name}"),
            "4: clouds.demo.auth.auth_url: only {region_name}",
        ),
    ];
    for (text, expected) in cases {
        let error = read(&text).unwrap_err();
        assert!(
            error.starts_with(&format!("@/dir/clouds.yaml:{expected}")),
            "{error}\nnot {expected}"
        );
        assert!(!error.contains("CANARY"), "{error}");
    }
}

#[test]
fn a_secret_is_read_as_capo_reads_it() {
    let from = |text: &str| {
        Credentials::from_secret(text, "demo", None).map_err(|error| error.to_string())
    };
    let ignored = from(&format!(
        "{USER}    interface: admin\n    regions: [a]\n    cacert: /absent\n"
    ))
    .unwrap();
    assert_eq!(
        (ignored.interface, ignored.region(), ignored.ca_pem()),
        ("public", None, None)
    );
    assert!(from(&USER.replace("CANARY", "90817263")).is_ok());
    for password in ["0089123", "yes", "1e3", "0x1F"] {
        assert!(
            from(&USER.replace("CANARY", password))
                .unwrap_err()
                .ends_with("put it in quotes")
        );
    }
    assert!(
        from(&format!("{USER}      user_id: u1\n"))
            .unwrap_err()
            .contains("username: CAPO refuses")
    );
    assert!(
        from(HORIZON)
            .unwrap_err()
            .contains("has no cloud named demo")
    );
}
