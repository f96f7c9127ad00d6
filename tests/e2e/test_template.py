"""CAPO's stock clusterctl template, unedited, with its variables in the environment."""

import pytest
from harness import charts
from harness.cluster import Cluster
from harness.template import stock_template, template_variables


@pytest.fixture(scope="module")
def cluster(cloud):
    cluster = Cluster(cloud, "template")
    cluster.write("cluster.yaml", stock_template())
    charts.write_stand_ins(cluster)
    cluster.up(environment=template_variables(cloud, control_planes=1))
    return cluster


def test_the_cluster_manages_itself(cluster):
    cluster.assert_manages_itself(machines=2)


def test_nothing_runs_locally(cluster):
    cluster.assert_nothing_runs_locally()


def test_the_template_was_not_changed(cluster):
    assert (cluster.directory / "cluster.yaml").read_text() == stock_template()


def test_scaling_adds_a_ready_node(cluster):
    assert cluster.add_worker("template-md-0").startswith("template-md-0-")
