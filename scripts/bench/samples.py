"""The file in which the comparison with the peer gathers its samples, a line of JSON each."""

import json
from collections import defaultdict
from pathlib import Path

OURS, PEER = "capo-boot", "peer"

# Each run's value, by measure and side.
Samples = dict[tuple[str, str], list[float]]


def append(file: Path, side: str, figures: dict[str, float]) -> None:
    with file.open("a") as lines:
        print(json.dumps({"side": side, "figures": figures}), file=lines)


def read(file: Path) -> Samples:
    samples: Samples = defaultdict(list)
    for sample in map(json.loads, file.read_text().splitlines()):
        for measure, value in sample["figures"].items():
            samples[measure, sample["side"]].append(value)
    return dict(samples)
