"""A cluster whose images and charts can reach it only in a bundle."""

import json
import tarfile

from . import charts, images, lab, registries
from .cluster import Cluster, values
from .workspace import CAPO_BOOT

FIRST, SECOND = charts.VERSION, "2.0.0"
KUBEADM = lab.LAB_DIR / "nodes/conda/bin/kubeadm"
GREETER = ["--namespace", "demo", "deployment/greeter"]


class Bundle:
    def __init__(self, path, held):
        self.path = path
        # The images that it should hold.
        self.images = held

    def entry(self, name):
        with tarfile.open(self.path) as archive:
            return json.load(archive.extractfile(name))

    def assert_locks_the_digests_of_the_source(self):
        digests = {image.reference: image.digest for image in self.images}
        assert self.entry("capo-boot.lock.json")["images"] == digests


class AirGappedCluster(Cluster):
    def __init__(self, cloud, name):
        super().__init__(cloud, name)
        lab.control("preload")
        self.write("clouds.yaml", {"clouds": {"openstack": cloud.cloud("lab")}})
        self.common_images = [*images.of_the_lab(), *images.of_providers(cloud)]

    def describe(self, greeter_version, workers):
        greeter = {"namespace": "demo", "chart": charts.address("greeter", greeter_version)}
        addons = charts.stand_in_addons(charts.address("cni"), charts.address("cloud-controller"))
        # The stand-in has no operator, whose images the bundle would otherwise need.
        off = {"installation": {"enabled": False}, "apiServer": {"enabled": False}}
        addons["cni"]["calico"]["release"] = {"values": off}
        addons["custom"] = {"greeter": {"kind": "HelmRelease", "spec": greeter}}
        group = {"name": "md-0", "machineFlavor": lab.FLAVOR, "machineCount": workers}
        self.write("cluster.yaml", values(control_planes=1, node_groups=[group], addons=addons))

    def create_bundle(self, greeter_version, workers):
        """Edits the directory, and bundles it. The sources run only meanwhile."""
        self.describe(greeter_version, workers)
        for name in ("cni", "cloud-controller"):
            charts.package(self.workspace, name, charts.REPOSITORY)
        charts.package(self.workspace, "greeter", charts.REPOSITORY, greeter_version)
        held = [*self.common_images, images.greeter(self.workspace, greeter_version)]
        path = self.workspace.path / f"bundle-{greeter_version}.tar"
        with charts.repository(self.workspace), registries.source(self.workspace, held) as source:
            command = [CAPO_BOOT, "bundle", "create", self.directory, "-o", path]
            self.workspace.run(*command, "--from", source, "--kubeadm", KUBEADM, timeout=600)
        return Bundle(path, held)

    def verify(self, bundle, **expectations):
        command = [CAPO_BOOT, "bundle", "verify", bundle.path, self.directory]
        return self.workspace.run(*command, timeout=300, **expectations)

    def running_greeter_version(self):
        self.kubectl("rollout", "status", *GREETER, "--timeout=100s")
        return self.kubectl("exec", *GREETER, "--", "cat", "/version").stdout

    def add_worker_that_runs_pods(self):
        worker = self.add_worker(f"{self.name}-md-0")
        pods = ["pods", "--all-namespaces", "--field-selector", f"spec.nodeName={worker}"]
        self.kubectl("wait", *pods, "--all", "--for=condition=Ready", "--timeout=100s")
        return worker

    def upgrade_greeter(self, first_bundle):
        """With a second bundle, on a cluster that has got one worker. Returns that bundle."""
        servers = self.cloud.servers()
        bundle = self.create_bundle(SECOND, workers=1)
        assert "greeter" in self.verify(first_bundle, exit_code=2).stderr
        self.up("--bundle", bundle.path)
        assert self.running_greeter_version() == SECOND
        assert self.cloud.servers() == servers
        return bundle
