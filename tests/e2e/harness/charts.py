"""Our small charts, offered in each of the ways that a chart can arrive."""

import contextlib
import shutil
import sys

from . import ROOT, lab
from .workspace import wait_until

SOURCE = ROOT / "tests/e2e/charts"
VERSION = "1.0.0"
PORT = 8879


def package(workspace, name, folder):
    workspace.run("helm", "package", SOURCE / name, "--destination", folder)
    return workspace.path / folder / f"{name}-{VERSION}.tgz"


@contextlib.contextmanager
def in_repository(workspace, name):
    url = f"http://{lab.ADDRESS}:{PORT}"
    folder = package(workspace, name, "repository").parent
    workspace.run("helm", "repo", "index", folder, "--url", url)
    server = [sys.executable, "-u", "-m", "http.server", PORT, "-b", lab.ADDRESS, "-d", folder]
    with workspace.start(*server) as (_, log):
        wait_until("the chart repository", log.with_suffix(".out").read_text, timeout=30)
        yield {"repo": url, "name": name, "version": VERSION}


def in_registry(workspace, name):
    repository = f"oci://{lab.REGISTRY}/charts"
    workspace.run("helm", "push", package(workspace, name, "packages"), repository, "--plain-http")
    return {"repo": repository, "name": name, "version": VERSION, "plainHttp": True}


def in_directory(directory, name):
    shutil.copytree(SOURCE / name, directory / "charts" / name)
    return {"path": f"./charts/{name}"}


def write_stand_ins(cluster):
    """The CNI's and the cloud controller's pods, as plain manifests in addons/."""
    for name in ("cni", "cloud-controller"):
        options = ["--namespace", "kube-system", "--set", "mountCloudConfig=false"]
        rendered = cluster.workspace.run("helm", "template", SOURCE / name, *options)
        cluster.write(f"addons/{name}.yaml", rendered.stdout)
