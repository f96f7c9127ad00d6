mod catalogue;
mod cloud;
mod custom;

use serde_json::{Value, json};

use super::{Case, VALUES, decoded};
use crate::{Addon, Chart, Release, Site, Stage};

const OWN: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata:\n  a: $$ ${HOME}\n";

const AWKWARD: &str = "007 \"a\" 'b' \\ $apiHost ${HOME} {{ x }}\n; #é";

/// The values, with this under `addons`.
fn with(addons: &str) -> Case {
    Case::values(&format!("addons: {addons}"))
}

fn site() -> Site {
    Site {
        id: "the-id".into(),
        keystone_url: "https://keystone.example.org/v3".into(),
        project_id: "the-project".into(),
        region: "One".into(),
        api_endpoint: Some(("192.0.2.1".into(), 6443)),
        network_name: Some("a \"net\"; #1".into()),
        external_network_id: Some("outside".into()),
        has_load_balancers: true,
        has_volumes: true,
        volume_zones: vec!["nova".into()],
        ..Site::default()
    }
}

fn names(case: &Case) -> String {
    let addons = case.plan().addons(&site()).unwrap();
    let names: Vec<String> = addons.into_iter().map(|addon| addon.name).collect();
    names.join(" ")
}

fn addon(case: &Case, site: &Site, name: &str) -> Addon {
    let mut addons = case.plan().addons(site).unwrap().into_iter();
    addons.find(|addon| addon.name == name).unwrap()
}

fn release(case: &Case, name: &str) -> Release {
    addon(case, &site(), name).release.unwrap()
}

#[test]
fn the_defaults_fit_the_cluster() {
    let case = Case::new(VALUES);
    let addons = case.plan().addons(&site()).unwrap();
    let stages: Vec<_> = addons
        .iter()
        .map(|addon| (&*addon.name, addon.stage))
        .collect();
    assert_eq!(
        stages,
        [
            ("cni-calico", Stage::First),
            ("ccm-openstack", Stage::First),
            ("csi-cinder", Stage::Later),
            ("metrics-server", Stage::Later),
        ]
    );
    let calico = release(&case, "cni-calico").values;
    assert_eq!(
        calico["installation"]["calicoNetwork"]["ipPools"][0]["cidr"],
        "172.16.0.0/13"
    );
    // Calico finds the network's MTU itself, unless it is told one.
    assert!(!calico.to_string().contains("mtu"));
    assert_eq!(
        release(&case, "ccm-openstack").values["cluster"]["name"],
        "the-id"
    );
    assert_eq!(release(&case, "csi-cinder").values["clusterID"], "the-id");
    assert_eq!(
        release(&case, "metrics-server").values.get("tolerations"),
        None
    );
    let alone = release(&Case::values("nodeGroups: []"), "metrics-server");
    assert_eq!(
        alone.values["tolerations"][0]["key"],
        "node-role.kubernetes.io/control-plane"
    );
}

#[test]
fn chart_versions_follow_the_kubernetes_minor() {
    let case = |version: &str| Case::values(&format!("kubernetesVersion: {version}"));
    for (kubernetes, chart) in [
        ("1.34.0", "2.34.3"),
        ("1.36.1", "2.36.0"),
        ("1.40.0", "2.36.0"),
    ] {
        assert_eq!(
            release(&case(kubernetes), "csi-cinder")
                .chart
                .version
                .unwrap(),
            chart
        );
    }
    case("1.40.0").notes("no csi-cinder for Kubernetes 1.40");
}

#[test]
fn the_cloud_config_fits_the_cloud() {
    let case = Case::new(VALUES);
    let settings = |site: &Site| {
        decoded(
            &addon(&case, site, "ccm-openstack").objects[1],
            "cloud.conf",
        )
    };
    let usual = settings(&site());
    assert!(
        usual.contains("internal-network-name=\"a \\\"net\\\"; #1\"\n"),
        "{usual}"
    );
    assert!(
        usual.contains("[LoadBalancer]\nfloating-network-id=outside\n"),
        "{usual}"
    );
    assert!(
        !usual.contains("tls-insecure") && !usual.contains("ca-file"),
        "{usual}"
    );
    let bare = Site {
        has_load_balancers: false,
        has_volumes: false,
        ..site()
    };
    assert!(settings(&bare).contains("[LoadBalancer]\nenabled=false\n"));
    assert_eq!(case.plan().addons(&bare).unwrap().len(), 3);
}

#[test]
fn the_storage_class_names_only_a_zone_that_exists() {
    let elsewhere = Site {
        volume_zones: vec!["east".into()],
        ..site()
    };
    let class = |case: &Case, site: &Site| addon(case, site, "csi-cinder").objects.pop().unwrap();
    let with = |text: &str| {
        Case::values(&format!(
            "addons: {{openstack: {{csiCinder: {{defaultStorageClass: {text}}}}}}}"
        ))
    };
    assert_eq!(
        class(&with("{}"), &site())["parameters"],
        json!({"availability": "nova"})
    );
    let typed = with("{volumeType: 01}");
    assert_eq!(
        class(&typed, &elsewhere)["parameters"],
        json!({"type": "01"})
    );
    assert_eq!(class(&with("{enabled: false}"), &site())["kind"], "Secret");
    let error = with("{availabilityZone: west}")
        .plan()
        .addons(&elsewhere)
        .err()
        .unwrap();
    assert!(
        error
            .to_string()
            .ends_with("availabilityZone: Cinder's zones are east")
    );
}

#[test]
fn charts_and_values_can_be_overridden() {
    let case = Case::values(
        "\
addons:
  cni:
    calico:
      chart: {path: ./charts/own}
      release: {values: {goldmane: null, note: \"'0' $x {{ y }}\\n\"}}
  openstack:
    ccm:
      chart: {repo: 'oci://registry.example.org/charts/', version: 1.10, plainHttp: true}
  metricsServer:
    chart: {repo: 'https://charts.example.org', name: first}
  monitoring: {enabled: false}
",
    )
    .file(
        "capo-boot.yaml",
        "addons: {metricsServer: {chart: {name: last, caFile: ca.pem}}}",
    )
    .file("ca.pem", "")
    .file("charts/own/Chart.yaml", "");
    let dir = case.request.dir.canonicalize().unwrap();

    let calico = release(&case, "cni-calico");
    let name = dir.join("charts/own").display().to_string();
    assert_eq!(
        calico.chart,
        Chart {
            name,
            ..Chart::default()
        }
    );
    assert_eq!(calico.values.get("goldmane"), Some(&Value::Null));
    assert_eq!(calico.values["note"], "'0' $x {{ y }}\n");
    assert_eq!(calico.values["whisker"]["enabled"], false);
    assert_eq!(
        release(&case, "ccm-openstack").chart,
        Chart {
            repository: Some("oci://registry.example.org/charts".into()),
            name: "openstack-cloud-controller-manager".into(),
            version: Some("1.10".into()),
            ca_file: None,
            plain_http: true,
        }
    );
    let metrics = release(&case, "metrics-server").chart;
    assert_eq!(
        (&*metrics.name, metrics.ca_file),
        ("last", Some(dir.join("ca.pem")))
    );
}

#[test]
fn switches_gate_what_is_below_them() {
    let with = |text: &str| names(&with(text));
    assert_eq!(with("{enabled: false, cni: {enabled: true}}"), "");
    assert_eq!(
        with("{openstack: {enabled: false}}"),
        "cni-calico metrics-server"
    );
    assert_eq!(
        with("{cni: {enabled: false}, openstack: {ccm: {enabled: false}}}"),
        "csi-cinder metrics-server"
    );
}

#[test]
fn the_directorys_own_objects_are_plain_and_always_applied() {
    let namespace = "apiVersion: v1\nkind: Namespace\nmetadata: {name: z}";
    let case = Case::values("addons: {enabled: false}")
        .file("addons/a.yaml", OWN)
        .file("addons/z.yml", namespace);
    assert_eq!(names(&case), "addons/");
    let own = addon(&case, &site(), "addons/");
    assert_eq!(
        (own.stage, &own.objects[0]["kind"]),
        (Stage::First, &json!("Namespace"))
    );
    assert_eq!(own.objects[1]["data"]["a"], "$$ ${HOME}");
    case.file("addons/b.yaml", OWN)
        .fails_with("addons/b.yaml:1: ConfigMap a already comes from");
}

#[test]
fn manifests_get_the_defaults_unless_they_bring_their_own() {
    let all = "cni-calico ccm-openstack csi-cinder metrics-server";
    assert_eq!(names(&Case::stock()), all);
    assert_eq!(
        names(&Case::new(VALUES).file("addons/a.yaml", OWN)),
        format!("addons/ {all}")
    );

    let own = Case::stock().file("addons/a.yaml", OWN);
    assert_eq!(names(&own), "addons/");
    own.notes("left out, because the directory has addons/");
    let both = own.file("capo-boot.yaml", "addons: {openstack: {enabled: true}}");
    assert_eq!(names(&both), "addons/ ccm-openstack csi-cinder");

    let set = "apiVersion: addons.cluster.x-k8s.io/v1beta2\nkind: ClusterResourceSet\nmetadata: {name: a}\n\
               spec: {clusterSelector: {matchLabels: {a: b}}, resources: [{kind: ConfigMap, name: a}]}";
    let case = Case::stock().file("manifests/set.yaml", set);
    case.fails_with("spec.resources[0]: there is no ConfigMap a");
    assert_eq!(
        names(&case.file("manifests/a.yaml", OWN).variable("HOME", "x")),
        ""
    );
}

#[test]
fn the_stock_security_groups_let_the_default_cni_through() {
    let ports = |case: Case| -> Vec<i64> {
        let objects = case.objects();
        let rules = &objects.spec("OpenStackCluster", "demo")["managedSecurityGroups"]["allNodesSecurityGroupRules"];
        rules
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(|rule| rule["portRangeMin"].as_i64())
            .collect()
    };
    assert_eq!(ports(Case::stock()), [179, 4789, 5473]);
    assert_eq!(
        ports(Case::stock_with("portRangeMin: 179", "portRangeMin: 5473")),
        [5473, 4789]
    );
    assert_eq!(ports(Case::stock().file("addons/a.yaml", OWN)), [179]);
    assert!(ports(Case::new(VALUES)).is_empty());
}

#[test]
fn a_mistake_is_named_by_file_line_and_key() {
    for (text, expected) in [
        (
            "{metricServer: {}}",
            "metricServer: unknown key; did you mean metricsServer?",
        ),
        ("{enabled: 'false'}", "enabled: must be true or false"),
        (
            "{cni: {type: flannel}}",
            "cni.type: must be one of calico, cilium",
        ),
        (
            "{monitoring: {loki: {}}}",
            "monitoring.loki: unknown key; did you mean lokiStack?",
        ),
        (
            "{metricsServer: {values: {}}}",
            "metricsServer.values: unknown key",
        ),
        (
            "{metricsServer: {chart: {path: gone}}}",
            "metricsServer.chart.path: cannot read",
        ),
        (
            "{metricsServer: {chart: {path: ., name: a}}}",
            "metricsServer.chart.name: cannot be used",
        ),
        (
            "{metricsServer: {chart: {repo: example.org}}}",
            "metricsServer.chart.repo: must start",
        ),
        (
            "{metricsServer: {chart: {plainHttp: true}}}",
            "metricsServer.chart.plainHttp: is for oci://",
        ),
        (
            "{openstack: {ccm: {values: {cluster: {name: a}}}}}",
            "openstack.ccm.values.cluster.name: is the",
        ),
    ] {
        let case = Case::new(VALUES).file("capo-boot.yaml", format!("\naddons: {text}"));
        case.fails_with(&format!("capo-boot.yaml:2: addons.{expected}"));
    }
}

#[test]
fn a_secret_that_the_cluster_would_quote_in_its_refusal_is_refused_here() {
    let secret = "{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {pin: 84736251}}";
    let case = Case::values("").file("addons/secret.yaml", secret);
    let refusal = case.load().unwrap_err().to_string();
    assert!(refusal.contains("stringData.pin") && !refusal.contains("84736251"));
}

#[test]
fn a_fingerprint_follows_what_is_installed_and_not_where_it_lies() {
    let with = |template: &str, replicas: u8| {
        let settings = format!("{{chart: {{path: own}}, release: {{values: {{n: {replicas}}}}}}}");
        Case::values(&format!("addons: {{metricsServer: {settings}}}"))
            .file("own/Chart.yaml", "")
            .file("own/templates/a.yaml", template)
    };
    let print = |case: Case| addon(&case, &site(), "metrics-server").fingerprint();
    let first = print(with("a", 1));
    assert_eq!(first, print(with("a", 1).file("own/.git/HEAD", "b")));
    assert_ne!(first, print(with("b", 1)));
    assert_ne!(first, print(with("a", 2)));
}

#[test]
fn a_new_credential_restarts_the_pods_that_read_it() {
    let rotated = Case::new(VALUES).file("clouds.yaml", super::CLOUDS.replace("hunter2", "new"));
    for (name, pods) in [
        ("ccm-openstack", ""),
        ("csi-cinder", "/csi/plugin/controllerPlugin"),
        ("csi-cinder", "/csi/plugin/nodePlugin"),
    ] {
        let pointer = format!("{pods}/podAnnotations");
        let annotations = |case: &Case| release(case, name).values.pointer(&pointer).cloned();
        assert_ne!(annotations(&Case::new(VALUES)), annotations(&rotated));
    }
}
