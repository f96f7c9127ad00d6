"""Tells which keys of the schema the cases set."""

import json
from collections.abc import Iterator
from typing import Any

from cases import ROOT, UMBRELLA, Json

# Add-ons are no Cluster API objects, and the umbrella's key only repeats all the others.
OUTSIDE = ("addons", UMBRELLA)


def read_schema() -> Json:
    schema: Json = json.loads((ROOT / "manifests/values.schema.json").read_text())
    for key in OUTSIDE:
        del schema["properties"][key]
    return schema


def children(schema: Json) -> Iterator[tuple[str, Json]]:
    """`*` stands for a list's item or a name of the user's choice."""
    yield from schema.get("properties", {}).items()
    for keyword in ("items", "additionalProperties"):
        if isinstance(schema.get(keyword), dict):
            yield "*", schema[keyword]
    for choice in schema.get("anyOf", []):
        yield from children(choice)


def all_keys(schema: Json, path: str = "") -> set[str]:
    """Gives the keys that have no named key below them."""
    below = {key for name, child in children(schema) for key in all_keys(child, f"{path}.{name}")}
    return below or (set() if path.endswith("*") else {path[1:]})


def keys_set(schema: Json, value: Any, path: str = "") -> set[str]:
    if value is None or value in ([], {}):
        return set()
    found = {path[1:]}
    for name, child in children(schema):
        if name == "*" and isinstance(value, dict | list):
            for item in value.values() if isinstance(value, dict) else value:
                found |= keys_set(child, item, f"{path}.*")
        elif isinstance(value, dict):
            found |= keys_set(child, value.get(name), f"{path}.{name}")
    return found
