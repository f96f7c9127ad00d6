"""Reshapes objects so that they can be compared field by field, and compares them."""

import base64
import json
import tomllib
from collections.abc import Iterator
from typing import Any

import yaml
from cases import Json

# Lists whose order means nothing, and the field that tells their items apart.
KEYED_BY = {
    "files": "path",
    "extraArgs": "name",
    "kubeletExtraArgs": "name",
    "extraVolumes": "mountPath",
    "serverMetadata": "key",
}
ABSENT = object()


def essence(stored: Json) -> Json:
    """Keeps what the renderer decided, without what the server added."""
    kept: Json = {key: stored[key] for key in stored.keys() - {"metadata", "data", "status"}}
    kept["metadata"] = {key: stored["metadata"].get(key, {}) for key in ("labels", "annotations")}
    for key, data in stored.get("data", {}).items():
        kept.setdefault("data", {})[key] = parse(key, base64.b64decode(data).decode())
    return {key: value if key == "data" else reshape(key, value) for key, value in kept.items()}


def reshape(key: str, value: Any) -> Any:
    if isinstance(value, dict):
        return {name: reshape(name, item) for name, item in value.items()}
    if not isinstance(value, list):
        return value
    items = [open_file(item) if key == "files" else reshape("", item) for item in value]
    if key not in KEYED_BY:
        return items
    keyed = {item[KEYED_BY[key]]: item for item in items}
    # With a repeated name, the order does matter.
    return keyed if len(keyed) == len(items) else items


def open_file(file: Json) -> Json:
    if "content" not in file:
        return file
    # This one is appended to kubeadm's file, so without its separator it means something else.
    if "kube-proxy" in file["path"] and not file["content"].startswith("---\n"):
        return file
    return {**file, "content": parse(file["path"], file["content"])}


def parse(name: str, text: str) -> Any:
    """Reads a file as its consumer does. One that cannot be read so stays text."""
    try:
        if name.endswith((".yaml", ".yml")):
            return yaml.safe_load(text)
        if name.endswith(".toml"):
            content = tomllib.loads(text)
            if "host" in content:
                # containerd tries the mirrors in the file's order.
                content["host"] = [{"url": url, **host} for url, host in content["host"].items()]
            return content
    except (yaml.YAMLError, tomllib.TOMLDecodeError):
        pass
    return text


def pairs(chart: Any, ours: Any, path: str = "") -> Iterator[tuple[str, Any, Any]]:
    """Gives each field's path and its two values, equal or not."""
    if isinstance(chart, dict) and isinstance(ours, dict):
        for key in sorted(chart.keys() | ours.keys()):
            step = f".{key}" if key.isalnum() else f"[{key}]"
            yield from pairs(chart.get(key, ABSENT), ours.get(key, ABSENT), path + step)
    elif isinstance(chart, list) and isinstance(ours, list) and len(chart) == len(ours) > 0:
        for index, both in enumerate(zip(chart, ours, strict=True)):
            yield from pairs(*both, f"{path}[{index}]")
    else:
        yield path, chart, ours


def show(value: Any) -> str:
    """Also the test of equality, since Python holds 1 and True to be equal."""
    return "absent" if value is ABSENT else json.dumps(value, sort_keys=True)
