use std::io::Write;

use flate2::write::GzEncoder;

use super::*;
use crate::nodes::kubeadm::{Kubeadm, Registration};
use crate::nodes::user_data::{Error, UserData};

fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

fn registration_in(user_data: impl Into<Vec<u8>>) -> Registration {
    let data = UserData::read(&instance("md-0.a", user_data)).unwrap();
    Kubeadm::read(&data, "fallback").unwrap().registration
}

fn join(node: Value) -> Value {
    json!({"kind": "JoinConfiguration", "discovery": {"bootstrapToken": {}}, "nodeRegistration": node})
}

#[test]
fn files_are_rendered_decoded_and_appended() {
    let packed = BASE64_STANDARD.encode(gzip("packed, "));
    let source = format!(
        "## template: jinja\n#cloud-config\nwrite_files:\n\
         - {{path: /a, encoding: gzip+base64, content: {packed}}}\n\
         - {{path: /a, encoding: b64, append: true, content: YWRkZWQ=}}\n\
         - path: /b\n  content: {{{{ ds.meta_data.uuid }}}} {{{{ v1.local_hostname | upper }}}} {{{{ typo }}}}\n"
    );
    for bytes in [gzip(&source), source.into_bytes()] {
        let data = UserData::read(&instance("n", bytes)).unwrap();
        assert_eq!(data.file("/a"), Some("packed, added"));
        assert_eq!(data.file("/b"), Some("id-n N CI_MISSING_JINJA_VAR/"));
    }
}

#[test]
fn what_cannot_be_read_is_named_but_not_quoted() {
    let error = |source: &str| UserData::read(&instance("n", source)).err().unwrap();
    assert_eq!(error(""), Error::Format);
    assert!(matches!(
        error("## template: jinja\n#cloud-config\n{{ secret"),
        Error::Template(3, _)
    ));
    assert!(matches!(error("#cloud-config\na: [secret"), Error::Yaml(_)));
    let undecodable =
        "#cloud-config\nwrite_files: [{path: /a, encoding: base64, content: secret!}]";
    assert_eq!(error(undecodable), Error::Content("/a".into()));
}

#[test]
fn the_node_comes_from_either_version_of_the_configuration() {
    let flags = [
        ("cloud-provider", "external"),
        ("node-labels", "a=b,c="),
        ("provider-id", "openstack:///'{{ instance_id }}'"),
    ];
    let listed = Value::from_iter(flags.map(|(name, value)| json!({"name": name, "value": value})));
    for flags in [listed, Value::from_iter(flags)] {
        let taints = [json!({"key": "t", "effect": "NoSchedule"})];
        let node =
            json!({"name": "{{ local_hostname }}", "kubeletExtraArgs": flags, "taints": taints});
        let found = registration_in(cloud_config("join", &[join(node)], Vec::new()));
        assert_eq!(found.name, "md-0-a");
        assert_eq!(json!(found.labels), json!({"a": "b", "c": ""}));
        assert_eq!(found.taints, taints);
        assert_eq!(found.provider_id.as_deref(), Some("openstack:///id-md-0.a"));
        assert!(found.needs_cloud_controller && found.api_port.is_none());
    }
}

#[test]
fn a_control_plane_is_tainted_unless_its_taints_are_empty() {
    for (node, taints) in [(json!({}), 1), (json!({"taints": []}), 0)] {
        let mut config = join(node);
        config["controlPlane"] = json!({"localAPIEndpoint": {"bindPort": 8443}});
        let found = registration_in(cloud_config("join", &[config], Vec::new()));
        assert_eq!((&*found.name, found.api_port), ("fallback", Some(8443)));
        assert_eq!(found.taints.len(), taints);
    }
}

#[test]
fn ignition_takes_flatcars_variables() {
    let config = join(json!({"name": "${COREOS_OPENSTACK_HOSTNAME}"})).to_string();
    let script =
        "envsubst%20%3C%20%2Fetc%2Fkubeadm.yml%0Akubeadm%20join%20--config%20%2Fetc%2Fkubeadm.yml";
    let source = format!("data:;base64,{}", BASE64_STANDARD.encode(config));
    let files = json!([
        {"path": "/etc/kubeadm.sh", "contents": {"source": format!("data:,{script}")}},
        {"path": "/etc/kubeadm.yml", "contents": {"source": source}},
    ]);
    let ignition = json!({"ignition": {"version": "2.3.0"}, "storage": {"files": files}});
    assert_eq!(registration_in(ignition.to_string()).name, "md-0-a");
}
