"""`up` killed at random until it gets through, then the cluster dead, then `down`."""

import os
import random
import signal
import subprocess

import pytest
from harness import charts, lab
from harness.cluster import Cluster, values
from harness.workspace import CAPO_BOOT, wait_until

SEED = int(os.environ.get("E2E_SEED", "1"))
LOOK_ALIKE = "k8s-clusterapi-cluster-default-teardown"
MOST_RUNS = 60


@pytest.fixture(scope="module")
def cluster(cloud):
    cluster = Cluster(cloud, "teardown")
    cluster.write("clouds.yaml", {"clouds": {"openstack": cloud.cloud("lab")}})
    workers = {"name": "md-0", "machineFlavor": lab.FLAVOR, "machineCount": 1}
    addons = {"enabled": False}
    cluster.write("cluster.yaml", values(control_planes=1, node_groups=[workers], addons=addons))
    charts.write_stand_ins(cluster)
    return cluster


def leaks(workspace, exit_code):
    lines = workspace.run(lab.SCRIPT, "leaks", exit_code=exit_code).stdout.splitlines()
    return [tuple(line.split("\t")) for line in lines]


def up_gets_through(workspace, cluster, seconds):
    """False if it had to be killed."""
    with workspace.start(CAPO_BOOT, "up", cluster.directory) as (process, log):
        try:
            assert process.wait(seconds) == 0, log.read_text()[-6000:]
            return True
        except subprocess.TimeoutExpired:
            process.send_signal(signal.SIGKILL)
            process.wait()
    wait_until("the controllers to end", lambda: not workspace.controllers(), timeout=20)
    return False


def test_up_gets_through_however_often_it_is_killed(workspace, cluster):
    dice = random.Random(SEED)
    # Later runs may last longer, so that even the slowest step is outlasted in the end.
    spans = [dice.uniform(0.5, 8 + 2 * run) for run in range(MOST_RUNS)]
    last = next(
        (run for run, span in enumerate(spans) if up_gets_through(workspace, cluster, span)), None
    )
    assert last is not None, f"killed {MOST_RUNS} times with seed {SEED}"
    assert last > 0
    cluster.assert_manages_itself(machines=2)


def test_the_kills_left_no_duplicate(workspace):
    kinds = [kind for kind, *_ in leaks(workspace, exit_code=1)]
    for kind in ("network", "subnet", "router", "floatingip", "loadbalancer"):
        assert kinds.count(kind) == 1, kind
    assert kinds.count("server") == 2


def test_down_removes_the_dead_cluster_and_not_a_look_alike(workspace, cloud, cluster):
    look_alike = cloud.openstack("network", "create", LOOK_ALIKE)["id"]
    workspace.run("openstack", "--os-cloud", "lab", "server", "stop", *cloud.servers())

    def are_stopped():
        servers = cloud.openstack("server", "list", "--no-name-lookup")
        return all(server["Status"] == "SHUTOFF" for server in servers)

    wait_until("the servers to stop", are_stopped, timeout=120)
    result = workspace.run(CAPO_BOOT, "down", cluster.directory, "--yes", timeout=300)
    assert "cannot tell whether the cluster manages other Clusters" in result.stderr
    assert leaks(workspace, exit_code=1) == [("network", look_alike, LOOK_ALIKE)]
    assert not (cluster.directory / "auth").exists()


def test_down_again_has_nothing_to_do(workspace, cluster):
    assert "nothing to delete" in workspace.run(CAPO_BOOT, "down", cluster.directory).stdout
    assert len(leaks(workspace, exit_code=1)) == 1
