"""The images that a cluster needs, built as the lab builds its own."""

import hashlib
import shutil
from dataclasses import dataclass
from pathlib import Path

from . import lab

TOOL = lab.SOURCE / "nodes/image"


@dataclass
class Image:
    layout: Path

    @property
    def reference(self):
        return (self.layout / "ref").read_text().strip()

    @property
    def without_host(self):
        return self.reference.partition("/")[2]

    @property
    def digest(self):
        return digest_of((self.layout / "manifest.json").read_bytes())


def digest_of(manifest):
    return f"sha256:{hashlib.sha256(manifest).hexdigest()}"


def build(workspace, reference, tree, *command):
    layout = workspace.path / "images" / tree.name
    workspace.run(TOOL, "build", layout, reference, tree, *command)
    shutil.rmtree(tree)
    return Image(layout)


def of_the_lab():
    """kubeadm's, and the busybox that the stand-in charts run."""
    return [Image(layout) for layout in sorted((lab.LAB_DIR / "nodes/images").iterdir())]


def of_providers(cloud):
    built = []
    for provider in cloud.providers():
        tree = cloud.workspace.path / "trees" / provider["name"]
        tree.mkdir(parents=True)
        shutil.copy(cloud.go_tools / provider["name"], tree / "manager")
        built.append(build(cloud.workspace, provider["image"], tree, "/manager"))
    return built


def greeter(workspace, version):
    """For the chart of that name. Its file /version tells which image a pod runs."""
    tree = workspace.write(f"trees/greeter-{version}/version", version).parent
    return build(workspace, f"apps.test/demo/greeter:{version}", tree, "sleep", "infinity")
