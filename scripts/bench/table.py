"""Prints the samples of the comparison with the peer as Markdown."""

import statistics
import sys
from pathlib import Path
from typing import NamedTuple

from figures import cell, print_heading, print_row
from samples import OURS, PEER, Samples, read


class Row(NamedTuple):
    title: str
    measure: str
    digits: int
    # The highest ratio that is aimed at.
    target: float | None
    # The peer's, where it has no such measure.
    against: str | None = None


ROWS = [
    Row("Exec to a first Cluster reconciled, s", "start", 2, 1 / 10),
    Row("The same at the first start, with unpacking, s", "first start", 2, None, "start"),
    Row("PSS of all processes then, MiB", "memory", 0, 1 / 5),
    Row("Download, MB", "download", 1, 1 / 2),
    Row("`up`, s", "up", 1, 0.8),
    Row("`down`, s", "down", 1, 1 / 8),
]


def print_ratios(samples: Samples) -> None:
    print_heading("Median (range)", "Runs", "capo-boot", "Peer", "Ratio", "Target", "Met")
    for row in ROWS:
        ours = samples.get((row.measure, OURS), [])
        peers = samples.get((row.against or row.measure, PEER), [])
        if not (ours or peers):
            continue
        ratio = statistics.median(ours) / statistics.median(peers) if ours and peers else None
        print_row(
            row.title,
            len(ours or peers),
            cell(ours, row.digits),
            cell(peers, row.digits),
            f"{ratio:.3f}" if ratio else "",
            row.target or "",
            ("yes" if ratio <= row.target else "no") if ratio and row.target else "",
        )


def print_phases(samples: Samples, command: str) -> None:
    """A phase has the measures COMMAND/PHASE/began and COMMAND/PHASE/ended."""
    rows = []
    for (measure, side), began in samples.items():
        if measure.startswith(f"{command}/") and measure.endswith("/began"):
            phase = measure.split("/")[1]
            ended = samples[f"{command}/{phase}/ended", side]
            lasted = [end - start for start, end in zip(began, ended, strict=True)]
            rows.append((side, statistics.median(began), statistics.median(ended), phase, lasted))
    if rows:
        print()
        print_heading(f"`{command}`, median seconds", "Phase", "From", "To", "Lasts (range)")
    for side, start, end, phase, lasted in sorted(rows):
        print_row(side, phase, f"{start:.1f}", f"{end:.1f}", cell(lasted, 1))


def main() -> None:
    samples = read(Path(sys.argv[1]))
    print_ratios(samples)
    for command in ("up", "down"):
        print_phases(samples, command)


if __name__ == "__main__":
    main()
