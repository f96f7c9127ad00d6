use super::*;

#[tokio::test]
async fn a_server_joins_once_its_token_is_known_and_current() {
    let cluster = Cluster::new().await;
    let worker = joiner("Worker_1", &cluster.ca.hash(), None);
    let console = worker.console.clone();
    let expired = cluster.add_token(TOKEN, "2001-01-01T00:00:00Z").await;
    cluster.nodes.boot(worker);
    cluster
        .until_diagnosed("Worker_1 is not a node: its bootstrap token has expired")
        .await;

    cluster.guest.api.delete(&expired).await.unwrap();
    cluster
        .until_diagnosed("does not know its bootstrap token")
        .await;
    assert!(cluster.node("worker-1").await.is_null());

    cluster.add_token(TOKEN, FUTURE).await;
    cluster.until_ready_is("worker-1", "False").await;
    assert_eq!(
        cluster.node("worker-1").await["status"]["nodeInfo"]["kubeletVersion"],
        "v1.35.2"
    );
    assert_eq!(cluster.guest.api_servers().len(), 1);
    let said = console.lines().join("\n");
    assert!(
        said.contains("registered the Node worker-1") && !said.contains(TOKEN),
        "{said}"
    );
}

#[tokio::test]
async fn a_token_with_another_secret_is_unknown() {
    let cluster = Cluster::new().await;
    cluster.add_token("abcdef.ffffffffffffffff", FUTURE).await;
    cluster
        .nodes
        .boot(joiner("worker", &cluster.ca.hash(), None));
    cluster
        .until_diagnosed("does not know its bootstrap token")
        .await;
}

#[tokio::test]
async fn what_cannot_join_says_why() {
    let cluster = Cluster::new().await;
    cluster.add_token(TOKEN, FUTURE).await;
    let (hash, other) = (cluster.ca.hash(), Ca::new());
    let faulty = Instance {
        never_joins: true,
        ..joiner("faulty", &hash, None)
    };
    for (server, cause) in [
        (
            joiner("pinned", &other.hash(), None),
            "matches none of its hashes",
        ),
        (
            joiner("stranger", &hash, Some(&other)),
            "are not the cluster's",
        ),
        (
            instance("script", "#!/bin/sh"),
            "neither cloud-config nor Ignition",
        ),
        (
            instance("idle", "#cloud-config\nruncmd: [ls]"),
            "runs neither `kubeadm init`",
        ),
        (faulty, "made to fail"),
    ] {
        cluster.nodes.boot(server.clone());
        cluster.until_diagnosed(cause).await;
        assert!(cluster.node(&server.name).await.is_null());
        assert!(server.console.lines().concat().contains(cause));
        cluster.nodes.halt(&server.id, true);
    }
}

#[tokio::test]
async fn a_halted_control_plane_stops_serving_and_a_deleted_cluster_is_forgotten() {
    let cluster = Cluster::new().await;
    cluster.add_token(TOKEN, FUTURE).await;
    let second = joiner("second", &cluster.ca.hash(), Some(&cluster.ca));
    cluster.nodes.boot(second.clone());
    let etcd_is_ready = async || {
        let pod = cluster
            .get("/api/v1/namespaces/kube-system/pods/etcd-second")
            .await;
        pod["status"]["conditions"][0]["status"] == "True"
    };
    until(&etcd_is_ready).await;
    assert_eq!(cluster.guest.api_servers().len(), 2);

    cluster.nodes.halt("id-second", false);
    cluster.until_ready_is("second", "Unknown").await;
    until(async || !etcd_is_ready().await).await;
    assert_eq!(cluster.guest.api_servers().len(), 1);
    cluster.nodes.boot(second);
    cluster.until_ready_is("second", "False").await;

    cluster.nodes.halt("id-first", true);
    assert_eq!(cluster.nodes.guests_at(ENDPOINT).len(), 1);
    cluster.nodes.halt("id-second", true);
    assert!(cluster.nodes.guests_at(ENDPOINT).is_empty());
}
