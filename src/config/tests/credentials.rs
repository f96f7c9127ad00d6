//! What CAPO, the cloud controller and CSI each get of the credentials.

use machinery::yaml;
use openstack::Credentials;
use serde_json::{Value, json};

use super::{CLOUDS, Case, VALUES, decoded};
use crate::Site;

/// The Secrets of CAPO, the cloud controller and CSI.
fn secrets(case: &Case) -> [Value; 3] {
    let site = Site {
        has_volumes: true,
        volume_zones: vec!["nova".into()],
        ..Site::default()
    };
    let addons = case.plan().addons(&site).unwrap();
    let of = |name: &str| {
        let addon = addons.iter().find(|addon| addon.name == name).unwrap();
        let mut objects = addon.objects.iter();
        objects.find(|it| it["kind"] == "Secret").unwrap().clone()
    };
    let capos = case.objects().get("Secret", "demo-cloud").clone();
    [capos, of("ccm-openstack"), of("csi-cinder")]
}

fn entry(secret: &Value) -> Value {
    yaml::from_str(&decoded(secret, "clouds.yaml")).unwrap()["clouds"]["openstack"].clone()
}

#[test]
fn a_relative_ca_reaches_all_three_and_verification_stays_on_unless_turned_off() {
    let ca = rcgen::generate_simple_self_signed(["ca".to_owned()]);
    let pem = ca.unwrap().cert.pem();
    for case in [Case::new(VALUES), Case::stock()] {
        let clouds = format!("{CLOUDS}    cacert: ./ca.pem\n");
        let case = case.file("ca.pem", &pem).file("clouds.yaml", &clouds);
        let all = secrets(&case);
        for secret in &all {
            assert_eq!(decoded(secret, "cacert"), pem);
            let entry = entry(secret);
            assert_eq!((entry.get("cacert"), entry.get("verify")), (None, None));
        }
        for settings in all[1..].iter().map(|it| decoded(it, "cloud.conf")) {
            assert!(settings.contains("\nca-file=") && !settings.contains("insecure"));
        }

        let all = secrets(&case.file("clouds.yaml", clouds + "    verify: false\n"));
        assert_eq!(entry(&all[0])["verify"], false);
        for settings in all[1..].iter().map(|it| decoded(it, "cloud.conf")) {
            assert!(settings.contains("\ntls-insecure=true\n"));
        }
    }
}

#[test]
fn an_application_credential_reaches_all_three_with_and_without_a_project() {
    for project in [None, Some("0123")] {
        let line = project.map(|id| format!("      project_id: {id}\n"));
        let auth = format!("    auth:\n{}", line.unwrap_or_default());
        let case = Case::new(VALUES).file("clouds.yaml", CLOUDS.replace("    auth:\n", &auth));
        for entry in secrets(&case).iter().map(entry) {
            assert_eq!(entry["auth_type"], "v3applicationcredential");
            assert_eq!(entry["auth"]["application_credential_secret"], "hunter2");
            assert_eq!(entry["auth"]["project_id"].as_str(), project);
        }
        assert!(!case.plan().notes.concat().contains("hunter2"));
    }
}

#[test]
fn an_awkward_secret_reaches_all_three_intact() {
    for secret in [
        "007",
        "a\"b'c\\",
        "two\nlines\n",
        "$$ ${A} $B",
        "{{ a }}",
        " é🔑 #: ",
    ] {
        let clouds = CLOUDS.replace("hunter2", &json!(secret).to_string());
        for case in [Case::new(VALUES), Case::stock()] {
            for entry in secrets(&case.file("clouds.yaml", &clouds))
                .iter()
                .map(entry)
            {
                assert_eq!(entry["auth"]["application_credential_secret"], secret);
            }
        }
    }
}

#[test]
fn the_add_ons_may_have_an_entry_of_their_own() {
    let own = CLOUDS
        .replace("clouds:\n  home", "  inside")
        .replace("abc", "xyz");
    let case = Case::new(VALUES)
        .file(
            "clouds.yaml",
            format!("{CLOUDS}{own}    interface: internal\n"),
        )
        .file("capo-boot.yaml", "addonsCloud: inside")
        .variable("OS_CLOUD", "home");
    let seen = secrets(&case).map(|secret| {
        let entry = entry(&secret);
        json!([
            entry["auth"]["application_credential_id"],
            entry["interface"]
        ])
    });
    assert_eq!(
        json!(seen),
        json!([["abc", "public"], ["xyz", "internal"], ["xyz", "internal"]])
    );
    case.notes("The add-ons' credentials: cloud inside of");

    let mut case = case.file("capo-boot.yaml", "addonsCloud: typo");
    case.fails_with("capo-boot.yaml:1: addonsCloud: ");
    case.fails_with("has no cloud named typo, only: home, inside");
    case.request.credentials = Credentials::from_secret(CLOUDS, "home", None).ok();
    assert!(case.plan().addon_credentials.is_none(), "in a rehearsal");
}

#[test]
fn the_add_ons_entry_may_be_in_secure_yaml_alone() {
    let own = CLOUDS.replace("clouds:\n  home", "  inside");
    let case = Case::new(VALUES)
        .file("secure.yaml", format!("clouds:\n{own}"))
        .file("capo-boot.yaml", "addonsCloud: inside");
    let plan = case.plan();
    assert_eq!(plan.credentials.cloud_name(), "home");
    assert_eq!(plan.addon_credentials.unwrap().cloud_name(), "inside");
}
