//! Rules that come from openstacksdk's loader, and the shapes of Horizon's downloads.

use serde_json::json;

use super::{HORIZON, Machine, USER, read, written};

const OPENRC: [(&str, &str); 7] = [
    ("OS_AUTH_TYPE", "v3applicationcredential"),
    ("OS_AUTH_URL", "https://openrc.example.org"),
    ("OS_IDENTITY_API_VERSION", "3"),
    ("OS_REGION_NAME", "One"),
    ("OS_INTERFACE", "public"),
    ("OS_APPLICATION_CREDENTIAL_ID", "abc"),
    ("OS_APPLICATION_CREDENTIAL_SECRET", "CANARY"),
];

#[test]
fn a_sourced_openrc_comes_before_a_file_that_lies_around() {
    let machine = Machine::with(&[("home/.config/openstack/clouds.yaml", USER)]);
    let sourced = machine.resolve(None, &OPENRC).unwrap();
    assert_eq!(sourced.auth_url(), "https://openrc.example.org");
    assert_eq!(
        sourced.auth.token_request(),
        read(HORIZON).unwrap().auth.token_request()
    );
    let error = sourced.sibling("other").unwrap_err().to_string();
    assert!(error.contains("only one cloud"), "{error}");

    let name = |machine: Machine, cloud| machine.resolve(cloud, &OPENRC).map(|it| it.cloud_name);
    assert_eq!(name(machine, Some("demo")).unwrap(), "demo");
    assert_eq!(
        name(Machine::with(&[("dir/clouds.yaml", USER)]), None).unwrap(),
        "demo"
    );
    let error = name(Machine::with(&[]), Some("demo")).unwrap_err();
    assert!(error.contains("name no cloud"), "{error}");
}

#[test]
fn horizons_file_for_a_user_takes_its_password_from_the_environment() {
    let file = "clouds:
  openstack:
    auth:
      auth_url: https://keystone.example.org
      username: \"builder\"
      project_id: 012345e6789012345678901234567890
      project_name: \"physics\"
      user_domain_name: \"Default\"
    regions:

    - north

    - south
    interface: \"public\"
";
    let machine = Machine::with(&[("dir/clouds.yaml", file)]);
    let mut variables = vec![("OS_PASSWORD", "007"), ("OS_REGION_NAME", "south")];
    let credentials = machine.resolve(None, &variables).unwrap();
    assert_eq!(credentials.region(), Some("south"));
    assert_eq!(
        written(&credentials)["auth"],
        json!({
            "auth_url": "https://keystone.example.org", "username": "builder", "password": "007",
            "user_domain_name": "Default", "project_id": "012345e6789012345678901234567890",
        })
    );
    variables.push(("OS_AUTH_URL", "https://other.example.org"));
    let error = machine.resolve(None, &variables).unwrap_err();
    assert!(error.contains("has no password"), "{error}");
}

#[test]
fn older_spellings_mean_what_they_do_to_openstacksdk() {
    let text = USER.replace("keystone", "{region_name}");
    for regions in ["north,south", "[north, south]"] {
        let more =
            format!("    region-name: {regions}\n    tenant_name: chemistry\n    region: x\n");
        let credentials = read(&format!("{text}{more}")).unwrap();
        assert_eq!(credentials.auth_url(), "https://north.example.org:5000");
        assert_eq!(written(&credentials)["auth"]["project_name"], "chemistry");
    }
}

#[test]
fn endpoint_type_wins_over_interface() {
    let both = format!("{USER}    interface: admin\n    endpoint_type: internalURL\n");
    assert_eq!(written(&read(&both).unwrap())["endpoint_type"], "internal");
}

#[test]
fn site_folders_and_a_lone_secure_yaml_are_found() {
    let machine = Machine::with(&[("b/openstack/secure.yaml", USER)]);
    let credentials = machine.resolve(None, &[("XDG_CONFIG_DIRS", "@/a:@/b")]);
    assert!(
        credentials
            .unwrap()
            .source()
            .ends_with("b/openstack/secure.yaml")
    );
}

#[test]
fn a_sibling_comes_from_the_same_files() {
    let secure = HORIZON.replace("openstack:", "storage:");
    let machine = Machine::with(&[("dir/clouds.yaml", USER), ("dir/secure.yaml", &secure)]);
    let credentials = machine.resolve(None, &[("OS_TOKEN", "CANARY")]).unwrap();
    assert!(!format!("{credentials:?}").contains("CANARY"));
    assert_eq!(
        credentials.sibling("storage").unwrap().region(),
        Some("RegionOne")
    );
    assert!(credentials.sibling("typo").is_err());
}
