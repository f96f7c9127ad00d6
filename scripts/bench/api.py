"""Measures writes, lists, watches and memory as objects add up, beside kube-apiserver and etcd."""

import argparse
import json
import statistics
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import load
import ours
from figures import proportional_mebibytes, spread
from kube import Client, Starter
from servers import Servers
from workload import WORKLOADS, Workload

WRITERS = 16
UPDATES = 1000
WATCHERS = 100
WATCHED_CHANGES = 100
LISTS = 3
CREATES = "Creates per second"
PATCHES = "Patches per second"
WHOLE_LIST = "List, ms"
PAGED_LIST = "List in pages of 500, ms"
WATCH = "Watch latency, median, ms"
WATCH_TAIL = "Watch latency, 99th percentile, ms"
MEMORY = "PSS, MiB"


@dataclass
class Results:
    """Each run's value, by measure and number of objects."""

    figures: dict[tuple[str, int], list[float]] = field(default_factory=lambda: defaultdict(list))
    # The generator's own processor time, in percent of the time that passed.
    shares: dict[tuple[str, int], list[float]] = field(default_factory=lambda: defaultdict(list))


@dataclass
class Stage:
    """The measurements at one number of objects."""

    client: Client
    workload: Workload
    size: int
    results: Results

    def note(self, measure: str, value: float) -> None:
        self.results.figures[measure, self.size].append(value)

    @contextmanager
    def generating(self, measure: str) -> Iterator[None]:
        began, used = time.perf_counter(), time.process_time()
        yield
        share = (time.process_time() - used) / (time.perf_counter() - began)
        self.results.shares[measure, self.size].append(100 * share)

    def create(self, existing: int) -> None:
        items = map(self.workload.item, range(existing, self.size))
        path = self.workload.path
        self.write(CREATES, [load.encode(self.client, "POST", path, item) for item in items])

    def patches(self, count: int, purpose: str) -> list[bytes]:
        """Spread over all objects. Each changes something."""
        paths = [self.workload.item_path(n * self.size // count) for n in range(count)]
        changes = [self.workload.change(f"{purpose} {self.size} {n}") for n in range(count)]
        pairs = zip(paths, changes, strict=True)
        return [load.encode(self.client, "PATCH", path, change) for path, change in pairs]

    def write(self, measure: str, requests: list[bytes]) -> None:
        with load.pool(self.client, WRITERS) as writers, self.generating(measure):
            began = time.perf_counter()
            writers.write(requests)
            self.note(measure, len(requests) / (time.perf_counter() - began))

    def read(self, measure: str, query: str) -> None:
        times = []
        with closing(load.Connection(self.client)) as connection, self.generating(measure):
            for _ in range(LISTS):
                began = time.perf_counter()
                pages = load.pages(connection, f"{self.workload.path}?{query}")
                times.append(time.perf_counter() - began)
        if (listed := sum(len(json.loads(page)["items"]) for page in pages)) != self.size:
            raise ValueError(f"{measure}: {listed} objects of {self.size}")
        self.note(measure, 1000 * statistics.median(times))

    def watch(self) -> None:
        path = self.workload.path
        revision = self.client.get(f"{path}?limit=1")["metadata"]["resourceVersion"]
        request = load.encode(self.client, "GET", f"{path}?watch=true&resourceVersion={revision}")
        changes = self.patches(WATCHED_CHANGES, "watched")
        delays: list[float] = []
        with (
            load.pool(self.client, WATCHERS) as watchers,
            closing(load.Connection(self.client)) as writer,
        ):
            watchers.watch(request)
            for change in changes:
                with self.generating(WATCH):
                    delays += watchers.delays(writer, change)
                watchers.read_events()
                while not writer.has_answer():
                    writer.receive()
        self.note(WATCH, 1000 * statistics.median(delays))
        self.note(WATCH_TAIL, 1000 * statistics.quantiles(delays, n=100)[-1])


def run(start: Starter, workload: Workload, sizes: list[int], results: Results) -> None:
    with tempfile.TemporaryDirectory() as scratch, start(Path(scratch)) as (client, pids):
        workload.prepare(client)
        for existing, size in zip([0, *sizes], sizes, strict=False):
            stage = Stage(client, workload, size, results)
            stage.create(existing)
            stage.write(PATCHES, stage.patches(UPDATES, "patched"))
            # kube-apiserver answers this one from its cache, which is its fastest way.
            stage.read(WHOLE_LIST, "resourceVersion=0")
            stage.read(PAGED_LIST, "limit=500")
            stage.watch()
            stage.note(MEMORY, proportional_mebibytes(pids))


def print_table(title: str, columns: list[dict[tuple[str, int], list[float]]]) -> None:
    print(f"| {title} | Objects | capo-boot | Peer |\n|---|---|---|---|")
    measures = list(dict.fromkeys(measure for measure, _ in columns[0]))
    for key in sorted(columns[0], key=lambda key: measures.index(key[0])):
        digits = 1 if max(columns[0][key]) < 100 else 0
        cells = " | ".join(spread(column[key], digits) for column in columns)
        print(f"| {key[0]} | {key[1]:,} | {cells} |")
    print()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="capo-boot")
    parser.add_argument("servers", type=Path, help="the folder of etcd and kube-apiserver")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--objects", type=int, nargs="+", default=[1000, 10000])
    parser.add_argument("--kind", choices=WORKLOADS, default="custom")
    arguments = parser.parse_args()

    both = [Results(), Results()]
    with tempfile.TemporaryDirectory() as keys:
        starters: list[Starter] = [
            lambda scratch: ours.start(arguments.binary, scratch, "--no-controllers"),
            Servers.prepare(arguments.servers, Path(keys)).start,
        ]
        for _ in range(arguments.runs):
            for start, results in zip(starters, both, strict=True):
                run(start, WORKLOADS[arguments.kind], sorted(set(arguments.objects)), results)
    print_table(f"Median (range) of {arguments.runs}", [results.figures for results in both])
    print_table("The generator's use of a core, %, during", [results.shares for results in both])


if __name__ == "__main__":
    main()
