//! Sites with a proxy, a jump host, no floating IPs, or a slow machine.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::time::Duration;

use kube::ResourceExt;
use rehearsal::cloud::Kind;
use rustix::process::Signal;

use crate::support::{
    Dir, Running, Site, capo_boot, children_of, eventually, signal, small_values,
};

/// Nothing listens there.
const DEAD_PROXY: &str = "http://127.0.0.1:1";
const PROVIDER_NETWORK: &str = "
apiServer: {associateFloatingIP: false, fixedIP: 10.21.0.10}
clusterNetworking:
  disableExternalNetwork: true
  internalNetwork: {subnetFilter: {cidr: 10.21.0.0/24}}
";
/// Stands in for ssh: the simulator's proxy is what leads to its servers.
const SSH: &str = r#"#!/bin/bash
echo "$*" >>"${0%/*}/calls"
[[ -e ${0%/*}/known ]] || { echo "Host key verification failed." >&2; exit 255; }
while [[ $1 && $1 != -W ]]; do shift; done
[[ $1 ]] || exit 0
exec 3<>/dev/tcp/PROXY
printf 'CONNECT %s HTTP/1.1\r\n\r\n' "$2" >&3
while read -r line <&3 && [[ $line != $'\r' ]]; do [[ $line != HTTP* || $line == *200* ]] || exit 0; done
exec 4<&0
cat <&4 >&3 &
sender=$!
cat <&3 &
exec >&-
wait -n
kill $sender $! 2>/dev/null
exit 0
"#;

#[tokio::test]
async fn a_provider_network_is_unreachable_until_a_jump_host_leads_there() {
    let dir = Dir::with(&[("cluster.yaml", &(small_values() + PROVIDER_NETWORK))]);
    let site = Site::of(&dir).await;
    let proxy = site.proxy_address().to_string().replace(':', "/");
    let tools = Dir::with(&[("ssh", &SSH.replace("PROXY", &proxy))]);
    fs::set_permissions(tools.path().join("ssh"), Permissions::from_mode(0o700)).unwrap();
    let start = |arguments: &[&str]| {
        let mut command = site.command(&dir, arguments);
        command.env("HTTPS_PROXY", DEAD_PROXY);
        command.env("PATH", format!("{}:/usr/bin:/bin", tools.path().display()));
        Running::start(command)
    };
    let mut running = start(&["up"]);
    running.until("10.21.0.10:6443 cannot be reached").await;
    running
        .end(Signal::INT)
        .await
        .assert(130, &["no floating IP", "jumpHost"]);

    dir.append("capo-boot.yaml", "jumpHost: me@gate.invalid:2222\n");
    start(&["up"])
        .finish()
        .await
        .assert(2, &["[jump-host]", "Host key verification failed"]);
    tools.write("known", "");
    start(&["up"]).finish().await.assert(0, &["manages itself"]);
    let calls = fs::read_to_string(tools.path().join("calls")).unwrap();
    assert!(
        calls.contains("-W 10.21.0.10:6443 -- ssh://me@gate.invalid:2222"),
        "{calls}"
    );
    assert!(site.names(Kind::Router).is_empty() && site.names(Kind::FloatingIp).is_empty());

    let status = start(&["status", "-o", "json"])
        .finish()
        .await
        .assert(0, &[]);
    assert_eq!(status.json()["side"], "cluster");
    let down = start(&["down", "--yes"]).finish().await.assert(0, &[]);
    assert!(!down.stderr.contains("warning"), "{}", down.stderr);
}

#[tokio::test]
async fn the_proxy_and_a_replaced_image_reach_nodes_add_ons_and_providers() {
    let dir = Dir::with(&[("cluster.yaml", &small_values())]);
    let site = Site::of(&dir).await;
    let capo = "registry.k8s.io/capi-openstack/capi-openstack-controller";
    let proxy = format!(
        "proxy: {{https: 'http://me:canary@{}'}}\n",
        site.proxy_address()
    );
    dir.append("capo-boot.yaml", &proxy);
    let up = async || {
        let mut command = site.command(&dir, &["up"]);
        command.env("HTTPS_PROXY", DEAD_PROXY);
        let said = Running::start(command).finish().await.assert(0, &[]).stderr;
        assert!(!said.contains("canary"), "{said}");
        said
    };
    up().await;
    for server in site.names(Kind::Server) {
        let user_data = String::from_utf8(site.simulator.user_data(&server).unwrap()).unwrap();
        assert!(
            user_data.contains("HTTPS_PROXY=http://me:canary@") && user_data.contains(",.svc,")
        );
    }

    let servers = site.names(Kind::Server);
    dir.append(
        "capo-boot.yaml",
        &format!("images: {{{capo}: ':patched', stand-in.invalid/cni: ':2'}}\n"),
    );
    assert!(up().await.contains("its image, proxy or CAs"));
    assert_eq!(site.names(Kind::Server), servers);
    let cluster = site.cluster(&dir).await.unwrap();
    let mut workloads = cluster.all("apps/v1", "Deployment").await;
    workloads.extend(cluster.all("apps/v1", "DaemonSet").await);
    let container = |name: &str| {
        let workload = workloads
            .iter()
            .find(|it| it.name_any().contains(name))
            .unwrap();
        workload.data["spec"]["template"]["spec"]["containers"][0].clone()
    };
    assert_eq!(container("capo-")["image"], format!("{capo}:patched"));
    assert_eq!(container("cni")["image"], "stand-in.invalid/cni:2");
    let has_proxy = |name| container(name)["env"].to_string().contains("HTTPS_PROXY");
    assert_eq!(
        ["capo-", "cloud-controller", "cni"].map(has_proxy),
        [true, true, false]
    );
    assert!(!up().await.contains("Changes:"));
}

#[tokio::test]
async fn controllers_that_need_half_a_minute_to_start_are_waited_for() {
    let dir = Dir::with(&[]);
    let mut command = capo_boot();
    command.arg("serve").arg(dir.path());
    let mut running = Running::start(command);
    let both = async || Some(children_of(running.pid)).filter(|it| it.len() == 2);
    let children = eventually("the controllers", both).await;
    children
        .iter()
        .for_each(|child| signal(*child, Signal::STOP));
    tokio::time::sleep(Duration::from_secs(31)).await;
    children
        .iter()
        .for_each(|child| signal(*child, Signal::CONT));
    running.until("the local control plane is ready").await;
    assert_eq!(children_of(running.pid), children);
    running.end(Signal::TERM).await.assert(0, &[]);
}
