"""Measures the time and the peak memory of `up --rehearse` as the workers add up."""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from figures import cell, family, print_heading, print_row, proportional_mebibytes

EXAMPLE = Path(__file__).parents[2] / "manifests/examples/minimal/cluster.yaml"
SAMPLE_SECONDS = 0.25


class Sample(NamedTuple):
    seconds: float
    processor_seconds: float
    own_mebibytes: float
    all_mebibytes: float


def isolation(home: Path) -> list[str]:
    """Runs a command as an unprivileged user with only loopback. Each step is an exec."""
    if os.geteuid() == 0:
        shutil.chown(home, "nobody")
        isolate, drop = "", "--reuid nobody --regid nogroup --clear-groups"
    else:
        isolate, drop = "--map-current-user --keep-caps", "--ambient-caps -all"
    script = f'ip link set lo up && exec setpriv {drop} "$@"'
    empty = ["env", "-i", f"HOME={home}"]
    return ["unshare", "--net", *isolate.split(), "sh", "-c", script, "sh", *empty]


def processor_seconds() -> float:
    times = os.times()
    return times.children_user + times.children_system


def measure(home: Path, workers: int) -> Sample:
    command = [*isolation(home), str(home / "capo-boot"), "up", str(home / "demo"), "--rehearse"]
    command += ["-f", str(home / "workers.yaml")]
    group = f"{{name: md-0, machineFlavor: m1.large, machineCount: {workers}}}"
    (home / "workers.yaml").write_text(f"nodeGroups: [{group}]\n")
    output, own, total = home / "output", 0.0, 0.0
    began, used = time.perf_counter(), processor_seconds()
    with output.open("w") as log, subprocess.Popen(command, stdout=log, stderr=log) as process:
        while process.poll() is None:
            # A process may end between being found and being read.
            with suppress(FileNotFoundError, ProcessLookupError):
                sizes = [proportional_mebibytes([pid]) for pid in family(process.pid)]
                own, total = max(own, sizes[0]), max(total, sum(sizes))
            with suppress(subprocess.TimeoutExpired):
                process.wait(SAMPLE_SECONDS)
    if process.returncode:
        sys.exit(output.read_text())
    return Sample(time.perf_counter() - began, processor_seconds() - used, own, total)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="capo-boot")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--workers", type=int, nargs="+", default=[3, 10, 100])
    arguments = parser.parse_args()

    memories = ("Peak PSS of capo-boot, MiB", "Of all processes")
    print_heading(
        f"Workers, median (range) of {arguments.runs}", "Seconds", "On a processor", *memories
    )
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        os.umask(0o022)
        shutil.copy(arguments.binary, home / "capo-boot")
        (home / "demo").mkdir()
        shutil.copyfile(EXAMPLE, home / "demo/cluster.yaml")
        for workers in arguments.workers:
            samples = [measure(home, workers) for _ in range(arguments.runs)]
            columns = zip(zip(*samples, strict=True), (1, 1, 0, 0), strict=True)
            print_row(workers, *(cell(list(values), digits) for values, digits in columns))


if __name__ == "__main__":
    main()
