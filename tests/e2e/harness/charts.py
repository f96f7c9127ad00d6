"""Our small charts, offered in each of the ways that a chart can arrive."""

import contextlib
import shutil
import sys

from . import ROOT, lab
from .workspace import wait_until

SOURCE = ROOT / "tests/e2e/charts"
VERSION = "1.0.0"
PORT = 8879
REPOSITORY = "repository"
REPOSITORY_URL = f"http://{lab.ADDRESS}:{PORT}"


def package(workspace, name, folder, version=VERSION):
    workspace.run("helm", "package", SOURCE / name, "--destination", folder, "--version", version)
    return workspace.path / folder / f"{name}-{version}.tgz"


def address(name, version=VERSION):
    return {"repo": REPOSITORY_URL, "name": name, "version": version}


@contextlib.contextmanager
def repository(workspace):
    """Serves all that has been packaged into REPOSITORY."""
    folder = workspace.path / REPOSITORY
    workspace.run("helm", "repo", "index", folder, "--url", REPOSITORY_URL)
    server = [sys.executable, "-u", "-m", "http.server", PORT, "-b", lab.ADDRESS, "-d", folder]
    with workspace.start(*server) as (_, log):
        wait_until("the chart repository", log.with_suffix(".out").read_text, timeout=30)
        yield


@contextlib.contextmanager
def in_repository(workspace, name):
    package(workspace, name, REPOSITORY)
    with repository(workspace):
        yield address(name)


def in_registry(workspace, name):
    repository = f"oci://{lab.REGISTRY}/charts"
    workspace.run("helm", "push", package(workspace, name, "packages"), repository, "--plain-http")
    return {"repo": repository, "name": name, "version": VERSION, "plainHttp": True}


def in_directory(directory, name):
    shutil.copytree(SOURCE / name, directory / "charts" / name)
    return {"path": f"./charts/{name}"}


def stand_in_addons(cni, cloud_controller):
    """`addons` with these two charts, and with the other defaults off."""
    return {
        "cni": {"calico": {"chart": cni}},
        "openstack": {"ccm": {"chart": cloud_controller}, "csiCinder": {"enabled": False}},
        "metricsServer": {"enabled": False},
    }


def write_stand_ins(cluster):
    """The CNI's and the cloud controller's pods, as plain manifests in addons/."""
    for name in ("cni", "cloud-controller"):
        options = ["--namespace", "kube-system", "--set", "mountCloudConfig=false"]
        rendered = cluster.workspace.run("helm", "template", SOURCE / name, *options)
        cluster.write(f"addons/{name}.yaml", rendered.stdout)
