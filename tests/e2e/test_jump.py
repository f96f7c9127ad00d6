"""A cluster with no floating IP, on a subnet that only a jump host reaches."""

import ipaddress

import pytest
from harness import charts, jump_host, lab
from harness.cluster import Cluster, values
from harness.workspace import CAPO_BOOT, wait_until

SUBNET = ipaddress.ip_network("10.78.0.0/24")


@pytest.fixture(scope="module")
def router(cloud):
    return cloud.create_routed_network("theirs", SUBNET)


@pytest.fixture(scope="module")
def before(cloud, router):
    return cloud.inventory()


@pytest.fixture(scope="module")
def gate(workspace, router):
    with jump_host.on_router(workspace, router) as gate:
        yield gate


@pytest.fixture(scope="module")
def cluster(cloud, before, gate):
    cluster = Cluster(cloud, "jump")
    cluster.write("clouds.yaml", {"clouds": {"openstack": cloud.cloud("lab")}})
    # Charts, so that Helm has to take the jump host too.
    addons = charts.stand_in_addons(
        charts.in_directory(cluster.directory, "cni"),
        charts.in_directory(cluster.directory, "cloud-controller"),
    )
    wanted = values(control_planes=1, node_groups=[], addons=addons)
    wanted["clusterNetworking"] = {
        "internalNetwork": {"subnetFilter": {"name": "theirs"}},
        "disableExternalNetwork": True,
    }
    wanted["apiServer"] = {"associateFloatingIP": False}
    cluster.write("cluster.yaml", wanted)
    cluster.write("capo-boot.yaml", {"jumpHost": jump_host.SETTING})
    return cluster


def test_up_outlives_the_loss_of_its_connections(workspace, cluster, gate):
    with workspace.start(CAPO_BOOT, "up", cluster.directory, "--timeout", "12m") as (process, log):

        def is_cut_off():
            assert process.poll() is None, log.read_text()
            # The kubeconfig is written once the cluster's API has answered.
            return cluster.kubeconfig.exists() and gate.kill_connections()

        wait_until("connections to kill", is_cut_off, timeout=12 * 60)
        logins = gate.logins()
        assert process.wait(13 * 60) == 0, log.read_text()
    assert gate.logins() > logins


def test_the_cluster_manages_itself(workspace, cluster, router):
    with workspace.through(lab.SCRIPT, "run-in", router):
        cluster.assert_manages_itself(machines=1)
    cluster.assert_nothing_runs_locally()


def test_the_api_has_only_an_internal_address(cloud, cluster):
    (balancer,) = cloud.openstack("loadbalancer", "list")
    assert ipaddress.ip_address(balancer["vip_address"]) in SUBNET
    assert cloud.openstack("floating", "ip", "list") == []
    assert [item["Name"] for item in cloud.openstack("router", "list")] == ["theirs"]
    refusal = cluster.kubectl("get", "--raw", "/readyz", exit_code=1).stderr
    assert balancer["vip_address"] in refusal and "network is unreachable" in refusal


def test_status_comes_from_the_cluster(workspace, cluster):
    status = workspace.run(CAPO_BOOT, "status", cluster.directory, "-o", "json").json()
    assert (status["side"], status["stall"], status["gaps"]) == ("cluster", None, [])


def test_down_leaves_only_what_was_there(workspace, cloud, cluster, before):
    assert cloud.inventory() != before
    workspace.run(CAPO_BOOT, "down", cluster.directory, "--yes", timeout=300)
    assert cloud.inventory() == before
