"""Times exec to a first Cluster reconciled, and measures the memory then, beside the peer."""

import argparse
import tempfile
import time
from functools import partial
from pathlib import Path
from typing import NamedTuple

import ours
from figures import proportional_mebibytes, spread
from kube import Starter, until
from peer import Peer
from servers import Servers

CLUSTERS = "/apis/cluster.x-k8s.io/v1beta2/namespaces/default/clusters"
CLUSTER = {
    "apiVersion": "cluster.x-k8s.io/v1beta2",
    "kind": "Cluster",
    "metadata": {"name": "first"},
    "spec": {
        "infrastructureRef": {
            "apiGroup": "infrastructure.cluster.x-k8s.io",
            "kind": "OpenStackCluster",
            "name": "first",
        }
    },
}


class Sample(NamedTuple):
    seconds: float
    mebibytes: float


def measure(start: Starter) -> Sample:
    """A Cluster counts as reconciled once the core controller has given it its finalizer."""
    with tempfile.TemporaryDirectory() as scratch:
        began = time.perf_counter()
        with start(Path(scratch)) as (client, pids):
            until(lambda: client.request("POST", CLUSTERS, CLUSTER))
            until(lambda: client.get(f"{CLUSTERS}/first")["metadata"].get("finalizers"))
            seconds = time.perf_counter() - began
            return Sample(seconds, proportional_mebibytes(pids))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="capo-boot")
    parser.add_argument("servers", type=Path, help="the folder of etcd and kube-apiserver")
    parser.add_argument("managers", type=Path, help="the folder of the stock managers")
    parser.add_argument("--runs", type=int, default=9)
    arguments = parser.parse_args()

    start_ours = partial(ours.start, arguments.binary)
    with tempfile.TemporaryDirectory() as keys:
        # This first start also unpacks the controllers, which is not measured.
        with start_ours(Path(keys) / "ours") as (client, _):
            servers = Servers.prepare(arguments.servers, Path(keys))
            peer = Peer.prepare(servers, arguments.managers, client)
        rounds = [(measure(start_ours), measure(peer.start)) for _ in range(arguments.runs)]

    print(f"| Median (range) of {arguments.runs} | Seconds | PSS, MiB |\n|---|---|---|")
    for name, samples in zip(("capo-boot", "Peer"), zip(*rounds, strict=True), strict=True):
        seconds = spread([sample.seconds for sample in samples], 2)
        memory = spread([sample.mebibytes for sample in samples], 0)
        print(f"| {name} | {seconds} | {memory} |")


if __name__ == "__main__":
    main()
