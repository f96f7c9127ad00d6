"""A site with no internet and no registry: the cluster itself keeps the bundle's images."""

from datetime import UTC, datetime

import pytest
from harness import lab, lookups
from harness.airgap import FIRST, SECOND, AirGappedCluster
from harness.workspace import wait_until


@pytest.fixture(scope="module")
def planned(bare_cloud):
    return AirGappedCluster(bare_cloud, "sealed")


@pytest.fixture(scope="module")
def bundle(planned):
    return planned.create_bundle(FIRST, workers=0)


@pytest.fixture(scope="module")
def cluster(planned, bundle):
    planned.up("--bundle", bundle.path)
    return planned


def test_the_bundle_is_whole_and_covers_the_directory(planned, bundle):
    planned.verify(bundle)
    bundle.assert_locks_the_digests_of_the_source()


def test_the_cluster_manages_itself_and_runs_the_add_on(cluster):
    cluster.assert_manages_itself(machines=1)
    assert cluster.running_greeter_version() == FIRST


def test_a_worker_added_with_kubectl_gets_its_images(cluster):
    cluster.add_worker_that_runs_pods()


def test_a_second_bundle_upgrades_the_add_on(cluster, bundle):
    cluster.upgrade_greeter(bundle)


def test_an_add_on_is_not_changed_without_a_bundle(cluster):
    cluster.describe(FIRST, workers=1)
    assert "pass --bundle" in cluster.up(exit_code=2).stderr


def test_the_cluster_replaces_its_only_control_plane(cluster):
    cluster.assert_nothing_runs_locally()
    servers = cluster.cloud.servers()
    ((original, name),) = (item for item in servers.items() if "-control-plane-" in item[1])
    patch = f'{{"spec": {{"rollout": {{"after": "{datetime.now(UTC):%FT%TZ}"}}}}}}'
    cluster.kubectl("patch", "kcp", "sealed-control-plane", "--type=merge", "--patch", patch)

    # The API drops connections as etcd's members change, so it is left alone until the end.
    wait_until("the first server to go", lambda: not lab.has_device(original), timeout=600)
    cluster.kubectl("wait", f"machine/{name}", f"node/{name}", "--for=delete", "--timeout=100s")
    cluster.kubectl("wait", "cluster/sealed", "--for=condition=Available", "--timeout=100s")
    cluster.assert_manages_itself(machines=2)


def test_the_successor_passes_the_upgraded_images_on(cluster, workspace):
    worker = cluster.add_worker_that_runs_pods()
    listing = [lab.SCRIPT, "exec", worker, "ctr", "--namespace", "k8s.io", "images", "list", "-q"]
    wait_until(
        "the second bundle's image",
        lambda: f"apps.test/demo/greeter:{SECOND}" in workspace.run(*listing).stdout.split(),
        timeout=120,
    )


def test_no_outside_name_was_looked_up(cluster):
    lookups.assert_only(cluster.cloud)
