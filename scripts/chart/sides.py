"""Renders a case with the chart and with capo-boot."""

import base64
import json
import shutil
from pathlib import Path

import webhooks
import yaml
from cases import Case, Json, dig
from programs import run

ETCD_KEY = base64.b64encode(b"a made-up key of thirty-two byte").decode()


def copy_chart(chart: Path, home: Path) -> Path:
    """Copies the chart and its dependency, without the templates of add-ons and the autoscaler.

    `render` prints nothing to compare those with, and Helm would ask `serve` for their kinds.
    """
    copy = shutil.copytree(chart, home / "chart", ignore=shutil.ignore_patterns("charts"))
    inside = chart / "charts/cluster-addons"
    addons = inside if inside.exists() else chart.parent / "cluster-addons"
    shutil.copytree(addons, copy / "charts/cluster-addons")
    shutil.rmtree(copy / "charts/cluster-addons/templates")
    shutil.rmtree(copy / "templates/autoscaler")
    return copy


def write_values(case: Case, home: Path) -> Path:
    file = home / "cases" / case.name / "cluster.yaml"
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(json.dumps(case.values))
    return file


def from_chart(case: Case, chart: Path, home: Path) -> list[Json]:
    namespace = f"chart-{case.name}"
    webhooks.create_namespace(namespace, home)
    flags = ["--namespace", namespace, "--values", str(write_values(case, home)), *case.flags]
    if dig(case.values, "etcd.encryption.enabled"):
        # The chart looks the key up in a live cluster, and `serve` is one.
        metadata = {"name": f"{case.name}-etcd-key", "namespace": namespace}
        key = {"apiVersion": "v1", "kind": "Secret", "metadata": metadata}
        webhooks.create([{**key, "data": {"key": ETCD_KEY}}], home)
        flags.append("--dry-run=server")
    text = run("helm", "template", case.name, chart, *flags, home=home)
    return webhooks.convert(parse(text), namespace, home)


def from_capo_boot(case: Case, binary: Path, extra_flags: list[str], home: Path) -> list[Json]:
    namespace = f"ours-{case.name}"
    webhooks.create_namespace(namespace, home)
    folder = write_values(case, home).parent
    text = run(binary, "render", folder, "--show-secrets", *case.flags, *extra_flags, home=home)
    return webhooks.convert(parse(text), namespace, home)


def parse(text: str) -> list[Json]:
    return [item for item in yaml.safe_load_all(text) if item]
