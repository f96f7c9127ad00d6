"""A cluster on a network that exists already, with a root volume and an image that `up` uploads."""

import hashlib
import random
import sys
from pathlib import Path

import pytest
from harness import ROOT, charts, lab
from harness.cluster import Cluster, values
from harness.workspace import CAPO_BOOT, wait_until

IMAGE = "uploaded"
PORT = 8880
# The lab boots the same tree from any image.
DISK = random.Random(1).randbytes(24 << 20)


@pytest.fixture(scope="module")
def network(cloud):
    cloud.create_routed_network("theirs", "10.77.0.0/24")


@pytest.fixture(scope="module")
def before(cloud, network):
    return cloud.inventory()


@pytest.fixture(scope="module")
def cluster(cloud, before):
    cluster = Cluster(cloud, "existing")
    # `short` has an application credential without its project.
    entry = cloud.cloud("lab-appcred")
    entry["auth"]["project_id"] = cloud.cloud("lab")["auth"]["project_id"]
    cluster.write("ca.pem", Path(entry["cacert"]).read_text())
    cluster.write("clouds.yaml", {"clouds": {"openstack": entry | {"cacert": "./ca.pem"}}})

    wanted = values(control_planes=1, node_groups=[], addons={"enabled": False})
    wanted["machineImage"] = IMAGE
    wanted["controlPlane"]["machineRootVolume"] = {"diskSize": 7}
    wanted["clusterNetworking"] = {"internalNetwork": {"networkFilter": {"name": "theirs"}}}
    cluster.write("cluster.yaml", wanted)
    image = {"url": f"http://{lab.ADDRESS}:{PORT}/a", "sha256": hashlib.sha256(DISK).hexdigest()}
    cluster.write("capo-boot.yaml", {"machineImage": image})
    charts.write_stand_ins(cluster)
    return cluster


@pytest.fixture(scope="module")
def download(workspace, cloud):
    disk = workspace.path / "disk.img"
    disk.write_bytes(DISK)
    server = ROOT / "tests/e2e/harness/stalling_server.py"
    with workspace.start(sys.executable, "-I", "-u", server, lab.ADDRESS, PORT, disk) as (_, log):
        wait_until("the image's server", log.with_suffix(".out").read_text, timeout=30)
        yield


def images(cloud):
    return {item["Name"]: item["Status"] for item in cloud.openstack("image", "list", "--private")}


def test_a_kill_in_mid_upload_publishes_nothing(workspace, cloud, cluster, download):
    with workspace.start(CAPO_BOOT, "up", cluster.directory) as (process, log):

        def is_midway():
            assert process.poll() is None, log.read_text()
            return images(cloud)

        wait_until("the upload to begin", is_midway, timeout=300)
        process.kill()
    assert list(images(cloud)) == [f"{IMAGE}.unfinished"]


def test_the_next_run_uploads_it_and_the_cluster_manages_itself(cloud, cluster, download):
    assert f"uploaded the image {IMAGE}" in cluster.up().stderr
    assert images(cloud) == {IMAGE: "active"}
    cluster.assert_manages_itself(machines=1)


def test_the_server_is_on_their_network_and_no_other_was_made(cloud, cluster):
    (server,) = cloud.openstack("server", "list", "--no-name-lookup")
    assert list(server["Networks"]) == ["theirs"]
    assert {item["Name"] for item in cloud.openstack("network", "list")} == {"public", "theirs"}
    assert [item["Name"] for item in cloud.openstack("router", "list")] == ["theirs"]


def test_the_server_boots_from_a_volume_of_the_uploaded_image(cloud, cluster):
    image = cloud.openstack("image", "show", IMAGE)
    assert image["properties"]["os_hash_value"] == hashlib.sha512(DISK).hexdigest()
    (listed,) = cloud.openstack("volume", "list")
    volume = cloud.openstack("volume", "show", listed["ID"])
    assert (volume["size"], volume["volume_image_metadata"]["image_id"]) == (7, image["id"])
    assert [item["server_id"] for item in volume["attachments"]] == list(cloud.servers())
    assert not cloud.openstack("server", "list", "--image", image["id"])


def test_down_leaves_their_network_and_the_image(workspace, cloud, cluster, before):
    result = workspace.run(CAPO_BOOT, "down", cluster.directory, "--yes", timeout=300)
    assert IMAGE in result.stdout
    image = cloud.openstack("image", "show", IMAGE)["id"]
    assert cloud.inventory() == sorted([*before, f"image\t{image}\t{IMAGE}"])
