"""An OpenShift installation in the lab, in which the test plays the cluster."""

import base64
import contextlib
import json
import os
import sys
from pathlib import Path

from . import lab
from .cluster import Cluster
from .workspace import CAPO_BOOT, wait_until

DOMAIN = "site.test"
PULL_SECRET_LOGIN = base64.b64encode(b"robot:canary-pull-secret").decode()
API = Path(__file__).with_name("openshift_api.py")


def signal(name, **fields):
    return {"metadata": {"name": name, "resourceVersion": "2"}, **fields}


def conditions(**states):
    since = "2020-01-01T00:00:00Z"
    listed = [
        {"type": kind, "status": str(holds), "lastTransitionTime": since}
        for kind, holds in states.items()
    ]
    return {"conditions": listed}


class Installation(Cluster):
    def __init__(self, cloud, name, platform, masters=1, cidr="10.0.0.0/16"):
        super().__init__(cloud, name)
        self.masters = masters
        self.api_name = f"api.{name}.{DOMAIN}"
        self.folder = self.workspace.path / f"{name}-api"
        self.signals = {}
        shape = {"cloud": "openstack", "defaultMachinePlatform": {"type": lab.FLAVOR}}
        config = {
            "apiVersion": "v1",
            "baseDomain": DOMAIN,
            "metadata": {"name": name},
            "controlPlane": {"name": "master", "replicas": masters},
            "compute": [{"name": "worker", "replicas": 1}],
            "networking": {"machineNetwork": [{"cidr": cidr}]},
            "platform": {"openstack": shape | platform},
            "pullSecret": json.dumps({"auths": {"quay.test": {"auth": PULL_SECRET_LOGIN}}}),
        }
        self.write("install-config.yaml", config)
        self.write("clouds.yaml", {"clouds": {"openstack": cloud.cloud("lab")}})

    @contextlib.contextmanager
    def bootstrapping(self, *launcher):
        """Runs `up` until the servers run, and afterwards to its end."""
        installer = self.workspace.path / "bin/openshift-install"
        if not installer.exists():
            installer.parent.mkdir()
            installer.symlink_to(CAPO_BOOT)
        environment = {"PATH": f"{installer.parent}:{os.environ['PATH']}"}
        command = [*launcher, CAPO_BOOT, "up", self.directory, "--timeout", "10m"]
        with (
            self.workspace.start(*command, environment=environment) as (self.process, self.log),
            contextlib.ExitStack() as self.stack,
        ):
            self.until_said("the servers are running")
            self.id = json.loads((self.directory / "auth/metadata.json").read_text())["infraID"]
            self.servers = {name: key for key, name in self.cloud.servers().items()}
            self.prepare_api()
            yield
            self.signal_installed()
            assert self.process.wait(120) == 0, self.log.read_text()

    def until_said(self, words):
        def is_said():
            said = self.log.read_text()
            assert words in said or self.process.poll() is None, said
            return words in said

        wait_until(words, is_said, timeout=400)

    def inside(self, machine):
        """What runs a command on that machine's network."""
        server = self.servers[f"{self.id}-{machine}"]
        wait_until(machine, lambda: lab.has_device(server), timeout=30)
        return ["nsenter", f"--net={lab.LAB_DIR}/run/netns/{server}"]

    def shim(self):
        server = self.servers[f"{self.id}-bootstrap"]
        shown = self.cloud.openstack("server", "show", server, cloud="lab-admin")
        return json.loads(base64.b64decode(shown["OS-EXT-SRV-ATTR:user_data"]))

    def prepare_api(self):
        """Takes the cluster's CA from the config in Glance."""
        self.folder.mkdir()
        config = self.folder / "bootstrap.ign"
        command = ["openstack", "--os-cloud", "lab", "image", "save", f"{self.id}-ignition"]
        self.workspace.run(*command, "--file", config)
        for file in json.loads(config.read_text())["storage"]["files"]:
            content = base64.b64decode(file["contents"]["source"].split(",")[1])
            (self.folder / Path(file["path"]).name).write_bytes(content)
        request = ["openssl", "req", "-x509", "-noenc", "-newkey", "rsa:2048", "-subj", "/CN=api"]
        request += ["-CA", self.folder / "root-ca.crt", "-CAkey", self.folder / "root-ca.key"]
        request += ["-addext", f"subjectAltName=DNS:{self.api_name}"]
        request += ["-addext", "basicConstraints=CA:FALSE"]
        request += ["-keyout", self.folder / "api.key", "-out", self.folder / "api.crt"]
        self.workspace.run(*request)
        self.tell()

    def serve_api(self, *launcher):
        self.stack.enter_context(self.workspace.start(*launcher, sys.executable, API, self.folder))

    def take_address(self, machine, address):
        """As keepalived would."""
        self.workspace.run(*self.inside(machine), "ip", "address", "add", address, "dev", "eth0")

    def tell(self, **signals):
        self.signals |= signals
        new = self.folder / "new"
        new.write_text(json.dumps(self.signals))
        new.replace(self.folder / "objects.json")

    def complete_bootstrap(self):
        """Gives the two signals in turn, and sees that the first alone removes nothing."""
        self.until_said("the cluster's API answers")
        self.tell(configmaps=[signal("bootstrap", data={"status": "complete"})])
        assert "server ID-bootstrap" in self.resources()
        self.tell(etcds=[signal("cluster", status=conditions(EtcdBootstrapMemberRemoved=True))])
        self.until_said("removed the bootstrap machine")

    def signal_installed(self):
        done = conditions(Available=True, Progressing=False)
        self.tell(
            clusterversions=[signal("version", status=done | {"desired": {"version": "4.0.0"}})],
            clusteroperators=[signal("etcd", status=done)],
            consoles=[signal("cluster", status={"consoleURL": "https://console.test"})],
        )

    def resources(self):
        """What `lab leaks` lists, as `KIND NAME`."""
        capo = f"k8s-clusterapi-cluster-openshift-cluster-api-guests-{self.id}"
        return [
            f"{kind} {name}".replace(capo, "CAPO").replace(self.id, "ID")
            for kind, name in self.cloud.leaks()
        ]

    def down(self, directory=None):
        self.workspace.run(CAPO_BOOT, "down", directory or self.directory, "--yes", timeout=300)
