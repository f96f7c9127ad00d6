"""What the benchmarks measure and print alike."""

import statistics
from contextlib import suppress
from pathlib import Path


def family(pid: int) -> list[int]:
    """The process and its descendants."""
    if not Path("/proc/thread-self/children").exists():
        raise RuntimeError("this kernel's /proc does not list children")
    children: list[str] = []
    with suppress(FileNotFoundError, ProcessLookupError):
        for thread in Path(f"/proc/{pid}/task").iterdir():
            with suppress(FileNotFoundError, ProcessLookupError):
                children += (thread / "children").read_text().split()
    return [pid, *(member for child in children for member in family(int(child)))]


def proportional_mebibytes(pids: list[int]) -> float:
    texts = [Path(f"/proc/{pid}/smaps_rollup").read_text() for pid in pids]
    lines = [line for text in texts for line in text.splitlines() if line.startswith("Pss:")]
    return sum(int(line.split()[1]) for line in lines) / 1024


def spread(values: list[float], digits: int) -> str:
    low, middle, high = min(values), statistics.median(values), max(values)
    return f"{middle:.{digits}f} ({low:.{digits}f} to {high:.{digits}f})"


def cell(values: list[float], digits: int) -> str:
    if len(values) > 1:
        return spread(values, digits)
    return f"{values[0]:.{digits}f}" if values else ""


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_heading(*titles: str) -> None:
    print_row(*titles)
    print("|---" * len(titles) + "|")
