"""Finds the cases that hold values, and says what each side is given."""

import copy
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

Json = dict[str, Any]

ROOT = Path(__file__).resolve().parents[2]
# The second folder sets the keys that the first leaves out.
FOLDERS = (ROOT / "tests/inputs", ROOT / "scripts/chart/cases")
UMBRELLA = "openstack-cluster"

# Keys and flags that neither side is given, since the chart would leave nothing to compare with.
LEFT_OUT = {
    "clusterNetworking.controlPlaneNodesSecurityGroupRules": "the chart fails on it",
    "machineSSHKeyName=007": "the chart makes a number of it, which the API server refuses",
}

# The chart reads no clouds.yaml and no OS_* variable, so both sides get a login as values.
LOGIN = {
    "auth_type": "v3applicationcredential",
    "auth": {
        "auth_url": "https://keystone.example.org:5000",
        "application_credential_id": "made-up-id",
        "application_credential_secret": "made-up-secret",
    },
}


@dataclass(frozen=True)
class Case:
    name: str
    values: Json
    flags: list[str]
    left_out: list[str]


class Loader(yaml.SafeLoader):
    """Keeps digits such as 007 as text, so that writing the values out again changes none."""

    def integer(self, node: yaml.ScalarNode) -> int | str:
        padded = len(node.value) > 1 and node.value.startswith("0")
        return str(node.value) if padded else self.construct_yaml_int(node)


Loader.add_constructor("tag:yaml.org,2002:int", Loader.integer)


def find_cases() -> tuple[dict[str, Case], dict[str, str]]:
    """Gives the cases by name, and the reason why each other one is none."""
    cases, skipped = {}, {}
    for file in sorted(file for folder in FOLDERS for file in folder.glob("*/cluster.yaml")):
        name, text = file.parent.name, file.read_text()
        expectation = file.with_name("expect.yaml")
        expect = yaml.safe_load(expectation.read_text()) if expectation.exists() else {}
        if any(line.startswith("kind:") for line in text.splitlines()):
            skipped[name] = "manifests, not values"
        elif expect.get("exit"):
            skipped[name] = "bad input on purpose"
        else:
            cases[name] = make_case(name, yaml.load(text, Loader), expect.get("args", []))
    return cases, skipped


def make_case(name: str, written: Json, arguments: list[str]) -> Case:
    values = written.get(UMBRELLA, written)
    values.setdefault("clouds", {"openstack": copy.deepcopy(LOGIN)})
    left_out = [f"{key}: {reason}" for key, reason in LEFT_OUT.items() if remove(values, key)]
    flags = []
    for flag, text in zip(arguments[::2], arguments[1::2], strict=True):
        if flag not in ("--set", "--set-string"):
            continue
        for assignment in text.replace(f"{UMBRELLA}.", "").split(","):
            if assignment in LEFT_OUT:
                left_out.append(f"{assignment}: {LEFT_OUT[assignment]}")
            else:
                flags += [flag, assignment]
    return Case(name, values, flags, left_out)


def remove(values: Json, key: str) -> bool:
    parent, _, last = key.rpartition(".")
    return (dig(values, parent) or {}).pop(last, None) is not None


def dig(tree: Any, path: str) -> Any:
    """Gives what is at a dotted path, or None."""
    for key in path.split("."):
        tree = tree.get(key) if isinstance(tree, dict) else None
    return tree
