"""Each test module is one scenario. Its tests share a workspace and run in the order written."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

pytest.register_assert_rewrite("harness")

from harness import ROOT  # noqa: E402
from harness.lab import LAB_DIR, Lab, control  # noqa: E402
from harness.workspace import Workspace  # noqa: E402

RUNS = Path(os.environ.get("E2E_RUNS", ROOT / "target/e2e"))
GO_TOOLS = Path(os.environ.get("E2E_GO_TOOLS", ROOT / "target/tools"))
kept = []


@pytest.fixture(scope="module")
def must_keep(request):
    """Tells whether the scenario's files and cluster are still wanted."""
    failures = request.session.testsfailed
    return lambda: request.session.testsfailed > failures or bool(os.environ.get("E2E_KEEP"))


@pytest.fixture(scope="module")
def workspace(request, must_keep):
    workspace = Workspace(RUNS / request.path.stem.removeprefix("test_"))
    yield workspace
    if must_keep():
        kept.append(workspace.path)
    else:
        shutil.rmtree(workspace.path)


@pytest.fixture(scope="session")
def go_tools():
    subprocess.run([ROOT / "scripts/build-go-tools", GO_TOOLS], check=True)
    return GO_TOOLS


@pytest.fixture(scope="module")
def bare_cloud(workspace, go_tools, must_keep):
    """The lab, without the providers' images."""
    lab = Lab(workspace, go_tools)
    lab.start_empty()
    yield lab
    if must_keep():
        shutil.copytree(LAB_DIR / "log", workspace.path / "lab-log")
    else:
        control("down")


@pytest.fixture(scope="module")
def cloud(bare_cloud):
    bare_cloud.publish_providers()
    return bare_cloud


def pytest_terminal_summary(terminalreporter):
    for path in kept:
        terminalreporter.write_line(f"Files and logs are kept in {path}")
