"""The lab's cloud, as a scenario sees it."""

import os
import subprocess
from pathlib import Path

import yaml

from . import ROOT
from .workspace import CAPO_BOOT, wait_until

SCRIPT = ROOT / "scripts/lab"
SOURCE = ROOT / "tests/lab"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
LAB_DIR = Path(os.environ.get("LAB_DIR") or CACHE / "capo-boot-lab")

ADDRESS = "203.0.113.1"
REGISTRY = f"{ADDRESS}:5001"
KUBERNETES_VERSION = "v1.34.3"
IMAGE = "node"
FLAVOR = "m1.medium"
KEY_PAIR = "lab"
ZONE = "nova"


def control(*arguments):
    subprocess.run([SCRIPT, *arguments], check=True, timeout=1200)


def has_device(key):
    """Whether the server or router with this ID is there, at no cost to the cloud's API."""
    return (LAB_DIR / "run/netns" / key).exists()


class Lab:
    def __init__(self, workspace, go_tools):
        self.workspace = workspace
        self.go_tools = go_tools

    def start_empty(self):
        """From here on, the workspace's commands run on the lab's network, with no way out."""
        control("can-host")
        if (LAB_DIR / "lab.lock").exists():
            control("down")
        control("up")
        self.workspace.launcher = [SCRIPT, "run"]
        self.workspace.environment["LAB_DIR"] = str(LAB_DIR)

    def providers(self):
        return self.workspace.run(CAPO_BOOT, "version", "-o", "json").json()["providers"]

    def publish_providers(self):
        """Upstream's stock managers, under the image names that capo-boot will ask for."""
        for provider in self.providers():
            control("image", provider["image"], self.go_tools / provider["name"])

    def cloud(self, name):
        """An entry of the lab's clouds.yaml."""
        return yaml.safe_load((LAB_DIR / "clouds.yaml").read_text())["clouds"][name]

    def openstack(self, *arguments, cloud="lab"):
        return self.workspace.run("openstack", "--os-cloud", cloud, *arguments, "-f", "json").json()

    def create_routed_network(self, name, cidr, pool=None):
        """A network, a subnet and a router to `public`, all so named. Returns the router's ID."""
        self.openstack("network", "create", name)
        subnet = ["subnet", "create", name, "--network", name, "--subnet-range", cidr]
        self.openstack(*subnet, *(["--allocation-pool", pool] if pool else []))
        router = self.openstack("router", "create", name, "--external-gateway", "public")["id"]
        self.workspace.run("openstack", "--os-cloud", "lab", "router", "add", "subnet", name, name)
        wait_until("the router", lambda: has_device(router), timeout=30)
        return router

    def servers(self):
        """Nova's servers, as name by ID."""
        servers = self.openstack("server", "list", "--no-name-lookup")
        return {server["ID"]: server["Name"] for server in servers}

    def leaks(self):
        """What the project holds beyond the seed, as kind and name."""
        listed = self.workspace.run("sh", "-c", '"$0" leaks; echo $?', SCRIPT).stdout.splitlines()
        exit_code = listed.pop()
        assert exit_code == ("1" if listed else "0")
        return [(kind, name) for kind, _, name in (line.split("\t") for line in listed)]

    def inventory(self):
        """All that our project holds, and what `up` would make first in any other."""
        ours = self.workspace.run(SCRIPT, "leaks", exit_code=1).stdout.splitlines()
        anyones = [
            f"{kind} {item['ID']}"
            for kind in ("floating ip", "network")
            for item in self.openstack(*kind.split(), "list", cloud="lab-admin")
        ]
        return sorted(ours + anyones)

    def read_file(self, server, path):
        return self.workspace.run(SCRIPT, "exec", server, "cat", path).stdout
