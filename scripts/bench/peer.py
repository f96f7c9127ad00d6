"""Starts the peer: etcd, kube-apiserver and the four stock managers, as host processes.

In its favour: etcd does not fsync; keys are made before the clock starts; there is no
cert-manager, leader election, CRD migration or kube-controller-manager; CRDs are created in
parallel, and each kind is listed early, because the server puts off a first list.
"""

import base64
import copy
import json
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from kube import CRDS, Client, Json, until
from servers import API_PORT, TOKEN, Servers

WEBHOOKS = [
    f"/apis/admissionregistration.k8s.io/v1/{kind}webhookconfigurations"
    for kind in ("mutating", "validating")
]
# By namespace: the stock manager and its webhook port.
MANAGERS = {
    "capi-system": ("cluster-api", 9441),
    "capi-kubeadm-bootstrap-system": ("bootstrap-kubeadm", 9442),
    "capi-kubeadm-control-plane-system": ("control-plane-kubeadm", 9443),
    "capo-system": ("infrastructure-openstack", 9444),
}


@dataclass
class Peer:
    servers: Servers
    managers: Path
    # By collection path.
    components: dict[str, list[Json]]

    @classmethod
    def prepare(cls, servers: Servers, managers: Path, ours: Client) -> "Peer":
        """Takes the CRDs and webhooks from a running capo-boot, so both serve the same ones."""
        keys = servers.keys
        cluster = {"server": f"https://127.0.0.1:{API_PORT}", "certificate-authority": "tls.crt"}
        kubeconfig = {
            "clusters": [{"name": "peer", "cluster": cluster}],
            "users": [{"name": "peer", "user": {"token": TOKEN}}],
            "contexts": [{"name": "peer", "context": {"cluster": "peer", "user": "peer"}}],
            "current-context": "peer",
        }
        (keys / "kubeconfig").write_text(json.dumps(kubeconfig))
        bundle = base64.b64encode((keys / "tls.crt").read_bytes()).decode()
        components = {
            path: [for_peer(item, bundle) for item in ours.get(path)["items"]]
            for path in (CRDS, *WEBHOOKS)
        }
        return cls(servers, managers, components)

    @contextmanager
    def start(self, scratch: Path) -> Iterator[tuple[Client, list[int]]]:
        """Gives a client and the ids of all processes."""
        with ExitStack() as stack:
            client, pids = stack.enter_context(self.servers.start(scratch, "--unsafe-no-fsync"))
            self.install(client)
            for name, port in MANAGERS.values():
                arguments = manager_arguments(name, port)
                manager = self.servers.spawn(scratch, self.managers / name, *arguments)
                pids.append(stack.enter_context(manager))
            yield client, pids

    def install(self, client: Client) -> None:
        def create_and_list(crd: Json) -> None:
            client.request("POST", CRDS, crd)
            spec = crd["spec"]
            version = next(v["name"] for v in spec["versions"] if v["storage"])
            path = f"/apis/{spec['group']}/{version}/{spec['names']['plural']}"
            until(lambda: client.request("GET", path))

        with ThreadPoolExecutor(len(self.components[CRDS])) as pool:
            list(pool.map(create_and_list, self.components[CRDS]))
        for path in WEBHOOKS:
            for configuration in self.components[path]:
                client.request("POST", path, configuration)


def manager_arguments(name: str, port: int) -> list[str]:
    gates = [] if name == "infrastructure-openstack" else ["--feature-gates=ClusterTopology=true"]
    return [
        "--kubeconfig=kubeconfig",
        "--webhook-cert-dir=.",
        f"--webhook-port={port}",
        "--health-addr=0",
        "--diagnostics-address=0",
        "--skip-crd-migration-phases=StorageVersionMigration",
        "--skip-crd-migration-phases=CleanupManagedFields",
        *gates,
    ]


def for_peer(served: Json, bundle: str) -> Json:
    """The object without its server's marks, and with its webhooks on the managers' ports."""
    item = copy.deepcopy(served)
    item.pop("status", None)
    item["metadata"] = {key: item["metadata"].get(key) for key in ("name", "labels")}
    conversion = item.get("spec", {}).get("conversion", {}).get("webhook")
    for webhook in [conversion] if conversion else item.get("webhooks", []):
        service = webhook["clientConfig"]["service"]
        url = f"https://127.0.0.1:{MANAGERS[service['namespace']][1]}{service['path']}"
        webhook["clientConfig"] = {"url": url, "caBundle": bundle}
    return item
