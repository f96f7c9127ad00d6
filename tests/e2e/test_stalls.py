"""A node without kubeadm, then the mended cluster, each looked at with `status` and `gather`."""

import tarfile

import pytest
from harness import charts
from harness.cluster import Cluster, values
from harness.secrecy import files_holding, part_of_key
from harness.workspace import CAPO_BOOT


def describe(cluster, commands):
    described = values(control_planes=1, node_groups=[], addons={"enabled": False})
    described["controlPlane"]["kubeadmConfigSpec"] = {"preKubeadmCommands": commands}
    cluster.write("cluster.yaml", described)


@pytest.fixture(scope="module")
def cluster(cloud):
    cluster = Cluster(cloud, "stalls")
    cluster.write("clouds.yaml", {"clouds": {"openstack": cloud.cloud("lab")}})
    charts.write_stand_ins(cluster)
    return cluster


def gather(workspace, cluster, name):
    """Returns the archive's folder, unpacked."""
    archive = workspace.path / f"{name}.tar.gz"
    workspace.run(CAPO_BOOT, "gather", cluster.directory, "--file", archive)
    with tarfile.open(archive) as opened:
        opened.extractall(workspace.path / name)
    (folder,) = (workspace.path / name).iterdir()
    return folder


def test_a_node_without_kubeadm_ends_the_run_with_its_console_line(cluster, workspace):
    describe(cluster, ["PATH=/nowhere"])
    error = cluster.up(exit_code=1).stderr
    assert "has no kubeadm" in error and "kubeadm: not found" in error
    assert "has no kubeadm" in workspace.run(CAPO_BOOT, "status", cluster.directory).stdout
    (console,) = (gather(workspace, cluster, "failed") / "consoles").iterdir()
    assert "kubeadm: not found" in console.read_text()


def test_the_next_up_replaces_it_and_tells_of_no_stall(cluster):
    describe(cluster, [])
    assert " stalled " not in cluster.up().stderr
    cluster.assert_manages_itself(machines=1)


def test_status_comes_from_the_cluster(cluster, workspace):
    workspace.run(CAPO_BOOT, "status", cluster.directory)
    status = workspace.run(CAPO_BOOT, "status", cluster.directory, "-o", "json").json()
    assert (status["side"], status["stall"], status["gaps"]) == ("cluster", None, [])
    assert len(status["expiries"]) == 4


def test_the_archive_has_real_logs_and_no_secret(cluster, cloud, workspace):
    folder = gather(workspace, cluster, "mended")
    (log,) = folder.glob("cluster/capo-system/*/manager.log")
    assert "Reconciling" in log.read_text()
    (console,) = (folder / "consoles").iterdir()
    assert "--token REDACTED" in console.read_text()
    key = part_of_key(cluster.secret("stalls-ca")["tls.key"])
    for secret in (key, cloud.cloud("lab")["auth"]["password"]):
        assert files_holding(secret, folder.rglob("*")) == []


def test_kubectl_works_with_the_merged_kubeconfig(cluster, workspace):
    workspace.run("kubectl", "config", "set-cluster", "stalls", "--server=https://other.invalid")
    workspace.run(CAPO_BOOT, "kubeconfig", cluster.directory, "--merge")
    assert " Ready " in workspace.run("kubectl", "get", "nodes").stdout
    assert "other.invalid" in workspace.run("kubectl", "config", "view").stdout
