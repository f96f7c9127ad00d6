"""Times `up` and `down` of three control planes and a worker in the lab, for scripts/bench-peer."""

import argparse
import base64
import json
import sys
import time
from pathlib import Path
from typing import Any

import yaml
from harness import charts, lab
from harness.cluster import Cluster
from harness.template import stock_template, template_variables
from harness.workspace import CAPO_BOOT, Workspace
from samples import OURS, PEER, append

CONTROL_PLANES = 3
TIMEOUT_SECONDS = 900


def measure(cloud: lab.Lab, side: str, peer: list[str], samples: Path) -> None:
    """A command counts only if it leaves the lab as it should."""
    cluster = Cluster(cloud, "bench")
    cluster.write("cluster.yaml", stock_template())
    charts.write_stand_ins(cluster)
    variables = template_variables(cloud, CONTROL_PLANES)
    if side == OURS:
        up, down = [CAPO_BOOT, "up", "-o", "json"], [CAPO_BOOT, "down", "-o", "json", "--yes"]
    else:
        up, down = [*peer, "up"], [*peer, "down"]
        variables |= credential_variables(cloud)

    figures = timed(cluster, "up", up, variables)
    cluster.assert_manages_itself(machines=CONTROL_PLANES + 1)
    append(samples, side, figures)
    figures = timed(cluster, "down", down, variables)
    cloud.workspace.run(lab.SCRIPT, "leaks")
    append(samples, side, figures)


def timed(
    cluster: Cluster, name: str, command: list[str], variables: dict[str, str]
) -> dict[str, float]:
    """From exec to exit, and when each phase began and ended."""
    began = time.perf_counter()
    result = cluster.workspace.run(
        *command, cluster.directory, environment=variables, timeout=TIMEOUT_SECONDS
    )
    figures = {name: time.perf_counter() - began}
    for phase in phases([json.loads(line) for line in result.stdout.splitlines()]):
        for edge in ("began", "ended"):
            figures[f"{name}/{phase['phase']}/{edge}"] = phase[edge]
    return figures


def phases(events: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Those that the last event lists, or else from each phase's first event to its last."""
    spans: dict[str, dict[str, Any]] = {}
    for event in events:
        if phase := event.get("phase"):
            span = spans.setdefault(phase, {"phase": phase, "began": event["elapsed"]})
            span["ended"] = event["elapsed"]
    return events[-1].get("phases") or list(spans.values())


def credential_variables(cloud: lab.Lab) -> dict[str, str]:
    """What CAPO's env.rc makes of clouds.yaml."""
    entry = cloud.cloud("lab")
    authority = Path(entry.pop("cacert")).read_bytes()
    clouds = yaml.safe_dump({"clouds": {"lab": entry}}).encode()
    return {
        "OPENSTACK_CLOUD": "lab",
        "OPENSTACK_CLOUD_YAML_B64": base64.b64encode(clouds).decode(),
        "OPENSTACK_CLOUD_CACERT_B64": base64.b64encode(authority).decode(),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("samples", type=Path, help="the file to add to")
    parser.add_argument("folder", type=Path, help="for the clusters' directories and the logs")
    parser.add_argument("tools", type=Path, help="upstream's managers")
    parser.add_argument("peer", nargs="+", help="the peer's command, before `up DIR` or `down DIR`")
    parser.add_argument("--runs", type=int, required=True)
    parser.add_argument("--only", choices=[OURS, PEER])
    arguments = parser.parse_args()

    for run in range(1, arguments.runs + 1):
        for side in [arguments.only] if arguments.only else [OURS, PEER]:
            print(f"In the lab: {side}, run {run} of {arguments.runs}", file=sys.stderr)
            cloud = lab.Lab(Workspace(arguments.folder / f"{side}-{run}"), arguments.tools)
            try:
                cloud.start_empty()
                cloud.publish_providers()
                measure(cloud, side, arguments.peer, arguments.samples)
            finally:
                lab.control("down")


if __name__ == "__main__":
    main()
