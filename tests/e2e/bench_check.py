"""Times `check` of a healthy directory, in the lab."""

import argparse
import statistics
import subprocess
import sys
import time
from pathlib import Path

from harness import lab
from harness.cluster import values
from harness.workspace import CAPO_BOOT, Workspace


def measure(directory: Path) -> float:
    """From exec to exit. A run counts only if it finds nothing."""
    began = time.perf_counter()
    result = subprocess.run([CAPO_BOOT, "check", directory], capture_output=True, text=True)
    seconds = time.perf_counter() - began
    if result.stdout != "No problem was found.\n":
        sys.exit(result.stderr)
    return seconds


def report(directory: Path, runs: int) -> None:
    first, *seconds = (measure(directory) for _ in range(1 + runs))
    low, middle, high = min(seconds), statistics.median(seconds), max(seconds)
    print(f"the first check, with the controllers to unpack and a cold cloud: {first:.2f} s")
    print(f"check, median of {runs}: {middle:.2f} s ({low:.2f} to {high:.2f})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for the cluster's directory and the logs")
    parser.add_argument("--runs", type=int, default=7)
    parser.add_argument("--inside", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.inside:
        report(arguments.folder / "demo", arguments.runs)
        return

    workspace = Workspace(arguments.folder)
    cloud = lab.Lab(workspace, go_tools=None)
    cloud.start_empty()
    try:
        workers = {"name": "md-0", "machineFlavor": lab.FLAVOR, "machineCount": 2}
        workers["machineRootVolume"] = {"diskSize": 20}
        workspace.write("demo/cluster.yaml", values(3, [workers], addons={}))
        workspace.write("demo/clouds.yaml", {"clouds": {"openstack": cloud.cloud("lab")}})
        workspace.write("demo/.gitignore", "clouds.yaml\n")
        # The clock runs on the lab's network, so that entering it is not timed.
        again = [sys.executable, "-B", Path(__file__).resolve(), *sys.argv[1:], "--inside"]
        print(workspace.run(*again, environment={"CAPO_BOOT": CAPO_BOOT}).stdout, end="")
    finally:
        lab.control("down")


if __name__ == "__main__":
    main()
