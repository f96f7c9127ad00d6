"""Debian's servers and clients that some scenarios need on this machine."""

import contextlib
import os
import subprocess
from pathlib import Path

PACKAGES = {
    "/usr/bin/docker-registry": "docker-registry",
    "/usr/bin/htpasswd": "apache2-utils",
    "/usr/bin/skopeo": "skopeo",
    "/usr/bin/tinyproxy": "tinyproxy-bin",
    "/usr/lib/dracut/modules.d/30ignition/ignition": "ignition",
    "/usr/sbin/sshd": "openssh-server",
}
SERVICES = {"docker-registry": "docker-registry", "openssh-server": "ssh"}
POLICY = Path("/usr/sbin/policy-rc.d")


@contextlib.contextmanager
def no_service_starts():
    """Debian starts a server as it installs it. A machine that has a policy keeps its own."""
    if POLICY.exists():
        yield
        return
    POLICY.write_text("#!/bin/sh\nexit 101\n")
    try:
        POLICY.chmod(0o755)
        yield
    finally:
        POLICY.unlink()


def require(name):
    """Returns the program's path, after installing it if it is missing."""
    (path,) = (path for path in PACKAGES if Path(path).name == name)
    if not Path(path).exists():
        install(PACKAGES[path])
    return path


def install(package):
    apt = ["apt-get", "-o", "DPkg::Lock::Timeout=600"]
    environment = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
    subprocess.run([*apt, "update"], check=True)
    with no_service_starts():
        command = [*apt, "install", "--yes", "--no-install-recommends", package]
        subprocess.run(command, env=environment, check=True)
    if service := SERVICES.get(package):
        subprocess.run(["update-rc.d", service, "disable"], check=True)
        subprocess.run(["invoke-rc.d", service, "stop"], check=True)
