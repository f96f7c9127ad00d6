"""A site where neither the laptop nor a node reaches anything but through a proxy."""

from pathlib import Path
from urllib.parse import urlsplit

import pytest
from harness import charts, lab
from harness.cluster import Cluster, values
from harness.proxy import AS_LAPTOP, as_only_way
from harness.secrecy import files_holding
from harness.workspace import wait_until

CURL_COULD_NOT_CONNECT = 7


@pytest.fixture(scope="module")
def proxy(cloud, workspace):
    with as_only_way(workspace) as proxy:
        yield proxy


@pytest.fixture(scope="module")
def keystone(cloud):
    return urlsplit(cloud.cloud("lab")["auth"]["auth_url"])


@pytest.fixture(scope="module")
def cluster(cloud, workspace, proxy):
    cluster = Cluster(cloud, "proxy")
    entry = cloud.cloud("lab")
    cluster.write("clouds.yaml", {"clouds": {"openstack": entry}})
    cluster.write("site-ca.pem", Path(entry["cacert"]).read_text())
    site = {"proxy": {"http": proxy.url, "https": proxy.url}, "trustedCAs": ["site-ca.pem"]}
    cluster.write("capo-boot.yaml", site)
    with charts.in_repository(workspace, "cni") as cni:
        controller = charts.in_directory(cluster.directory, "cloud-controller")
        addons = charts.stand_in_addons(cni, controller)
        cluster.write("cluster.yaml", values(control_planes=1, node_groups=[], addons=addons))
        with workspace.through(*AS_LAPTOP):
            cluster.up()
    return cluster


@pytest.fixture(scope="module")
def api(cluster):
    endpoint = cluster.get("cluster", cluster.name)["spec"]["controlPlaneEndpoint"]
    return f"{endpoint['host']}:{endpoint['port']}"


@pytest.fixture(scope="module")
def on_node(cloud, cluster):
    (server,) = cloud.servers()
    return [lab.SCRIPT, "exec", server]


def test_the_cluster_manages_itself(cluster):
    cluster.assert_manages_itself(machines=1)


def test_there_was_no_way_around_the_proxy(workspace, keystone, api, on_node):
    attempts = [(AS_LAPTOP, keystone.netloc), (AS_LAPTOP, api), (on_node, keystone.netloc)]
    for place, target in [*attempts, (on_node, lab.REGISTRY)]:
        workspace.run(*place, "curl", f"http://{target}", exit_code=CURL_COULD_NOT_CONNECT)


def test_the_laptop_reached_the_cloud_the_charts_and_the_cluster(proxy, keystone, api):
    repository = urlsplit(charts.REPOSITORY_URL).netloc
    assert {url.netloc for url in proxy.from_laptop()} >= {keystone.netloc, repository, api}


def test_the_node_pulled_its_images(cloud, cluster, proxy):
    paths = {url.path for url in proxy.from_nodes() if url.netloc == lab.REGISTRY}
    for provider in cloud.providers():
        repository, tag = provider["image"].partition("/")[2].split(":")
        assert f"/v2/{repository}/manifests/{tag}" in paths


def test_the_pivoted_capo_reached_the_cloud(cluster, proxy, keystone):
    """Nothing else in this cluster calls Keystone."""
    wait_until(
        "a login from the cluster",
        lambda: keystone.netloc in {url.netloc for url in proxy.from_nodes()},
        timeout=60,
    )


def test_loopback_and_the_clusters_own_traffic_went_around_it(proxy, api):
    assert {url.hostname for url in proxy.from_laptop()} == {lab.ADDRESS, api.partition(":")[0]}
    assert {url.hostname for url in proxy.from_nodes()} == {lab.ADDRESS}


def test_the_node_trusts_the_sites_ca(workspace, proxy, keystone, on_node):
    workspace.run(*on_node, "curl", "--fail", "--proxy", proxy.url, keystone.geturl())


def test_the_password_is_not_printed_or_logged(cluster, proxy):
    assert files_holding(proxy.password, cluster.printed_and_logged()) == []
