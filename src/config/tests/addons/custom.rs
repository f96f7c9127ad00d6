//! The user's own add-ons, and their text.

use serde_json::json;

use super::{AWKWARD, addon, release, site, with};
use crate::Stage;

const CHART: &str = "chart: {repo: 'https://charts.example.org', name: a, version: 1.10}";

fn own_release(values: &str) -> String {
    format!(
        "custom: {{own: {{kind: HelmRelease, spec: {{namespace: b, {CHART}, values: {values}}}}}}}"
    )
}

#[test]
fn a_release_comes_last_unless_the_nodes_may_be_waiting_for_it() {
    let own = |more: &str| {
        addon(
            &with(&format!("{{{}, {more}}}", own_release("{}"))),
            &site(),
            "own",
        )
    };
    let last = own("certManager: {enabled: true}");
    assert_eq!(last.stage, Stage::Later);
    assert!(last.after.contains(&"cert-manager".to_owned()));
    let release = last.release.unwrap();
    assert_eq!(
        (&*release.namespace, release.chart.version.as_deref()),
        ("b", Some("1.10"))
    );
    for off in [
        "cni: {enabled: false}",
        "openstack: {ccm: {enabled: false}}",
    ] {
        let first = own(off);
        assert_eq!((first.stage, first.after.len()), (Stage::First, 0));
    }
}

#[test]
fn the_users_text_stays_text_in_values() {
    let values = format!(
        "{{a: {}, b: $apiHost, pin: 0123, pins: [0089], defaultMode: 0644, port: 80}}",
        json!(AWKWARD)
    );
    let expected = json!({
        "a": AWKWARD, "b": "$apiHost", "pin": "0123", "pins": ["0089"], "defaultMode": 0o644, "port": 80,
    });
    let case = with(&format!(
        "{{{}, headlamp: {{enabled: true, release: {{values: {values}}}}}}}",
        own_release(&values)
    ));
    assert_eq!(release(&case, "own").values, expected);
    assert_eq!(release(&case, "headlamp").values, expected);
    assert!(!case.plan().notes.join("\n").contains("Warning"));

    let own = |values: &str| with(&format!("{{{}}}", own_release(values)));
    own("{tag: 1.10}").notes("values.tag: is read as a number");
    own("{a: '{% raw %}'}").notes("values.a: looks like Jinja");
}

#[test]
fn manifests_land_in_their_namespace() {
    let manifests = |rest: &str| {
        with(&format!(
            "
  custom:
    own:
      kind: Manifests
      spec:
        namespace: b
        manifests:
          a.yaml: |
            {{apiVersion: v1, kind: ConfigMap, metadata: {{name: a, namespace: c}}}}
            ---
            apiVersion: v1
            kind: Secret
            metadata: {{name: a}}
            {rest}"
        ))
    };
    let case = manifests(&format!("stringData: {{a: {}}}", json!(AWKWARD)));
    let objects = addon(&case, &site(), "own").objects;
    let places = objects
        .iter()
        .map(|it| json!([it["kind"], it["metadata"]["namespace"]]));
    assert_eq!(
        json!(Vec::from_iter(places)),
        json!([["Namespace", null], ["ConfigMap", "c"], ["Secret", "b"]])
    );
    assert_eq!(objects[2]["stringData"]["a"], AWKWARD);
    let refusal = manifests("stringData: {pin: 84736251}").error();
    assert!(
        refusal.starts_with("more.yaml:14: ") && !refusal.contains("84736251"),
        "{refusal}"
    );
}

#[test]
fn a_mistake_in_a_custom_add_on_is_named() {
    for (custom, expected) in [
        (
            "{a: {kind: Chart, spec: {b: c}}}",
            "a.kind: must be one of HelmRelease, Manifests",
        ),
        ("{a: {kind: Manifests}}", "a.spec: is required"),
        (
            "{a: {kind: HelmRelease, spec: {chart: {name: a}}}}",
            "a.spec.chart.version: is required",
        ),
        (
            "{a: {kind: Manifests, spec: {values: {}}}}",
            "a.spec.values: unknown key",
        ),
        ("{A: {}}", "A: the name must be at most 53"),
        (
            "{metrics-server: {}}",
            "metrics-server: addons.metricsServer is on, and has this name",
        ),
    ] {
        with(&format!("{{custom: {custom}}}")).fails_with(&format!("addons.custom.{expected}"));
    }
}

#[test]
fn a_shared_namespace_keeps_everybodys_labels() {
    let labelled =
        "{apiVersion: v1, kind: Namespace, metadata: {name: openstack-system, labels: {a: b}}}";
    let case = with(
        "{custom: {own: {kind: Manifests, spec: {namespace: openstack-system, manifests: {}}}}}",
    )
    .file("addons/namespace.yaml", labelled);
    for name in ["addons/", "ccm-openstack", "own"] {
        assert_eq!(
            addon(&case, &site(), name).objects[0]["metadata"]["labels"],
            json!({"a": "b", "pod-security.kubernetes.io/enforce": "privileged"})
        );
    }
}
