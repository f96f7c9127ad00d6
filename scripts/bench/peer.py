"""Starts the peer: etcd, kube-apiserver and the four stock managers, as host processes.

It has no cert-manager, leader election, CRD migration or kube-controller-manager, and is tuned for
a quick start.
"""

import json
import socket
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from components import PROVIDERS, SERVICE_NAMES, Components, Provider, is_crd
from kube import CRDS, PARALLEL_REQUESTS, Client, Json, until
from servers import API_PORT, TOKEN, Servers

# A lone member need not wait long to elect itself.
ETCD_FLAGS = ["--unsafe-no-fsync", "--heartbeat-interval=10", "--election-timeout=50"]
# While a kind's watch cache fills, its first list is put off by a second.
API_FLAGS = ["--watch-cache=false", "--enable-priority-and-fairness=false", "--profiling=false"]
DISCOVERY = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList"


@dataclass
class Peer:
    servers: Servers
    # The folder of the stock managers and clusterctl.
    tools: Path
    components: Components
    # What its own API server is given.
    objects: list[Json]

    @classmethod
    def prepare(cls, programs: Path, tools: Path, upstream: Path, keys: Path) -> "Peer":
        servers = Servers.prepare(programs, keys, SERVICE_NAMES)
        cluster = {"server": f"https://127.0.0.1:{API_PORT}", "certificate-authority": "tls.crt"}
        kubeconfig = {
            "clusters": [{"name": "peer", "cluster": cluster}],
            "users": [{"name": "peer", "user": {"token": TOKEN}}],
            "contexts": [{"name": "peer", "context": {"cluster": "peer", "user": "peer"}}],
            "current-context": "peer",
        }
        components = Components(upstream, keys)
        peer = cls(servers, tools, components, components.for_host())
        peer.kubeconfig.write_text(json.dumps(kubeconfig))
        return peer

    @property
    def kubeconfig(self) -> Path:
        return self.servers.keys / "kubeconfig"

    @contextmanager
    def start(self, scratch: Path) -> Iterator[tuple[Client, list[int]]]:
        """Gives a client and the ids of all processes."""
        with ExitStack() as stack:
            client, pids = stack.enter_context(self.servers.launch(scratch, ETCD_FLAGS, API_FLAGS))
            until(lambda: client.request("GET", CRDS))
            install(client, self.objects)
            for provider in PROVIDERS:
                manager = self.servers.spawn(scratch, self.tools / provider.name, *flags(provider))
                pids.append(stack.enter_context(manager))
            yield client, pids


def programs(servers: Path, tools: Path) -> list[Path]:
    names = [*(provider.name for provider in PROVIDERS), "clusterctl"]
    return [servers / "etcd", servers / "kube-apiserver", *(tools / name for name in names)]


def until_webhooks_listen() -> None:
    for provider in PROVIDERS:
        until(partial(socket.create_connection, ("127.0.0.1", provider.port))).close()


def install(client: Client, objects: list[Json]) -> None:
    """Returns once every kind is served. Polling all kinds at once would starve the server."""
    crds = [item for item in objects if is_crd(item)]
    with ThreadPoolExecutor(PARALLEL_REQUESTS) as pool:
        list(pool.map(partial(client.request, "POST", CRDS), crds))
    client.apply_all([item for item in objects if not is_crd(item)])
    paths = [collection_of(crd["spec"]) for crd in crds]
    for path in paths:
        until(partial(client.get, path))
    # Discovery lags behind, and a manager exits if it lacks a kind.
    discovery = replace(client, headers=client.headers | {"Accept": DISCOVERY})
    until(lambda: collections_in(discovery.get("/apis")).issuperset(paths))


def collection_of(spec: Json) -> str:
    version = next(version["name"] for version in spec["versions"] if version["storage"])
    return f"/apis/{spec['group']}/{version}/{spec['names']['plural']}"


def collections_in(discovery: Json) -> set[str]:
    return {
        f"/apis/{group['metadata']['name']}/{version['version']}/{resource['resource']}"
        for group in discovery["items"]
        for version in group["versions"]
        for resource in version.get("resources", [])
    }


def flags(provider: Provider) -> list[str]:
    is_cluster_api = provider.type != "InfrastructureProvider"
    return [
        "--kubeconfig=kubeconfig",
        "--webhook-cert-dir=.",
        f"--webhook-port={provider.port}",
        "--health-addr=0",
        "--diagnostics-address=0",
        "--skip-crd-migration-phases=StorageVersionMigration",
        "--skip-crd-migration-phases=CleanupManagedFields",
        *(["--feature-gates=ClusterTopology=true"] if is_cluster_api else []),
    ]
