//! cloud.conf, and the CSI drivers' classes and logins.

use serde_json::{Value, json};

use super::{AWKWARD, Case, addon, decoded, site, with};
use crate::Site;

fn cloud_conf(case: &Case, site: &Site) -> String {
    decoded(&addon(case, site, "ccm-openstack").objects[1], "cloud.conf")
}

fn configured(sections: &str) -> Case {
    with(&format!("{{openstack: {{cloudConfig: {sections}}}}}"))
}

#[test]
fn the_users_sections_go_over_the_defaults_as_text() {
    let sections = format!(
        r#"{{loadbalancer: {{Floating-Network-ID: 007, node-selector: {}}},
        'LoadBalancerClass "in side"': {{subnet-id: a}},
        Networking: {{public-network-name: [a, b], internal-network-name: null}}}}"#,
        json!(AWKWARD)
    );
    let case = configured(&sections);
    let expected = r#"[BlockStorage]
ignore-volume-az=true
[Global]
cloud=openstack
clouds-file=/etc/config/clouds.yaml
use-clouds=true
[LoadBalancer]
floating-network-id=007
node-selector="007 \"a\" 'b' \\ $apiHost ${HOME} {{ x }}\n; #é"
[LoadBalancerClass "in side"]
subnet-id=a
[Networking]
public-network-name=a
public-network-name=b
"#;
    assert_eq!(cloud_conf(&case, &site()), expected);
    let notes = case.plan().notes.join("\n");
    assert_eq!(notes.matches("Warning").count(), 1, "{notes}");
    case.notes("node-selector: looks like Jinja");

    configured("{Global: {region: a}}").notes("cloudConfig.Global: has no effect");
    configured("{LoadBalancer: {lb-provder: a}}").notes("unknown key; did you mean lb-provider?");
    configured("{Networks: {a: b}}").notes("unknown section; did you mean Networking?");
    configured("{'a]': {}}").fails_with("must be a name such as");
    configured("{Route: {'a=b': c}}").fails_with("a key must be");
    configured(r#"{Route: {router-id: "a\r"}}"#).fails_with("router-id: has a control character");
}

#[test]
fn ovn_gets_the_only_method_that_it_has() {
    let lines = "lb-method=SOURCE_IP_PORT\nlb-provider=ovn\n";
    let only_ovn = Site {
        load_balancer_provider: Some("ovn".into()),
        ..site()
    };
    assert!(cloud_conf(&with("{}"), &only_ovn).contains(lines));
    let chosen = configured("{LoadBalancer: {lb-provider: ovn}}");
    assert!(cloud_conf(&chosen, &site()).contains(lines));
    assert!(!cloud_conf(&with("{}"), &site()).contains("lb-"));
}

#[test]
fn cinder_takes_more_classes_and_another_namespace() {
    let classes = |list: &str| {
        with(&format!(
            "{{openstack: {{targetNamespace: cloud, csiCinder: {{additionalStorageClasses: {list}}}}}}}"
        ))
    };
    let case = classes("[{name: fast.ssd, volumeType: 01, reclaimPolicy: Retain}]");
    let cinder = addon(&case, &site(), "csi-cinder");
    assert_eq!(cinder.release.unwrap().namespace, "cloud");
    assert_eq!(cinder.objects[1]["metadata"]["namespace"], "cloud");
    assert_eq!(
        cinder.objects[3],
        json!({
            "apiVersion": "storage.k8s.io/v1",
            "kind": "StorageClass",
            "metadata": {"name": "fast.ssd"},
            "provisioner": "cinder.csi.openstack.org",
            "parameters": {"availability": "nova", "type": "01"},
            "reclaimPolicy": "Retain",
            "allowVolumeExpansion": true,
            "volumeBindingMode": "WaitForFirstConsumer",
        })
    );
    classes("[{volumeType: a}]").fails_with("additionalStorageClasses[0].name: is required");
    classes("[{name: csi-cinder}]").fails_with("[0]: has the name of another storage class");
}

#[test]
fn manila_gets_a_login_of_its_own_kind() {
    const ON: &str = "{csi: {cephfs: {enabled: true}}, openstack: {csiManila: {enabled: true}}}";
    let login = |case: &Case| -> Value {
        let secret = &addon(case, &site(), "csi-manila").objects[1];
        let keys = secret["data"].as_object().unwrap().keys();
        keys.map(|key| (key, decoded(secret, key))).collect()
    };
    assert_eq!(
        login(&with(ON)),
        json!({
            "os-authURL": "https://keystone.example.org",
            "os-applicationCredentialID": "abc",
            "os-applicationCredentialSecret": "hunter2",
            "os-region": "One",
        })
    );
    let auth = json!({
        "auth_url": "https://keystone.example.org",
        "username": "007",
        "password": AWKWARD,
        "user_domain_name": "Default",
        "project_id": "p",
    });
    let clouds = json!({"clouds": {"home": {"auth": auth}}}).to_string();
    let by_password = login(&with(ON).file("clouds.yaml", clouds));
    let keys = [
        "os-userName",
        "os-password",
        "os-domainName",
        "os-projectID",
    ];
    assert_eq!(
        keys.map(|key| &by_password[key]),
        ["007", AWKWARD, "Default", "p"]
    );

    let class = &addon(&with(ON), &site(), "csi-manila").objects[2];
    assert_eq!(class["provisioner"], "cephfs.manila.csi.openstack.org");
    let namespace = &class["parameters"]["csi.storage.k8s.io/node-stage-secret-namespace"];
    assert_eq!(namespace, "openstack-system");
    with("{openstack: {csiManila: {enabled: true}}}")
        .fails_with("csiManila.defaultStorageClass: needs provisioner and parameters.type");
}
