"""Times exec to a first Cluster reconciled, and measures the memory then, beside the peer."""

import argparse
import os
import tempfile
import time
from functools import partial
from pathlib import Path
from typing import NamedTuple

import ours
from figures import proportional_mebibytes
from kube import Starter, path_of, until
from peer import Peer, programs
from samples import OURS, PEER, append

CLUSTER = {
    "apiVersion": "cluster.x-k8s.io/v1beta2",
    "kind": "Cluster",
    "metadata": {"namespace": "default", "name": "first"},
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
            client.apply(CLUSTER)
            until(lambda: client.get(path_of(CLUSTER))["metadata"].get("finalizers"))
            seconds = time.perf_counter() - began
            return Sample(seconds, proportional_mebibytes(pids))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("samples", type=Path, help="the file to add to")
    parser.add_argument("binary", type=Path, help="capo-boot")
    parser.add_argument("servers", type=Path, help="the folder of etcd and kube-apiserver")
    parser.add_argument("tools", type=Path, help="the folder of the stock managers")
    parser.add_argument("upstream", type=Path, help="the folder of the providers' components")
    parser.add_argument("--runs", type=int, required=True)
    arguments = parser.parse_args()

    start_ours = partial(ours.start, arguments.binary)
    with tempfile.TemporaryDirectory() as keys:
        peer = Peer.prepare(arguments.servers, arguments.tools, arguments.upstream, Path(keys))
        # So that no run reads its programs from the disk.
        for program in (arguments.binary, *programs(arguments.servers, arguments.tools)):
            program.read_bytes()
        for _ in range(arguments.runs):
            with tempfile.TemporaryDirectory() as cache:
                os.environ["XDG_CACHE_HOME"] = cache
                append(arguments.samples, OURS, {"first start": measure(start_ours).seconds})
                for side, start in ((OURS, start_ours), (PEER, peer.start)):
                    # What was unpacked must not be written out during the next run.
                    os.sync()
                    seconds, mebibytes = measure(start)
                    append(arguments.samples, side, {"start": seconds, "memory": mebibytes})


if __name__ == "__main__":
    main()
