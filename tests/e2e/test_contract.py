"""The simulator's contract suite on the lab's OpenStack, and the real client on the simulator."""

import json
import subprocess

import pytest
from harness import ROOT
from harness.lab import LAB_DIR, SCRIPT, Lab, control
from harness.workspace import wait_until

MACHINE = {
    "kind": "OpenStackMachine",
    "spec": {"flavor": "m1.small", "image": {"filter": {"name": "node"}}},
}


def build(*target):
    """Builds one target of the simulator's crate, and returns its program."""
    command = ["cargo", "build", "--locked", "--package", "capo-boot-rehearsal", *target]
    command.append("--message-format=json-render-diagnostics")
    output = subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE).stdout
    programs = [json.loads(line).get("executable") for line in output.splitlines()]
    (program,) = filter(None, programs)
    return program


@pytest.fixture(scope="module")
def lab(workspace, must_keep):
    lab = Lab(workspace, go_tools=None)
    lab.start_empty()
    yield lab
    if not must_keep():
        control("down")


@pytest.fixture(scope="module")
def openstack(lab, workspace):
    """Runs the lab's client against a simulator."""
    program, clouds = build("--example", "cloud"), workspace.path / "clouds.yaml"
    client = ["env", f"OS_CLIENT_CONFIG_FILE={clouds}", "openstack", "--os-cloud", "openstack"]
    with workspace.start(program, workspace.path, workspace.write("objects.yaml", MACHINE)):
        wait_until("the simulator", clouds.exists, 30)
        yield lambda words: workspace.run(*client, *words.split(), "-f", "json").json()


def test_real_openstack_keeps_the_contract(lab, workspace):
    cloud = {"CONTRACT_CLOUDS_YAML": str(LAB_DIR / "clouds.yaml"), "CONTRACT_CLOUD": "lab"}
    suite = build("--test", "contract")
    workspace.run(suite, "--test-threads=2", "--skip=simulator::", environment=cloud, timeout=900)
    options = ["--all-projects", "--deleted", "--no-name-lookup", "--name", "^contract-"]
    assert lab.openstack("server", "list", *options, cloud="lab-admin"), "the lab was not used"
    workspace.run(SCRIPT, "leaks")


def test_the_real_client_makes_and_lists_resources_in_the_simulator(openstack):
    network = openstack("network create inside")["id"]
    subnet = openstack(f"subnet create --network {network} --subnet-range 10.1.0.0/24 inside")["id"]
    openstack(f"server create --flavor m1.small --image node --network {network} one")
    openstack(f"loadbalancer create --vip-subnet-id {subnet} --name front")

    assert {network["Name"] for network in openstack("network list")} == {"public", "inside"}
    (server,) = openstack("server list")
    shown = [server[column] for column in ("Name", "Status", "Image", "Flavor", "Networks")]
    assert shown == ["one", "ACTIVE", "node", "m1.small", {"inside": ["10.1.0.254"]}]
    (balancer,) = openstack("loadbalancer list")
    assert (balancer["name"], balancer["provisioning_status"]) == ("front", "ACTIVE")
