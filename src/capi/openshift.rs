//! The signals by which OpenShift tells how far its installation is.

use std::time::Duration;

use jiff::Timestamp;
use kube::ResourceExt;
use kube::api::DynamicObject;
use tokio::time::sleep;

use crate::api::{Scope, Snapshot};
use crate::object::{Known, condition, is_true, one_line, text};
use crate::observe::Branch;
use crate::{ApiClient, ApiError};

/// As the installer has it: an operator counts as stable once it has been idle for so long.
const IDLE: Duration = Duration::from_secs(30);
const NAMES_SHOWN: usize = 5;

/// Waits until the bootstrap machine can go.
pub async fn until_bootstrapped(api: &ApiClient) {
    let scope = Scope::named(Known::ConfigMap, Some("kube-system"), "bootstrap");
    api.until(&[scope], |snapshot| {
        let mut found = snapshot.all(Known::ConfigMap);
        let complete = found.find(|it| it.data["data"]["status"] == "complete");
        complete
            .map(drop)
            .ok_or_else(|| "the masters to take over".to_owned())
    })
    .await;
    api.until(&[Scope::named(Known::Etcd, None, "cluster")], |snapshot| {
        let released = snapshot
            .all(Known::Etcd)
            .find(|it| has_released_bootstrap(it));
        released
            .map(drop)
            .ok_or_else(|| "etcd to drop the bootstrap machine".to_owned())
    })
    .await;
}

/// Older releases say it only in a reason.
fn has_released_bootstrap(etcd: &DynamicObject) -> bool {
    let running = condition(etcd, "EtcdRunningInCluster");
    is_true(etcd, "EtcdBootstrapMemberRemoved")
        || running.is_some_and(|it| it["reason"] == "BootstrapAlreadyRemoved")
}

/// Returns the release's version.
pub async fn until_installed(api: &ApiClient) -> String {
    let scope = Scope::named(Known::ClusterVersion, None, "version");
    api.until(&[scope], |snapshot| {
        let found = snapshot.all(Known::ClusterVersion).next();
        installed(found.ok_or_else(|| "the cluster's version".to_owned())?)
    })
    .await
}

fn installed(version: &DynamicObject) -> Result<String, String> {
    let mut signs = ["Failing", "Progressing"].into_iter();
    match signs.find(|sign| is_true(version, sign)) {
        None if is_true(version, "Available") => Ok(text(&version.data, "/status/desired/version")
            .unwrap_or_default()
            .to_owned()),
        sign => {
            let message = sign.and_then(|sign| condition(version, sign)?["message"].as_str());
            Err(format!(
                "the release ({})",
                one_line(message.unwrap_or("not available yet"))
            ))
        }
    }
}

pub async fn until_stable(api: &ApiClient) {
    let scopes = [Scope::all(Known::ClusterOperator, None)];
    let mut waited_for = None;
    loop {
        let since = api.until(&scopes, idle_since).await;
        let age = since.map(|since| Timestamp::now().duration_since(since));
        let rest = age.map_or(Duration::ZERO, |age| {
            IDLE.saturating_sub(age.try_into().unwrap_or_default())
        });
        // The second comparison holds whatever the two clocks say.
        if rest.is_zero() || waited_for.replace(since) == Some(since) {
            return;
        }
        sleep(rest).await;
    }
}

/// When the last operator stopped changing things.
fn idle_since(snapshot: &Snapshot) -> Result<Option<Timestamp>, String> {
    let operators = || snapshot.all(Known::ClusterOperator);
    let is_idle =
        |it: &DynamicObject| condition(it, "Progressing").is_some_and(|it| it["status"] == "False");
    let busy = operators()
        .filter(|it| !is_idle(it))
        .map(ResourceExt::name_any);
    let busy = Vec::from_iter(busy.take(NAMES_SHOWN));
    if !busy.is_empty() {
        return Err(format!("the operators {}", busy.join(", ")));
    }
    let times = operators().filter_map(|it| {
        condition(it, "Progressing")?["lastTransitionTime"]
            .as_str()?
            .parse()
            .ok()
    });
    Ok(times.max())
}

/// The web console's address, unless the cluster is installed without one.
pub async fn console(api: &ApiClient) -> Result<Option<String>, ApiError> {
    let consoles = api.list_in(Known::Console, None).await?;
    let mut addresses = consoles
        .iter()
        .filter_map(|it| text(&it.data, "/status/consoleURL"));
    Ok(addresses.find(|it| !it.is_empty()).map(str::to_owned))
}

/// The release, with its operators under it.
pub async fn tree(api: &ApiClient) -> Result<Option<Branch>, ApiError> {
    let (versions, operators) = tokio::try_join!(
        api.list_in(Known::ClusterVersion, None),
        api.list_in(Known::ClusterOperator, None),
    )?;
    let operators = operators
        .iter()
        .map(|it| Branch::of(Known::ClusterOperator, it, Vec::new()));
    Ok(versions
        .first()
        .map(|it| Branch::of(Known::ClusterVersion, it, operators.collect())))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn with(conditions: Value) -> DynamicObject {
        let status = json!({"conditions": conditions, "desired": {"version": "4.20.1"}});
        serde_json::from_value(json!({"metadata": {"name": "a"}, "status": status})).unwrap()
    }

    #[test]
    fn etcd_of_any_release_says_when_the_bootstrap_machine_can_go() {
        for (kind, reason, is_released) in [
            ("EtcdBootstrapMemberRemoved", "BootstrapMemberRemoved", true),
            ("EtcdRunningInCluster", "BootstrapAlreadyRemoved", true),
            ("EtcdRunningInCluster", "EnoughEtcdMembers", false),
        ] {
            let etcd = with(json!([{"type": kind, "status": "True", "reason": reason}]));
            assert_eq!(has_released_bootstrap(&etcd), is_released, "{reason}");
        }
    }

    #[test]
    fn an_available_release_is_not_installed_while_it_fails_or_progresses() {
        let available = json!({"type": "Available", "status": "True"});
        assert_eq!(installed(&with(json!([available]))).unwrap(), "4.20.1");
        assert!(installed(&with(json!([]))).is_err());
        for sign in ["Failing", "Progressing"] {
            let other = json!({"type": sign, "status": "True", "message": "ingress is degraded"});
            let awaited = installed(&with(json!([available, other]))).unwrap_err();
            assert_eq!(awaited, "the release (ingress is degraded)");
        }
    }
}
