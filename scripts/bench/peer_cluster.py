"""The peer's `up` and `down`, in the steps of Cluster API's book.

DIR holds a clusterctl template as cluster.yaml and plain manifests in addons/, and gives the
cluster its name. The template's variables come from the environment. As capo-boot does, this ends
with a line of JSON that has the phases.
"""

import argparse
import base64
import json
import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import yaml
from kube import Client, Json, NotFoundError, connect, path_of, until
from peer import Peer, until_webhooks_listen

NAMESPACE = "default"
CORE = f"/apis/cluster.x-k8s.io/v1beta2/namespaces/{NAMESPACE}"
PLANES = f"/apis/controlplane.cluster.x-k8s.io/v1beta2/namespaces/{NAMESPACE}"
CLOUD = f"/apis/infrastructure.cluster.x-k8s.io/v1beta1/namespaces/{NAMESPACE}"
SERVERS = f"/apis/infrastructure.cluster.x-k8s.io/v1alpha1/namespaces/{NAMESPACE}/openstackservers"
PATIENCE_SECONDS = 600


@dataclass
class Job:
    directory: Path
    peer: Peer
    began: float
    phases: list[Json] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.directory.name

    @property
    def kubeconfig(self) -> Path:
        return self.directory / "auth/kubeconfig"

    def up(self, local: Client) -> None:
        with self.phase("network"):
            template = self.clusterctl(
                "generate", "yaml", "--from", self.directory / "cluster.yaml"
            )
            local.apply_all(objects_in(template, NAMESPACE))
            until(lambda: self.has_network(local), PATIENCE_SECONDS)
        with self.phase("first API"):
            remote = self.reach(local)
        with self.phase("machines"):
            for file in sorted(self.directory.glob("addons/*.yaml")):
                remote.apply_all(objects_in(file.read_text(), "kube-system"))
            until(lambda: self.is_settled(local), PATIENCE_SECONDS)
        with self.phase("providers"):
            self.install_providers(remote)
        with self.phase("move"):
            self.move(self.peer.kubeconfig, self.kubeconfig)

    def down(self, local: Client) -> None:
        with self.phase("move back"):
            local.apply_all([*map(namespace_of, inventory := self.peer.components.inventory())])
            local.apply_all(inventory)
            self.move(self.kubeconfig, self.peer.kubeconfig)
        # CAPO deletes what its status names, and status does not move.
        with self.phase("status again"):
            until(lambda: self.has_network(local) and knows_servers(local), PATIENCE_SECONDS)
        with self.phase("delete"):
            local.request("DELETE", f"{CORE}/clusters/{self.name}")
            until(lambda: is_gone(local, f"{CORE}/clusters/{self.name}"), PATIENCE_SECONDS)

    def until_available(self) -> None:
        with self.phase("available again"):
            remote = connect(self.kubeconfig.read_text(), self.kubeconfig.parent)
            until(lambda: self.is_settled(remote) and knows_servers(remote), PATIENCE_SECONDS)

    def reach(self, local: Client) -> Client:
        """Writes the new cluster's kubeconfig, and waits for its API."""
        path = f"/api/v1/namespaces/{NAMESPACE}/secrets/{self.name}-kubeconfig"
        self.kubeconfig.write_bytes(
            base64.b64decode(until(lambda: local.get(path))["data"]["value"])
        )
        remote = connect(self.kubeconfig.read_text(), self.kubeconfig.parent)
        until(lambda: remote.get("/api/v1/namespaces/kube-system"), PATIENCE_SECONDS)
        return remote

    def install_providers(self, remote: Client) -> None:
        stages = self.peer.components.for_cluster()
        for stage in stages:
            remote.apply_all(stage)
        paths = [path_of(item) for item in stages[-1] if item["kind"] == "Deployment"]
        until(lambda: all(has_replicas(remote.get(path)) for path in paths), PATIENCE_SECONDS)

    def has_network(self, client: Client) -> bool:
        return bool(status(client.get(f"{CLOUD}/openstackclusters/{self.name}")).get("ready"))

    def is_settled(self, client: Client) -> bool:
        """Available alone would not do: it is true before the last machine exists."""
        for pools in (f"{PLANES}/kubeadmcontrolplanes", f"{CORE}/machinedeployments"):
            if not all(map(has_replicas, client.get(pools)["items"])):
                return False
        conditions = status(client.get(f"{CORE}/clusters/{self.name}")).get("conditions", [])
        return any(it["type"] == "Available" and it["status"] == "True" for it in conditions)

    def move(self, source: Path, target: Path) -> None:
        self.clusterctl("move", "-n", NAMESPACE, "--kubeconfig", source, "--to-kubeconfig", target)

    def clusterctl(self, *arguments: str | Path) -> str:
        settings = {"CLUSTERCTL_DISABLE_VERSIONCHECK": "true", "CLUSTER_NAME": self.name}
        command = [self.peer.tools / "clusterctl", *arguments]
        return subprocess.check_output(command, env=os.environ | settings, text=True)

    @contextmanager
    def phase(self, name: str) -> Iterator[None]:
        began = time.perf_counter() - self.began
        print(f"{began:6.1f} s: {name}", file=sys.stderr)
        yield
        ended = time.perf_counter() - self.began
        self.phases.append({"phase": name, "began": began, "ended": ended})


def objects_in(text: str, namespace: str) -> list[Json]:
    objects = [item for item in yaml.safe_load_all(text) if item]
    for item in objects:
        item["metadata"].setdefault("namespace", namespace)
    return objects


def namespace_of(item: Json) -> Json:
    metadata = {"name": item["metadata"]["namespace"]}
    return {"apiVersion": "v1", "kind": "Namespace", "metadata": metadata}


def status(item: Json) -> Json:
    found: Json = item.get("status", {})
    return found


def has_replicas(pool: Json) -> bool:
    return bool(status(pool).get("availableReplicas") == pool["spec"]["replicas"])


def knows_servers(client: Client) -> bool:
    return all(status(server).get("instanceID") for server in client.get(SERVERS)["items"])


def is_gone(client: Client, path: str) -> bool:
    try:
        client.request("GET", path)
    except NotFoundError:
        return True
    return False


def main() -> None:
    began = time.perf_counter()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("servers", type=Path, help="the folder of etcd and kube-apiserver")
    parser.add_argument("tools", type=Path, help="the folder of the stock managers and clusterctl")
    parser.add_argument("upstream", type=Path, help="the folder of the providers' components")
    parser.add_argument("command", choices=["up", "down"])
    parser.add_argument("directory", type=Path, metavar="DIR")
    arguments = parser.parse_args()
    # So that the peer's processes are stopped too.
    signal.signal(signal.SIGTERM, signal.default_int_handler)

    scratch = arguments.directory / f"peer-{arguments.command}"
    for folder in (scratch, arguments.directory / "auth"):
        folder.mkdir(mode=0o700, exist_ok=True)
    peer = Peer.prepare(arguments.servers, arguments.tools, arguments.upstream, scratch)
    job = Job(arguments.directory, peer, began)
    with ExitStack() as stack:
        with job.phase("start"):
            local, _ = stack.enter_context(peer.start(scratch))
            until_webhooks_listen()
        (job.up if arguments.command == "up" else job.down)(local)
    if arguments.command == "up":
        job.until_available()
    print(json.dumps({"event": "finished", "phases": job.phases}))


if __name__ == "__main__":
    main()
