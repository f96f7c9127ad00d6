"""Three control planes and a worker, from values, with a password and plain add-ons."""

from pathlib import Path

import pytest
from harness import charts, lab
from harness.cluster import Cluster, values
from harness.kubernetes import Api, secret

FILE = "/etc/from-a-secret"
CONTENT = "This came from manifests/.\n"


@pytest.fixture(scope="module")
def cluster(cloud):
    cluster = Cluster(cloud, "values")
    entry = cloud.cloud("lab")
    cluster.write("certs/ca.pem", Path(entry["cacert"]).read_text())
    cluster.write("clouds.yaml", {"clouds": {"mine": entry | {"cacert": "certs/ca.pem"}}})
    file = {"path": FILE, "contentFrom": {"secret": {"name": "worker-file", "key": "content"}}}
    workers = {
        "name": "md-0",
        "machineFlavor": lab.FLAVOR,
        "machineCount": 1,
        "kubeadmConfigSpec": {"files": [file]},
    }
    addons = {"enabled": False}
    cluster.write("cluster.yaml", values(control_planes=3, node_groups=[workers], addons=addons))
    secrets = [secret("worker-file", content=CONTENT), secret("unrelated", note="stays here")]
    cluster.write("manifests/secrets.yaml", secrets)
    charts.write_stand_ins(cluster)
    cluster.up()
    return cluster


@pytest.fixture(scope="module")
def clusterctl(cluster, workspace, go_tools):
    def run(*arguments):
        command = [go_tools / "clusterctl", *arguments, "--kubeconfig", cluster.kubeconfig]
        environment = {"CLUSTERCTL_DISABLE_VERSIONCHECK": "true"}
        return workspace.run(*command, "--namespace", "default", environment=environment).stdout

    return run


def test_the_cluster_manages_itself(cluster):
    cluster.assert_manages_itself(machines=4)


def test_nothing_runs_locally(cluster):
    cluster.assert_nothing_runs_locally()


def test_only_secrets_in_use_were_moved(cluster):
    assert cluster.secret("worker-file") == {"content": CONTENT}
    assert "unrelated" not in cluster.by_name("secrets", "--all-namespaces")


def test_clusterctl_describes_the_cluster(cluster, clusterctl):
    tree = clusterctl("describe", "cluster", cluster.name, "--grouping=false")
    machines = [f"Machine default/{name}" for name in cluster.by_name("machines")]
    for line in ("Cluster default/values", "MachineDeployment default/values-md-0", *machines):
        assert line in tree


def test_clusterctl_gets_a_working_kubeconfig(cluster, clusterctl, workspace):
    path = workspace.write("from-clusterctl", clusterctl("get", "kubeconfig", cluster.name))
    assert len(Api(workspace, path).ready_nodes()) == 4


def test_scaling_adds_a_ready_node_with_the_file(cluster, cloud):
    assert cloud.read_file(cluster.add_worker("values-md-0"), FILE) == CONTENT
