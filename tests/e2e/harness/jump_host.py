"""A real sshd on a router, which is the only way from the hub into its subnet."""

import contextlib
import os
import signal
import subprocess

from . import host_tools, lab
from .workspace import wait_until

SETTING = "operator@gate:2222"


class JumpHost:
    def __init__(self, process, log):
        self.process = process
        self.log = log

    def logins(self):
        return self.log.read_text().count("Accepted publickey for operator")

    def kill_connections(self):
        """Returns how many there were. Each is a child of the listener, which goes on."""
        children = subprocess.run(["pgrep", "-P", str(self.process.pid)], capture_output=True)
        killed = 0
        for child in children.stdout.split():
            with contextlib.suppress(ProcessLookupError):
                os.kill(int(child), signal.SIGKILL)
                killed += 1
        return killed


@contextlib.contextmanager
def on_router(workspace, router):
    """From here on, the workspace's `ssh` knows this host and no other."""
    host_tools.require("sshd")
    folder = workspace.path / "jump-host"
    command = [lab.SCRIPT, "run-in", router, lab.SOURCE / "jump-host", folder]
    with workspace.start(*command) as (process, log):
        wait_until("sshd", lambda: "Server listening" in log.read_text(), timeout=30)
        workspace.environment["PATH"] = f"{folder}/bin:{workspace.environment['PATH']}"
        host = JumpHost(process, log)
        try:
            yield host
        finally:
            host.kill_connections()
