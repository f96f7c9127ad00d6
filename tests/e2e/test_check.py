"""Mistakes, against the real OpenStack APIs: each exits 2, is named, and creates nothing."""

import copy
import datetime
import json

import pytest
import yaml
from harness import lab
from harness.cluster import values
from harness.workspace import CAPO_BOOT

WORKERS = {"name": "md-0", "machineFlavor": lab.FLAVOR, "machineCount": 1}
HEALTHY = values(control_planes=1, node_groups=[WORKERS], addons={"enabled": False})
NO_SUCH_ID = "11111111-2222-4333-8444-555555555555"
BOUND_ADDRESS = "203.0.113.77"


@pytest.fixture(scope="module")
def cloud(workspace):
    """No cluster is made, so the providers' images are not needed."""
    cloud = lab.Lab(workspace, go_tools=None)
    cloud.start_empty()
    yield cloud
    lab.control("down")


def administer(cloud, *commands, user="lab-admin"):
    for command in commands:
        cloud.workspace.run("openstack", "--os-cloud", user, *command.split())


@pytest.fixture(scope="module")
def inventory(cloud):
    """Sets the traps, and returns what the cloud then holds."""
    cloud.workspace.write("disk.raw", "a disk")
    image = "image create --public --file disk.raw"
    administer(
        cloud,
        f"{image} twin",
        f"{image} twin",
        f"{image} --property kube_version=v1.31.2 old",
        f"{image} --min-ram 6000 heavy",
        f"{image} retired",
        "image set --deactivate retired",
        f"floating ip create --project lab --floating-ip-address {BOUND_ADDRESS} public",
    )
    administer(
        cloud,
        "network create lonely",
        "subnet create --network lonely --subnet-range 172.17.0.0/30 --no-dhcp lonely",
        "network create routed",
        "subnet create --network routed --subnet-range 10.9.0.0/24 routed",
        "router create --external-gateway public routed",
        "router add subnet routed routed",
        "port create --network routed neighbour",
        f"floating ip set --port neighbour {BOUND_ADDRESS}",
        user="lab",
    )
    return cloud.inventory()


def directory(cloud, changes=None, entry=None):
    cloud.workspace.write("demo/cluster.yaml", HEALTHY | (changes or {}))
    entry = entry or cloud.cloud("lab")
    cloud.workspace.write("demo/clouds.yaml", {"clouds": {"openstack": entry}})
    return "demo"


def findings(workspace, directory, exit_code):
    result = workspace.run(CAPO_BOOT, "check", directory, "-o", "json", exit_code=exit_code)
    return result.json()["findings"]


def workers(**changes):
    return {"nodeGroups": [WORKERS | changes]}


def on_subnet(name):
    return {"clusterNetworking": {"internalNetwork": {"subnetFilter": {"name": name}}}}


def files(*paths, size=1):
    return {"files": [{"path": path, "content": "x" * size} for path in paths]}


def root_volume(**settings):
    return workers(machineRootVolume={"diskSize": 10} | settings)


MISTAKES = [
    ("image", {"machineImage": "ndoe"}, "no image named"),
    ("image", {"machineImage": "twin"}, "more than one"),
    ("image", {"machineImage": "retired"}, "deactivated"),
    ("image", {"machineImage": "old"}, "Kubernetes 1.31.2"),
    ("image", workers(machineImageId=NO_SUCH_ID), "no image with the ID"),
    ("flavor", workers(machineFlavor="m1.huge"), "m1.large"),
    ("flavor", {"controlPlane": {"machineFlavor": "m1.small"}}, "kubeadm needs 2 vCPUs"),
    ("flavor", {"machineImage": "heavy"}, "the image needs 6000 MiB"),
    ("key-pair", {"machineSSHKeyName": "lba"}, lab.KEY_PAIR),
    ("zone", workers(failureDomain="mars"), lab.ZONE),
    ("zone", root_volume(availabilityZone="venus"), "Cinder"),
    ("volume-type", root_volume(volumeType="gold"), "__DEFAULT__"),
    ("server-group", workers(serverGroupId=NO_SUCH_ID), "no server group"),
    ("user-data", workers(kubeadmConfigSpec=files(*"abcde", size=10_000)), "Nova's limit"),
    ("webhook", workers(kubeadmConfigSpec=files("/a", "/a")), "unique"),
    ("external-network", {"clusterNetworking": {"externalNetworkId": "public"}}, "write its ID"),
    ("subnet", on_subnet("lonely"), "no router"),
    ("subnet", on_subnet("lonely"), "lacks free addresses"),
    ("cidr", on_subnet("lonely"), "172.17.0.0/30"),
    ("cidr", {"kubeNetwork": {"pods": {"cidrBlocks": ["203.0.0.0/16"]}}}, "Keystone"),
    ("floating-ip", {"apiServer": {"floatingIP": BOUND_ADDRESS}}, "in use"),
    ("floating-ip", {"apiServer": {"floatingIP": "203.0.113.99"}}, "not allocated"),
    ("load-balancer", {"apiServer": {"loadBalancerProvider": "ovn"}}, "amphora"),
    (
        "allowed-cidrs",
        {"apiServer": {"loadBalancerProvider": "ovn", "allowedCIDRs": ["192.0.2.0/24"]}},
        "open to all",
    ),
]


def test_healthy_directories_pass(workspace, cloud, inventory):
    assert findings(workspace, directory(cloud, root_volume()), 0) == []
    existing = directory(cloud, on_subnet("routed"), cloud.cloud("lab-appcred"))
    assert findings(workspace, existing, 0) == []


@pytest.mark.parametrize(("check", "changes", "words"), MISTAKES, ids=[m[2] for m in MISTAKES])
def test_a_mistake_is_named(workspace, cloud, inventory, check, changes, words):
    found = findings(workspace, directory(cloud, changes), 2)
    finding, *_ = [it for it in found if it["check"] == check and words in json.dumps(it)]
    assert finding["severity"] == "error" and finding["place"]["file"] == "cluster.yaml"


def test_a_failed_login_is_named(workspace, cloud):
    wrong = copy.deepcopy(cloud.cloud("lab"))
    wrong["auth"]["password"] = "wrong"
    untrusting = {key: value for key, value in cloud.cloud("lab").items() if key != "cacert"}
    for entry, words in [(wrong, "rejected the credentials"), (untrusting, "cacert")]:
        (finding,) = findings(workspace, directory(cloud, entry=entry), 2)
        assert finding["check"] == "login" and words in finding["problem"]


def test_a_reading_credential_that_expires_soon_is_named(workspace, cloud):
    expiry = datetime.datetime.now(datetime.UTC) + datetime.timedelta(days=2)
    options = ["--role", "reader", "--expiration", f"{expiry:%Y-%m-%dT%H:%M:%S}"]
    made = cloud.openstack("application", "credential", "create", *options, "reading")
    made = {key.lower(): value for key, value in made.items()}
    entry = cloud.cloud("lab-appcred")
    entry["auth"]["application_credential_id"] = made["id"]
    entry["auth"]["application_credential_secret"] = made["secret"]
    found = {it["check"]: it for it in findings(workspace, directory(cloud, entry=entry), 2)}
    administer(cloud, "application credential delete reading", user="lab")
    assert found["role"]["severity"] == "error"
    assert f"expires on {expiry:%Y-%m-%d}" in found["credentials"]["problem"]


def test_init_writes_what_passes(workspace, cloud, inventory):
    workspace.write("fresh/clouds.yaml", {"clouds": {"openstack": cloud.cloud("lab")}})
    version = ["--kubernetes-version", lab.KUBERNETES_VERSION]
    workspace.run(CAPO_BOOT, "init", "fresh", "--image", lab.IMAGE, *version)
    written = yaml.safe_load((workspace.path / "fresh/cluster.yaml").read_text())
    assert written["controlPlane"] == {"machineCount": 3, "machineFlavor": lab.FLAVOR}
    assert written["machineSSHKeyName"] == lab.KEY_PAIR
    assert findings(workspace, "fresh", 0) == []


def test_up_tells_each_services_quota_with_numbers(workspace, cloud, inventory):
    project = cloud.cloud("lab")["auth"]["project_id"]
    administer(
        cloud,
        f"quota set --force --instances 1 --floating-ips 1 --gigabytes 9 {project}",
        f"loadbalancer quota set --loadbalancer 0 {project}",
    )
    stderr = workspace.up(directory(cloud, root_volume()), exit_code=2).stderr
    for shortfall in [
        "Nova's quota of instances is too small: needed 2, used 0, limit 1",
        "Neutron's quota of floatingip is too small: needed 1, used 1, limit 1",
        "Cinder's quota of gigabytes is too small: needed 10, used 0, limit 9",
        "Octavia's quota of load_balancer is too small: needed 1, used 0, limit 0",
    ]:
        assert shortfall in stderr


def test_nothing_was_created(cloud, inventory):
    assert cloud.inventory() == inventory
