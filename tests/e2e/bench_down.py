"""Times `down` of a self-managing cluster of three control planes and a worker, in the lab."""

import argparse
import statistics
import time
from pathlib import Path

from harness import charts, lab
from harness.cluster import Cluster, values
from harness.workspace import CAPO_BOOT, Workspace


def measure(cloud: lab.Lab, name: str) -> float:
    """From exec to exit. A run counts only if the lab then finds nothing left."""
    cluster = Cluster(cloud, name)
    cluster.write("clouds.yaml", {"clouds": {"openstack": cloud.cloud("lab")}})
    workers = {"name": "md-0", "machineFlavor": lab.FLAVOR, "machineCount": 1}
    addons = {"enabled": False}
    cluster.write("cluster.yaml", values(control_planes=3, node_groups=[workers], addons=addons))
    charts.write_stand_ins(cluster)
    cluster.up()
    cluster.assert_manages_itself(machines=4)

    began = time.perf_counter()
    cloud.workspace.run(CAPO_BOOT, "down", cluster.directory, "--yes", timeout=300)
    seconds = time.perf_counter() - began
    cloud.workspace.run(lab.SCRIPT, "leaks")
    print(f"{name}: {seconds:.1f} s", flush=True)
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for the clusters' directories and the logs")
    parser.add_argument("tools", type=Path, help="upstream's managers")
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()

    cloud = lab.Lab(Workspace(arguments.folder), arguments.tools)
    cloud.start_empty()
    cloud.publish_providers()
    seconds = [measure(cloud, f"run-{run + 1}") for run in range(arguments.runs)]
    lab.control("down")
    low, middle, high = min(seconds), statistics.median(seconds), max(seconds)
    print(f"down, median of {len(seconds)}: {middle:.1f} s ({low:.1f} to {high:.1f})")


if __name__ == "__main__":
    main()
