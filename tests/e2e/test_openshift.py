"""OpenShift's infrastructure on the real APIs. The installer and the cluster are stand-ins."""

import base64
import json
import re
from collections import Counter

import pytest
from harness import host_tools, lab
from harness.openshift import PULL_SECRET_LOGIN, Installation
from harness.secrecy import files_holding
from harness.workspace import wait_until

ALWAYS = [
    "image ID-rhcos",
    *(
        f"{kind} ID-{role}"
        for kind in ("security_group", "server_group")
        for role in ("master", "worker")
    ),
]
OF_BOOTSTRAP = [
    "server ID-bootstrap",
    "port ID-bootstrap-0",
    "security_group ID-bootstrap",
    "image ID-ignition",
]
FLOATING_IP = ["floatingip"]
OWN_NETWORK = ["network CAPO", "subnet CAPO", "router CAPO", "port network:router_interface"]
ADDRESSES = ["port ID-api-port", "port ID-ingress-port"]
BALANCER = [
    "loadbalancer CAPO-kubeapi",
    "port octavia-lb",
    *(
        f"{kind} {name}"
        for kind in ("listener", "pool", "healthmonitor")
        for name in ("CAPO-kubeapi-6443", "ID-machine-config")
    ),
]
THEIR_CIDR = "10.9.0.0/24"
THEIR_SUBNET = {"controlPlanePort": {"fixedIPs": [{"subnet": {"name": "theirs"}}]}}
USER_MANAGED = {"loadBalancer": {"type": "UserManaged"}}


@pytest.fixture(scope="module")
def cloud(bare_cloud):
    return bare_cloud


def plain(resources):
    """Without what is random."""
    return Counter(re.sub(r"(?<=^floatingip) .*|(?<=octavia-lb)-.*", "", it) for it in resources)


def assert_added(installation, before, *lists):
    machines = [f"ID-master-{index}" for index in range(installation.masters)]
    expected = [*ALWAYS, *(f"server {it}" for it in machines), *(f"port {it}-0" for it in machines)]
    expected += [resource for listed in lists for resource in listed]
    expected += [f"{kind} {name}" for kind, name in before]
    assert plain(installation.resources()) == plain(expected)


def new_floating_ip(cloud):
    return cloud.openstack("floating", "ip", "create", "public")["floating_ip_address"]


def assert_only_these_are_left(cloud, *floating_ips):
    assert sorted(cloud.leaks()) == sorted(("floatingip", it) for it in floating_ips)
    cloud.workspace.run("openstack", "--os-cloud", "lab", "floating", "ip", "delete", *floating_ips)
    assert cloud.leaks() == []


def run_ignition(workspace, shim, **expectations):
    """Returns the config that Debian's Ignition has put together, and its log."""
    root = workspace.path / f"ignition-{workspace.commands}"
    root.mkdir()
    command = [host_tools.require("ignition"), "-platform", "file", "-stage", "fetch"]
    command += ["-log-to-stdout", "-root", root, "-config-cache", root / "merged"]
    command += ["-state-file", root / "state", "-neednet", root / "neednet"]
    given = workspace.write(root / "shim", json.dumps(shim))
    result = workspace.run(
        *command, environment={"IGNITION_CONFIG_FILE": str(given)}, **expectations
    )
    return root / "merged", result.stdout


def ask_keystone(cloud, path, subject=""):
    entry, admin = cloud.cloud("lab"), cloud.openstack("token", "issue", cloud="lab-admin")["id"]
    headers = cloud.workspace.write("headers", f"X-Auth-Token: {admin}\nX-Subject-Token: {subject}")
    command = ["curl", "-sf", "--cacert", entry["cacert"], "-H", f"@{headers}"]
    return cloud.workspace.run(*command, f"{entry['auth']['auth_url']}/{path}").json()


def revoked_audit_ids(cloud):
    """Caches may honour a revoked token for some minutes, so trying it would prove nothing."""
    return {event.get("audit_id") for event in ask_keystone(cloud, "OS-REVOKE/events")["events"]}


def make_worker(cloud, installation):
    """As Machine API would: by tag and by names."""
    key, tag = installation.id, f"openshiftClusterID={installation.id}"
    (subnet,) = cloud.openstack("subnet", "list", "--tags", tag)
    groups = {it["Name"]: it["ID"] for it in cloud.openstack("server", "group", "list")}
    port = ["port", "create", f"{key}-worker-0-x7k2p-0", "--network", subnet["Network"]]
    port = cloud.openstack(*port, "--security-group", f"{key}-worker", "--tag", tag)
    server = ["server", "create", f"{key}-worker-0-x7k2p", "--port", port["id"], "--wait"]
    server += ["--flavor", lab.FLAVOR, "--image", f"{key}-rhcos", "--property", tag]
    cloud.openstack(*server, "--hint", f"group={groups[f'{key}-worker']}")


def test_virtual_addresses_and_real_ignition(cloud, workspace):
    api, ingress = new_floating_ip(cloud), new_floating_ip(cloud)
    before = cloud.leaks()
    platform = {"externalNetwork": "public", "apiFloatingIP": api, "ingressFloatingIP": ingress}
    installation = Installation(cloud, "vip", platform, masters=3)
    with installation.bootstrapping():
        assert_added(installation, before, OWN_NETWORK, ADDRESSES, OF_BOOTSTRAP, FLOATING_IP)
        shim = installation.shim()
        token = shim["ignition"]["config"]["merge"][0]["httpHeaders"][0]["value"]
        (audit_id,) = ask_keystone(cloud, "auth/tokens", token)["token"]["audit_ids"]
        assert audit_id not in revoked_audit_ids(cloud)
        merged, _ = run_ignition(workspace, shim)
        forged = json.loads(json.dumps(shim).replace(token, "forged"))
        assert "GET result: Unauthorized" in run_ignition(workspace, forged, exit_code=1)[1]
        paths = {file["path"] for file in json.loads(merged.read_text())["storage"]["files"]}
        assert {"/etc/hostname", "/usr/local/bin/bootkube.sh"} <= paths
        assert (installation.folder / "bootstrap.ign").stat().st_size > 300_000

        installation.take_address("master-0", "10.0.0.5/32")
        installation.serve_api(*installation.inside("master-0"))
        installation.complete_bootstrap()
        assert_added(installation, before, OWN_NETWORK, ADDRESSES)
        make_worker(cloud, installation)

    assert f"answers at https://{api}:6443" in installation.log.read_text()
    assert audit_id in revoked_audit_ids(cloud)
    for secret in (token, PULL_SECRET_LOGIN, base64.b64decode(PULL_SECRET_LOGIN).decode()):
        assert files_holding(secret, installation.printed_and_logged()) == []

    for name in ("clouds.yaml", "auth/metadata.json"):
        text = (installation.directory / name).read_text()
        workspace.write(f"bare/{name.removeprefix('auth/')}", text)
    installation.down(workspace.path / "bare")
    assert_only_these_are_left(cloud, api, ingress)


def test_octavia(cloud, workspace):
    api = new_floating_ip(cloud)
    before = cloud.leaks()
    platform = {"externalNetwork": "public", "apiFloatingIP": api, **USER_MANAGED}
    platform |= {"apiVIPs": ["10.0.0.5"], "ingressVIPs": ["10.0.0.7"]}
    installation = Installation(cloud, "octavia", platform)
    installation.write("capo-boot.yaml", {"openshift": {"loadBalancer": "octavia"}})

    def members():
        pools = cloud.openstack("loadbalancer", "pool", "list")
        listed = [cloud.openstack("loadbalancer", "member", "list", it["id"]) for it in pools]
        found = [(it["protocol_port"], it["name"]) for each in listed for it in each]
        return sorted((port, name.rpartition(f"{installation.id}-")[2]) for port, name in found)

    def asks_for_a_config(address, *launcher):
        command = [*launcher, "sh", "-c", f"curl -sk -m 5 https://{address}:22623/config; true"]
        return bool(workspace.run(*command).stdout)

    with installation.bootstrapping():
        machines = ("bootstrap", "master-0")
        for machine in machines:
            installation.serve_api(*installation.inside(machine))
        expected = [(port, machine) for port in (6443, 22623) for machine in machines]
        wait_until("the members", lambda: members() == expected, timeout=120)
        assert_added(installation, before, OWN_NETWORK, BALANCER, OF_BOOTSTRAP, FLOATING_IP)
        inside = installation.inside("master-0")
        wait_until("a config", lambda: asks_for_a_config("10.0.0.5", *inside), timeout=60)
        installation.until_said(f"answers at https://{api}:6443")
        assert not asks_for_a_config(api)

        installation.complete_bootstrap()
        assert members() == [(6443, "master-0"), (22623, "master-0")]
        assert_added(installation, before, OWN_NETWORK, BALANCER)
    installation.down()
    assert_only_these_are_left(cloud, api)


@pytest.fixture(scope="module")
def their_router(cloud):
    return cloud.create_routed_network("theirs", THEIR_CIDR, pool="start=10.9.0.10,end=10.9.0.99")


def test_the_users_own_load_balancer(cloud, their_router):
    before = cloud.leaks()
    addresses = {"apiVIPs": ["10.9.0.5"], "ingressVIPs": ["10.9.0.5"]}
    platform = {"externalNetwork": "public", **USER_MANAGED, **THEIR_SUBNET, **addresses}
    installation = Installation(cloud, "own", platform, cidr=THEIR_CIDR)
    lab.control("name", installation.api_name)
    with installation.bootstrapping():
        assert_added(installation, before, OF_BOOTSTRAP, FLOATING_IP)
        installation.serve_api()
        installation.complete_bootstrap()
        assert_added(installation, before)
    installation.down()
    assert cloud.leaks() == before


def test_a_provider_network_without_floating_ips(cloud, their_router):
    before = cloud.leaks()
    installation = Installation(cloud, "provider", THEIR_SUBNET, cidr=THEIR_CIDR)
    with installation.bootstrapping("nsenter", f"--net={lab.LAB_DIR}/run/netns/{their_router}"):
        assert_added(installation, before, ADDRESSES, OF_BOOTSTRAP)
        installation.take_address("master-0", "10.9.0.5/32")
        installation.serve_api(*installation.inside("master-0"))
        installation.complete_bootstrap()
        assert_added(installation, before, ADDRESSES)
    installation.down()
    assert cloud.leaks() == before
    assert cloud.openstack("subnet", "show", "theirs")["tags"] == []
