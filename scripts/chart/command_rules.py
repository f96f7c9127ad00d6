"""The known differences in the nodes' commands."""

import hashlib
import re
from collections.abc import Iterator

from cases import dig
from comparison import Comparison, Rule

# Steps that do the same in other words: the digests of the chart's commands and of ours. Digests
# keep the chart's text out of this repository, and after any edit the two must be read again.
STEPS = {
    "point containerd at certs.d": ("5653e54e9d40", "a93695596d7b"),
    "expand Flatcar's variables": ("241016893e65", "3d70f619894b"),
    "add kube-proxy's settings": ("8f8ab58c338e", "661f5ad8f7ae"),
    "add kube-proxy's settings on Flatcar": ("151b9d690378", "c354ef9746ea"),
    "make the API server ask Keystone": ("c01ae9fdc051", "e46862b61d2b"),
    "prepare etcd's encryption": ("482b36ed05e1", "f4f23c52947f"),
}
MOST_COMMANDS_IN_A_STEP = 3
OUR_APT = "DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=300"
MAKE_PATCHES_FOLDER = "mkdir -p /etc/kubernetes/patches"


def digest(commands: list[str]) -> str:
    return hashlib.sha256("\n".join(commands).encode()).hexdigest()[:12]


def command_lists(case: Comparison) -> Iterator[tuple[list[str], list[str]]]:
    for chart, ours in case.nodes():
        for key in ("preKubeadmCommands", "postKubeadmCommands"):
            yield chart.get(key, []), ours.get(key, [])


def reworded_steps(case: Comparison) -> None:
    """Puts a step's name in place of its commands, so that the order is still compared."""
    for sides in command_lists(case):
        for side, commands in enumerate(sides):
            names = {digests[side]: name for name, digests in STEPS.items()}
            for length in range(1, MOST_COMMANDS_IN_A_STEP + 1):
                for start in reversed(range(len(commands))):
                    if name := names.get(digest(commands[start : start + length])):
                        commands[start : start + length] = [f"<{name}>"]


def flatcar_packages(case: Comparison) -> None:
    if case.flatcar and case.value("additionalPackages"):
        for chart, _ in command_lists(case):
            chart[:] = [
                command for command in chart if not re.match("apt (update|install) ", command)
            ]


def apt_get(case: Comparison) -> None:
    for _, ours in command_lists(case):
        for index, command in enumerate(ours):
            ours[index] = (
                "apt update -y" if command == "apt-get update" else command.replace(OUR_APT, "apt")
            )


def empty_folders(case: Comparison) -> None:
    """Writing a file makes its folder. Only kubeadm's patches need one that may have no file."""
    unneeded = {f"mkdir -p /etc/kubernetes/{name}" for name in ("webhooks", "keystone-auth")}
    for chart, ours in case.nodes():
        made = MAKE_PATCHES_FOLDER in ours.get("preKubeadmCommands", [])
        needed = dig(ours, "joinConfiguration.patches") is not None
        dropped = unneeded | ({MAKE_PATCHES_FOLDER} if made or not needed else set())
        for side in (chart, ours):
            commands = side.get("preKubeadmCommands", [])
            commands[:] = [command for command in commands if command not in dropped]


RULES = (
    Rule("Commands and mounts", reworded_steps),
    Rule("Flatcar", flatcar_packages),
    Rule("Commands and mounts", apt_get),
    Rule("Commands and mounts", empty_folders),
)
