//! Getting into the cluster a year later, or from a directory that never saw it.

use std::fs;
use std::process::Command;

use base64::prelude::{BASE64_STANDARD, Engine};
use rehearsal::cloud::{CallFaults, Faults};
use rustix::process::Signal;

use super::operator::Operator;
use crate::support::{Dir, Objects};

pub(super) fn expired_certificate() -> (String, String) {
    let key = rcgen::KeyPair::generate().unwrap();
    let mut params = rcgen::CertificateParams::default();
    params.not_after = rcgen::date_time_ymd(2020, 1, 1);
    (params.self_signed(&key).unwrap().pem(), key.serialize_pem())
}

pub(super) async fn renew_the_files_of_auth(operator: &Operator) {
    let path = |name| operator.dir.path().join("auth").join(name);
    let recovery = operator.read("auth/recovery.yaml");
    let mut kubeconfig = machinery::yaml::from_str(&operator.read("auth/kubeconfig")).unwrap();
    let (certificate, key) = expired_certificate();
    let user = &mut kubeconfig["users"][0]["user"];
    user["client-certificate-data"] = BASE64_STANDARD.encode(certificate).into();
    user["client-key-data"] = BASE64_STANDARD.encode(key).into();
    operator
        .dir
        .write("auth/kubeconfig", &kubeconfig.to_string());

    fs::remove_file(path("recovery.yaml")).unwrap();
    operator
        .refuses(&[], &["restore recovery.yaml, or pass --kubeconfig"])
        .await;
    operator.dir.write("auth/recovery.yaml", &recovery);
    operator
        .writes_nothing(&[])
        .await
        .assert(0, &["issued a new auth/kubeconfig"]);
    let proxy = operator.site.simulator.proxy_url();
    let admin = Objects::connect(&operator.read("auth/kubeconfig"), Some(&proxy)).await;
    assert_eq!(admin.all("v1", "Node").await.len(), 2);

    fs::remove_file(path("recovery.yaml")).unwrap();
    operator.is_at_rest(&[]).await;
    assert_eq!(operator.read("auth/recovery.yaml"), recovery);
}

/// What git would hold of the directory.
fn fresh_checkout(original: &Dir) -> Dir {
    let copy = Dir::with(&[]);
    let mut command = Command::new("cp");
    let copied = command
        .arg("-r")
        .arg(original.path())
        .arg(copy.path())
        .status();
    assert!(copied.unwrap().success());
    for folder in ["auth", ".capo-boot"] {
        fs::remove_dir_all(copy.path().join(folder)).unwrap();
    }
    copy
}

/// Ends with the cluster removed.
pub(super) async fn operate_from_another(operator: &Operator) {
    let (site, copy) = (&operator.site, fresh_checkout(&operator.dir));
    site.run(&copy, &["up"]).await.assert(2, &["--kubeconfig"]);
    let kubeconfig = operator.dir.path().join("auth/kubeconfig");
    let with_kubeconfig = |command: &[&'static str]| {
        [command, &["--kubeconfig", kubeconfig.to_str().unwrap()]].concat()
    };
    let renamed = site
        .run(&copy, &with_kubeconfig(&["up", "--name", "other"]))
        .await;
    renamed.assert(2, &["cluster name \"demo\""]);

    // While the cloud fails the controllers, the change cannot end.
    let scale = with_kubeconfig(&["up", "--set", "nodeGroups[0].machineCount=2"]);
    site.cloud().set_faults(Faults {
        others: CallFaults {
            error: 1.0,
            ..CallFaults::default()
        },
        ..Faults::default()
    });
    let mut first = site.start(&copy, &scale);
    first.until("applied MachineDeployment").await;
    let busy = ["another capo-boot has been working on this cluster"];
    site.run(&operator.dir, &["up"]).await.assert(2, &busy);
    site.run(&operator.dir, &["down", "--yes"])
        .await
        .assert(2, &busy);
    first.end(Signal::KILL).await;
    site.cloud().set_faults(Faults::default());

    let third = fresh_checkout(&operator.dir);
    site.run(&third, &scale)
        .await
        .assert(0, &["another run's Lease to run out"]);
    assert_eq!(operator.servers("md-0").len(), 2);
    assert!(!third.path().join("auth/kubeconfig").exists());

    // The record must outlive the cluster that it came from.
    let down = with_kubeconfig(&["down", "--yes"]);
    let mut interrupted = site.start(&third, &down);
    while !operator.servers("control-plane").is_empty() && interrupted.line().await.is_some() {}
    if interrupted.end(Signal::KILL).await.code != Some(0) {
        site.run(&third, &down).await.assert(0, &[]);
    }
    assert_eq!(site.cloud().inventory(), []);
}
