//! Which rows are on, and what each is given.

use serde_json::json;

use super::{Case, addon, names, release, site, with};
use crate::Stage;

const DEFAULTS: &str = "cni-calico ccm-openstack csi-cinder metrics-server";
const AUTOSCALED: &str =
    "nodeGroups: [{name: md-0, autoscale: true, machineCountMin: 0, machineCountMax: 3}]\n";

/// The add-ons beyond the defaults.
fn added(addons: &str) -> String {
    let all = names(&with(addons));
    let added = all
        .split(' ')
        .filter(|name| !DEFAULTS.split(' ').any(|it| it == *name));
    added.collect::<Vec<_>>().join(" ")
}

#[test]
fn every_row_can_be_on_and_comes_after_what_it_needs() {
    let everything = || Case::values(include_str!("everything.yaml"));
    let rivals = "addons: {cni: {type: cilium}, ingress: {nginx: {enabled: true}, traefik: {enabled: false}}}";
    let mut seen = std::collections::BTreeSet::new();
    for case in [
        everything(),
        everything().values_file("rivals.yaml", rivals),
    ] {
        let addons = case.plan().addons(&site()).unwrap();
        for (index, addon) in addons.iter().enumerate() {
            for name in &addon.after {
                let earlier = addons[..index].iter().find(|it| it.name == *name);
                assert!(earlier.is_some() && addon.stage != Stage::First, "{name}");
            }
            let values = addon.release.as_ref().map(|release| &release.values);
            let text = json!([addon.objects, values]).to_string();
            assert!(!text.contains("\"$") && !text.contains(":null"), "{text}");
            assert!(addon.release.iter().all(|it| it.chart.version.is_some()));
            seen.insert(addon.name.clone());
        }
    }
    assert_eq!(seen.len(), 26);
    let documented = include_str!("../../../../docs/addons.md");
    for name in seen {
        assert!(documented.contains(&format!("{name}`")), "{name}");
    }
    let notes = everything().plan().notes.join("\n");
    assert!(!notes.contains("Warning"), "{notes}");
}

#[test]
fn switches_work_as_in_the_chart() {
    for (addons, expected) in [
        ("{enabled: true, openstack: {enabled: true}}", ""),
        ("{ingress: {enabled: true}}", "traefik"),
        ("{ingress: {traefik: {enabled: true}}}", ""),
        (
            "{monitoring: {enabled: true, lokiStack: {enabled: false}}}",
            "kube-prometheus-stack prometheus-blackbox-exporter",
        ),
        (
            "{etcdDefrag: {release: {values: {schedule: a}}}}",
            "etcd-defrag",
        ),
        (
            "{etcdDefrag: {enabled: false}, kubernetesDashboard: {enabled: false}}",
            "",
        ),
        (
            "{amdGPUOperator: {enabled: true}, certManager: {enabled: false}}",
            "cert-manager node-feature-discovery amd-gpu-operator",
        ),
    ] {
        assert_eq!(added(addons), expected, "{addons}");
    }
    with("{}").notes("off here until you set `enabled: true` under `addons`: cni.calico.global");
    with("{ingress: {enabled: true, nginx: {enabled: true}}}").fails_with(
        "ingress.nginx: cannot be on together with traefik; set addons.ingress.traefik",
    );
}

#[test]
fn a_setting_that_has_no_effect_is_warned_of_by_name() {
    for (addons, warning) in [
        (
            "{headlamp: {chart: {version: 1}}}",
            "headlamp: has no effect unless addons.headlamp.enabled",
        ),
        (
            "{ingress: {nginx: {enabled: true}}}",
            "ingress.nginx: has no effect unless addons.ingress.enabled",
        ),
        (
            "{cni: {cilium: {chart: {version: 1}}}}",
            "cni.cilium: has no effect unless addons.cni.type is cilium",
        ),
        (
            "{cni: {enabled: false, type: cilium}}",
            "cni.type: has no effect while the CNI is off",
        ),
        (
            "{enabled: false, metricsServer: {enabled: true}}",
            "metricsServer: has no effect while addons.enabled is false",
        ),
        (
            "{openstack: {enabled: false, cloudConfig: {Route: {}}}}",
            "openstack.cloudConfig: has no effect",
        ),
        (
            "{kubernetesDashboard: {enabled: true}}",
            "kubernetesDashboard: has no effect: its successor",
        ),
        (
            "{intelDevicePlugin: {xpuManagerMonitoring: {enabled: true}}}",
            "intelDevicePlugin.xpuManagerMonitoring: has no effect",
        ),
        (
            "{nvidiaGPUOperator: {enabled: true}, nodeFeatureDiscovery: {enabled: false}}",
            "nodeFeatureDiscovery.enabled: has no effect, since nvidia",
        ),
    ] {
        with(addons).notes(&format!("more.yaml:1: addons.{warning}"));
    }
    Case::values("autoscaler: {image: {tag: a}}").notes("autoscaler: has no effect without");
    Case::values("authWebhook: k8s-keystone-auth\naddons: {enabled: false}")
        .notes("authWebhook: addons.openstack.k8sKeystoneAuth is off");
}

#[test]
fn cilium_gets_the_endpoint_and_replaces_kube_proxy() {
    let skipped = |case: &Case| {
        let objects = case.objects();
        let spec = &objects.spec("KubeadmControlPlane", "demo")["kubeadmConfigSpec"];
        spec["initConfiguration"]["skipPhases"].clone()
    };
    let case = with("{cni: {type: cilium}}");
    assert_eq!(names(&case), DEFAULTS.replace("calico", "cilium"));
    let values = release(&case, "cni-cilium").values;
    assert_eq!(
        json!([values["k8sServiceHost"], values["k8sServicePort"]]),
        json!(["192.0.2.1", 6443])
    );
    assert_eq!(skipped(&case), json!(["addon/kube-proxy"]));
    let beside =
        "{cni: {type: cilium, cilium: {release: {values: {kubeProxyReplacement: false}}}}}";
    assert_eq!(skipped(&with(beside)), json!(null));
    Case::stock()
        .file("capo-boot.yaml", "addons: {cni: {type: cilium}}")
        .notes("udp 8472 and tcp 4240");
}

#[test]
fn calicos_policy_has_no_rule_for_an_empty_list() {
    let case =
        with("{cni: {calico: {globalNetworkPolicy: {denyv6EgressCidrs: [], denyPriority: 5}}}}");
    let policy = addon(&case, &site(), "cni-calico-policy");
    let deny = &policy.objects[0]["spec"];
    let nets = json!({"nets": ["169.254.169.254/32"]});
    assert_eq!(
        deny["egress"],
        json!([{"action": "Deny", "ipVersion": 4, "destination": nets}])
    );
    assert_eq!(
        json!([deny["order"], policy.objects[1]["spec"]["order"]]),
        json!([5, 20])
    );
    assert_eq!(policy.after, ["cni-calico"]);
}

#[test]
fn monitoring_reaches_the_other_add_ons() {
    assert_eq!(
        release(&with("{ingress: {enabled: true}}"), "traefik").values,
        json!({})
    );
    let case = with(
        "
  ingress: {enabled: true}
  monitoring:
    enabled: true
    kubePrometheusStack:
      release:
        namespace: watch
        values: {prometheus: {prometheusSpec: {storageSpec: {volumeClaimTemplate: {spec: {resources: {requests: {storage: 100Gi}}}}}}}}",
    );
    let traefik = addon(&case, &site(), "traefik");
    assert_eq!(traefik.after, ["kube-prometheus-stack"]);
    let metrics = &traefik.release.unwrap().values["metrics"];
    assert_eq!(metrics["prometheus"]["serviceMonitor"]["enabled"], true);
    let stack = release(&case, "kube-prometheus-stack");
    assert_eq!(stack.namespace, "watch");
    assert_eq!(
        stack.values["prometheus"]["prometheusSpec"]["retentionSize"],
        "87040MiB"
    );

    let targets = |case: &Case| {
        release(case, "prometheus-blackbox-exporter").values["serviceMonitor"]["targets"].clone()
    };
    assert_eq!(targets(&case)[0]["url"], site().keystone_url);
    let quiet = "{monitoring: {enabled: true, blackboxExporter: {openstackAuthUrlTarget: {enabled: false}}}}";
    assert_eq!(targets(&with(quiet)), json!(null));
}

#[test]
fn a_group_with_autoscale_gets_an_autoscaler() {
    let settings = "addons: {enabled: false}
autoscaler:
  imagePullSecrets: [{name: pull}]
  extraArgs: {max-nodes-total: 1000000, expander: priority}
  podSecurityContext: {runAsUser: 7}";
    let case = Case::values(&format!("{AUTOSCALED}{settings}"));
    assert_eq!(names(&case), "cluster-autoscaler");
    let autoscaler = addon(&case, &site(), "cluster-autoscaler");
    assert_eq!(autoscaler.stage, Stage::AfterPivot);
    let values = autoscaler.release.unwrap().values;
    assert_eq!(
        values["autoDiscovery"],
        json!({"clusterName": "demo", "namespace": "default"})
    );
    assert_eq!(
        values["image"],
        json!({"tag": "v1.34.5", "pullSecrets": ["pull"]})
    );
    assert_eq!(values["extraArgs"]["max-nodes-total"], "1000000");
    assert_eq!(values["extraArgs"]["expander"], "priority");
    assert_eq!(values["securityContext"]["runAsUser"], 7);

    let autoscaled = |more: &str| Case::values(&format!("{AUTOSCALED}{more}"));
    let nulls = autoscaled("autoscaler: {extraArgs: {expander: null}, podSecurityContext: null}");
    let values = addon(&nulls, &site(), "cluster-autoscaler")
        .release
        .unwrap()
        .values;
    assert!(values["extraArgs"]["expander"].is_null() && values["securityContext"].is_null());
    autoscaled("autoscaler: {resource: {}}").fails_with("autoscaler.resource: unknown key");
    autoscaled("addons: {clusterAutoscaler: {enabled: false}}")
        .notes("only an autoscaler of yours");
    let annotated = "kind: MachineDeployment\nmetadata:\n  annotations: \
                     {cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size: '1'}";
    let manifests = Case::stock_with("kind: MachineDeployment\nmetadata:", annotated);
    assert_eq!(names(&manifests), format!("{DEFAULTS} cluster-autoscaler"));
}
