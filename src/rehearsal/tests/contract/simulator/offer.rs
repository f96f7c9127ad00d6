use rehearsal::cloud::{Cloud, Offer, Options};
use serde_json::{Value, json};

use super::{lone_port, start};
use crate::session::Session;

async fn offering(yaml: &str) -> (Session, Cloud) {
    let objects: Vec<Value> = serde_saphyr::from_multiple(yaml).unwrap();
    let offer = Offer::from_objects(&objects);
    start(Options {
        offer,
        ..Options::default()
    })
    .await
}

#[tokio::test]
async fn each_filter_finds_exactly_one() {
    let (session, cloud) = offering(
        "
kind: Cluster
metadata: {name: demo}
---
kind: OpenStackCluster
spec:
  externalNetwork: {id: outside}
  apiServerFloatingIP: 192.0.2.77
  apiServerFixedIP: 10.9.0.10
  network: {filter: {tags: [blue]}}
  subnets: [{filter: {name: inner}}]
  apiServerLoadBalancer: {flavor: big, provider: ovn}
---
kind: OpenStackMachine
spec:
  flavor: general
  image: {filter: {name: node, tags: [new]}}
  rootVolume: {type: ssd}
  securityGroups:
    - filter: {name: ssh}
    - filter: {name: k8s-cluster-default-demo-secgroup-worker}
  ports:
    - network: {filter: {name: mine, tags: [blue]}}
    - fixedIPs: [{subnet: {filter: {name: inner}}}]
",
    )
    .await;
    let counts = [
        ("neutron/networks", 2),
        ("neutron/networks?router:external=true&id=outside", 1),
        ("neutron/networks?tags=blue&name=mine", 1),
        ("neutron/subnets?name=inner&cidr=10.9.0.0/24", 1),
        ("neutron/floatingips?floating_ip_address=192.0.2.77", 1),
        ("neutron/security-groups", 2),
        ("octavia/flavors?name=big", 1),
        ("glance/images?name=node&tag=new", 1),
        ("glance/images?name=node&tag=old", 0),
        ("nova/flavors", 1),
        ("cinder/types", 2),
    ];
    for (path, count) in counts {
        assert_eq!(session.ids(path).await.len(), count, "{path}");
    }
    session
        .delete("neutron/networks/outside")
        .await
        .refused_by_neutron(403, "PolicyNotAuthorized");
    assert_eq!(cloud.inventory(), []);

    session
        .active_server(session.server_fields(&lone_port(&session).await).await)
        .await;
    let usage = cloud.usage();
    assert_eq!(
        (usage.cores, usage.guessed_flavors),
        (2, vec!["general".to_owned()])
    );
}

#[tokio::test]
async fn a_classs_patches_are_followed() {
    let (session, _cloud) = offering(
        r#"
kind: Cluster
metadata: {name: demo}
spec:
  topology:
    classRef: {name: basic}
    version: v1.34.3
    variables: [{name: machine, value: {flavor: c2.r4}}]
    workers:
      machineDeployments:
        - failureDomain: east
          variables: {overrides: [{name: machine, value: {flavor: 8c32g}}]}
---
kind: ClusterClass
metadata: {name: basic}
spec:
  variables: [{name: os, schema: {openAPIV3Schema: {default: ubuntu}}}]
  patches:
    - definitions:
        - selector: {kind: OpenStackMachineTemplate}
          jsonPatches:
            - {path: /spec/template/spec/flavor, valueFrom: {variable: machine.flavor}}
            - path: /spec/template/spec/image
              valueFrom:
                template: "filter: {name: {{ .os }}-{{ .builtin.controlPlane.version }}}"
    - enabledIf: "{{ if .key }}true{{ end }}"
      definitions:
        - selector: {kind: OpenStackMachineTemplate}
          jsonPatches: [{path: /spec/template/spec/sshKeyName, value: unused}]
"#,
    )
    .await;
    let flavors = session.read("nova/flavors/detail").await;
    assert_eq!([&flavors[0]["ram"], &flavors[1]["ram"]], [4096, 32768]);
    assert_eq!(
        session.ids("glance/images?name=ubuntu-v1.34.3").await.len(),
        1
    );
    assert_eq!(
        session.read("nova/os-availability-zone").await[0]["zoneName"],
        "east"
    );
    assert_eq!(session.read("nova/os-keypairs").await, json!([]));
}
