"""CAPO's stock clusterctl template, unedited, with its variables in the environment."""

import subprocess
from pathlib import Path

import pytest
from harness import ROOT, charts, lab
from harness.cluster import Cluster

MODULE = "sigs.k8s.io/cluster-api-provider-openstack"


def stock_template():
    command = ["go", "list", "-C", ROOT / "embedded/capo", "-m", "-f", "{{.Dir}}", MODULE]
    module = Path(subprocess.check_output(command, text=True).strip())
    return (module / "templates/cluster-template.yaml").read_text()


@pytest.fixture(scope="module")
def cluster(cloud):
    cluster = Cluster(cloud, "template")
    cluster.write("cluster.yaml", stock_template())
    charts.write_stand_ins(cluster)
    variables = {
        "OS_CLOUD": "lab",
        "KUBERNETES_VERSION": lab.KUBERNETES_VERSION,
        "CONTROL_PLANE_MACHINE_COUNT": "1",
        "WORKER_MACHINE_COUNT": "1",
        "OPENSTACK_CONTROL_PLANE_MACHINE_FLAVOR": lab.FLAVOR,
        "OPENSTACK_NODE_MACHINE_FLAVOR": lab.FLAVOR,
        "OPENSTACK_IMAGE_NAME": lab.IMAGE,
        "OPENSTACK_SSH_KEY_NAME": lab.KEY_PAIR,
        "OPENSTACK_FAILURE_DOMAIN": lab.ZONE,
        "OPENSTACK_DNS_NAMESERVERS": lab.ADDRESS,
        "OPENSTACK_EXTERNAL_NETWORK_ID": cloud.openstack("network", "show", "public")["id"],
    }
    cluster.up(environment=variables)
    return cluster


def test_the_cluster_manages_itself(cluster):
    cluster.assert_manages_itself(machines=2)


def test_nothing_runs_locally(cluster):
    cluster.assert_nothing_runs_locally()


def test_the_template_was_not_changed(cluster):
    assert (cluster.directory / "cluster.yaml").read_text() == stock_template()


def test_scaling_adds_a_ready_node(cluster):
    assert cluster.add_worker("template-md-0").startswith("template-md-0-")
