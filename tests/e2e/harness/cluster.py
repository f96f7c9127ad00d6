"""A cluster's directory, and what must be true once `up` has finished."""

from pathlib import Path

from . import lab
from .kubernetes import Api, holds
from .workspace import CAPO_BOOT, wait_until

PROVIDERS = {
    "cluster-api",
    "bootstrap-kubeadm",
    "control-plane-kubeadm",
    "infrastructure-openstack",
}


def values(control_planes, node_groups, addons):
    return {
        "kubernetesVersion": lab.KUBERNETES_VERSION,
        "machineImage": lab.IMAGE,
        "machineSSHKeyName": lab.KEY_PAIR,
        "controlPlane": {"machineFlavor": lab.FLAVOR, "machineCount": control_planes},
        "nodeGroups": node_groups,
        "addons": addons,
    }


class Cluster(Api):
    def __init__(self, cloud, name):
        self.cloud = cloud
        self.name = name
        self.directory = cloud.workspace.path / name
        super().__init__(cloud.workspace, self.directory / "auth/kubeconfig")

    def write(self, name, content):
        return self.workspace.write(self.directory / name, content)

    def up(self, *options, **expectations):
        return self.workspace.up(self.directory, *options, **expectations)

    def printed_and_logged(self):
        """The files with capo-boot's output and its controllers' logs."""
        printed = self.workspace.path.glob(f"output/*-{Path(CAPO_BOOT).name}.*")
        return [*printed, *self.directory.glob(".capo-boot/logs/*")]

    def assert_manages_itself(self, machines):
        assert set(self.by_name("providers", "--all-namespaces")) == PROVIDERS
        cluster = self.get("cluster", self.name)
        assert holds(cluster, "Available") and not cluster["spec"].get("paused")
        self.assert_machines_are_servers_and_ready_nodes(machines)

    def assert_machines_are_servers_and_ready_nodes(self, count):
        servers = self.cloud.servers()
        assert len(servers) == count
        expected = sorted(f"openstack:///{server}" for server in servers)
        nodes = self.by_name("nodes")
        for items in (self.by_name("machines"), nodes):
            assert sorted(item["spec"]["providerID"] for item in items.values()) == expected
        assert self.ready_nodes() == set(nodes)

    def assert_nothing_runs_locally(self):
        assert self.workspace.controllers() == []
        assert not (self.directory / "auth/local-kubeconfig").exists()

    def add_worker(self, deployment):
        """Scales with kubectl, and returns the name of the new server once its Node is Ready."""
        servers, nodes = self.cloud.servers(), self.ready_nodes()
        replicas = self.get("machinedeployment", deployment)["spec"]["replicas"] + 1
        self.kubectl("scale", "machinedeployment", deployment, f"--replicas={replicas}")
        wait_until("a new Ready node", lambda: self.ready_nodes() > nodes, timeout=300)
        self.kubectl("wait", "machines", "--all", "--for=condition=Ready", "--timeout=100s")
        self.assert_machines_are_servers_and_ready_nodes(len(servers) + 1)
        (added,) = set(self.cloud.servers().values()) - set(servers.values())
        return added
