"""One case's objects from both sides, as the rules see them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from cases import Case, Json, dig
from fields import ABSENT, show


@dataclass
class Comparison:
    """Each side maps `Kind/name` to an object."""

    case: Case
    chart: dict[str, Json]
    ours: dict[str, Json]

    def value(self, path: str) -> Any:
        return dig(self.case.values, path)

    @property
    def flatcar(self) -> bool:
        return bool(self.value("osDistro") == "flatcar")

    @property
    def prefix(self) -> str:
        return str(self.value("projectPrefix") or "capi.stackhpc.com")

    def both(self, start: str, path: str) -> Iterator[tuple[Any, Any]]:
        """Gives what is at `path` in the objects whose `Kind/name` starts so, if both have it."""
        for name in self.chart.keys() & self.ours.keys():
            chart, ours = dig(self.chart[name], path), dig(self.ours[name], path)
            if name.startswith(start) and chart is not None and ours is not None:
                yield chart, ours

    def control_plane(self) -> Iterator[tuple[Json, Json]]:
        return self.both("KubeadmControlPlane/", "spec.kubeadmConfigSpec")

    def nodes(self) -> Iterator[tuple[Json, Json]]:
        yield from self.control_plane()
        yield from self.both("KubeadmConfigTemplate/", "spec.template.spec")

    def groups(self) -> Iterator[tuple[str, Json]]:
        """Gives each group's own values, by the name of its machine template."""
        for group in self.value("nodeGroups") or []:
            yield f"OpenStackMachineTemplate/{self.case.name}-{group['name']}-H", group


@dataclass(frozen=True)
class Rule:
    """Removes one known difference, and only where it has the exact form that is known."""

    row: str
    apply: Callable[[Comparison], None]


def drop(tree: Json | None, key: str, expected: Any) -> bool:
    """Removes a field if it has the expected value. Any other value stays, and is reported."""
    if tree is None or show(tree.get(key, ABSENT)) != show(expected):
        return False
    del tree[key]
    return True


def drop_if_empty(tree: Json, key: str) -> None:
    if not tree.get(key):
        tree.pop(key, None)
