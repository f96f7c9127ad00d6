use std::collections::BTreeMap;

use super::Case;
use crate::Origin;
use crate::directory::Source;
use crate::variables::Variables;

fn expand(text: &str) -> Result<serde_json::Value, String> {
    let values = [
        ("V", "v1.34.3"),
        ("EMPTY", ""),
        ("WORD", "ÉTé/x"),
        ("RAW", "$$ ${V}"),
        ("LINES", "\n - a\n - b"),
    ];
    let values = values.map(|(name, value)| (name.to_owned(), value.to_owned()));
    let (environment, settings) = (values.into(), BTreeMap::new());
    let mut variables = Variables::new(&environment, &settings);
    let source = Source {
        origin: Origin::file("f"),
        text: text.to_owned(),
    };
    let expanded = variables
        .expand(&source)
        .map_err(|fault| fault.to_string())?;
    if let Some(fault) = variables.faults().first() {
        return Err(fault.to_string());
    }
    let documents = expanded.documents().map_err(|fault| fault.to_string())?;
    Ok(documents[0].to_value())
}

#[test]
fn substitution_follows_clusterctl() {
    for (text, expected) in [
        ("${V} ${ V }", "v1.34.3 v1.34.3"),
        (
            "$V $$ $${V} $$$V \\n {{ a }} }",
            "$V $ ${V} $$V \\n {{ a }} }",
        ),
        ("${EMPTY}", ""),
        ("${EMPTY:=a}${UNSET:-b}${UNSET=c}${UNSET:=}", "abc"),
        ("${UNSET:=\"\"}", "\"\""),
        ("${UNSET:=${V}-é}", "v1.34.3-é"),
        ("${V:=${UNSET}}", "v1.34.3"),
        (
            "${V%.*} ${V%%.*} ${V#v} ${V#*.} ${V##*.} ${V%x}",
            "v1.34 v1 1.34.3 34.3 3 v1.34.3",
        ),
        ("${RAW} ${v}", "$$ ${V} v1.34.3"),
        ("${UNSET:=$$} ${V:+a} ${UNSET:?b}", "$$ v1.34.3 b"),
        (
            "${V^} ${WORD^^} ${WORD,} ${WORD,,}",
            "V1.34.3 ÉTÉ/X éTé/x été/x",
        ),
        (
            "${#V} ${V:1} ${V:1:4} ${V:9} ${V:3:99}",
            "7 1.34.3 1.34  34.3",
        ),
        (
            "${V/./-} ${V//./} ${V/#v/k} ${V/%3/4} ${V/#3/4} ${WORD/\\//-}",
            "v1-34.3 v1343 k1.34.3 v1.34.4 v1.34.3 ÉTé-x",
        ),
    ] {
        assert_eq!(expand(&format!("'{text}'")).unwrap(), expected, "{text}");
    }
}

#[test]
fn anything_else_is_refused_with_its_line() {
    let deep = format!("{}{}", "${A:=".repeat(10_000), "}".repeat(10_000));
    for text in [
        "${V/a}",
        "${#V:1}",
        "${V-a}",
        "${V:x}",
        "${WORD:1}",
        "${A[0]}",
        "${}",
        "${V",
        "${V:=a",
        "${V%[a]}",
        "${UNSET}",
        &deep,
    ] {
        let message = expand(&format!("a: 1\nb: {text}\n")).unwrap_err();
        assert!(message.starts_with("f:2: "), "{text}: {message}");
    }
}

#[test]
fn lines_are_the_files_own_after_a_value_of_several() {
    assert_eq!(
        expand("a: ${LINES}\nb: 1\nb: 2").unwrap_err(),
        "f:3: this key is already set on line 2"
    );
}

#[test]
fn lines_are_the_files_own_after_a_default_of_several() {
    assert_eq!(
        expand("a: ${V:=\n\n}\nb: ${LINES}\nc: ${LINES}\nb: 2").unwrap_err(),
        "f:6: this key is already set on line 4"
    );
}

/// The stock template, whose image is `${PICTURE}`, for a user whose home is the directory.
fn with_home() -> Case {
    let case = Case::stock_with("${OPENSTACK_IMAGE_NAME}", "${PICTURE}");
    let home = case.request.dir.to_string_lossy().into_owned();
    case.variable("HOME", &home)
}

fn image(case: &Case) -> serde_json::Value {
    let objects = case.objects();
    let spec = objects.spec("OpenStackMachineTemplate", "demo-control-plane");
    spec["template"]["spec"]["image"]["filter"]["name"].clone()
}

#[test]
fn clusterctls_configuration_comes_last() {
    let old = "providers: [{name: a}]\nCLUSTER_NAME: other\npicture: old\n";
    let case = with_home().file(".cluster-api/clusterctl.yaml", old);
    assert_eq!(image(&case), "old");
    case.notes("/.cluster-api/clusterctl.yaml: PICTURE");

    let case = case.file(".config/cluster-api/clusterctl.yml", "PICTURE: new");
    assert_eq!(image(&case), "new");
    let elsewhere = format!("{}/elsewhere", case.request.dir.display());
    let case = case
        .file(
            "elsewhere/cluster-api/clusterctl.json",
            r#"{"PICTURE": "far"}"#,
        )
        .variable("XDG_CONFIG_HOME", &elsewhere);
    assert_eq!(image(&case), "far");
    let case = case.file("capo-boot.yaml", "variables: {PICTURE: set}");
    assert_eq!(image(&case), "set");
    assert_eq!(image(&case.variable("PICTURE", "exported")), "exported");
}

#[test]
fn a_broken_configuration_fails_only_a_directory_with_variables() {
    let file = ".cluster-api/clusterctl.yaml";
    let case = with_home().file(file, "PICTURE: [a]");
    case.fails_with("clusterctl.yaml:1: PICTURE: must be text");
    let case = case.file(file, "a: 1\na: 2");
    case.fails_with("clusterctl.yaml:2: this key is already set");
    case.file("cluster.yaml", super::VALUES).plan();
}

#[test]
fn the_counts_have_clusterctls_defaults_and_the_plan_says_so() {
    let mut case = Case::stock();
    let environment = &mut case.request.environment;
    environment.retain(|name, _| !name.ends_with("_COUNT"));
    let objects = case.objects();
    assert_eq!(objects.spec("KubeadmControlPlane", "demo")["replicas"], 1);
    assert_eq!(objects.spec("MachineDeployment", "demo")["replicas"], 0);
    case.notes("defaults: CONTROL_PLANE_MACHINE_COUNT=1, WORKER_MACHINE_COUNT=0");
}

#[test]
fn a_stray_variable_does_not_overrule_the_clusters_name() {
    let mut case = Case::stock().variable("CLUSTER_NAME", "stray");
    case.request.name = Some("chosen".into());
    assert_eq!(case.plan().name, "chosen");

    let extra = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ${CLUSTER_NAME}-${NAMESPACE}";
    let values = Case::new(super::VALUES)
        .file("manifests/a.yaml", extra)
        .variable("CLUSTER_NAME", "stray")
        .variable("NAMESPACE", "stray");
    values.objects().get("ConfigMap", "demo-default");
}
