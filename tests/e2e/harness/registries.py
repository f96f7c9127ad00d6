"""Debian's docker-registry: as the source of a bundle, and as a site's mirror."""

import contextlib
import secrets

from . import host_tools, images, lab
from .workspace import wait_until

SOURCE_PORT = 5002


@contextlib.contextmanager
def serve(workspace, name, port, tls=None, auth=None):
    settings = {
        "version": "0.1",
        "storage": {"filesystem": {"rootdirectory": str(workspace.path / name / "storage")}},
        "http": {"addr": f"{lab.ADDRESS}:{port}", "tls": tls or {}},
    }
    path = workspace.write(f"{name}/registry.yaml", settings | ({"auth": auth} if auth else {}))
    with workspace.start(host_tools.require("docker-registry"), "serve", path) as (_, log):
        wait_until(f"the {name} registry", lambda: "listening on" in log.read_text(), timeout=30)
        yield


@contextlib.contextmanager
def source(workspace, additions):
    """Yields its URL. It holds images without their hosts, and keeps them for its next start."""
    url = f"http://{lab.ADDRESS}:{SOURCE_PORT}"
    with serve(workspace, "source", SOURCE_PORT):
        layouts = [image.layout for image in additions]
        workspace.run(images.TOOL, "push-to", url, *layouts, timeout=300)
        yield url


class Mirror:
    """It has a name, a private CA, a password, and a path under which everything lives."""

    HOST = "mirror.site.test"
    PORT = 5443
    PLACE = f"{HOST}:{PORT}/site/k8s"
    USER = "robot"

    def __init__(self, workspace):
        self.workspace = workspace
        self.folder = workspace.path / "mirror"
        self.password = secrets.token_urlsafe()
        # skopeo wants a folder with nothing but the CA.
        self.ca = self.folder / "trust/ca.crt"

    def issue_certificate(self):
        self.ca.parent.mkdir(parents=True)
        ca_key, key, certificate = (self.folder / name for name in ("ca.key", "key", "certificate"))
        request = ["openssl", "req", "-x509", "-noenc", "-newkey", "rsa:2048"]
        self.workspace.run(*request, "-subj", "/CN=Site CA", "-keyout", ca_key, "-out", self.ca)
        request += ["-CA", self.ca, "-CAkey", ca_key, "-subj", f"/CN={self.HOST}"]
        request += ["-addext", f"subjectAltName=DNS:{self.HOST}"]
        request += ["-addext", "basicConstraints=CA:FALSE"]
        self.workspace.run(*request, "-keyout", key, "-out", certificate)
        return {"key": str(key), "certificate": str(certificate)}

    @contextlib.contextmanager
    def running(self):
        tls = self.issue_certificate()
        users = self.folder / "htpasswd"
        self.workspace.run(host_tools.require("htpasswd"), "-cbB", users, self.USER, self.password)
        auth = {"htpasswd": {"realm": "site", "path": str(users)}}
        lab.control("name", self.HOST)
        with serve(self.workspace, "mirror", self.PORT, tls, auth):
            yield self

    def settings(self):
        """For `mirror` in capo-boot.yaml."""
        return {
            "url": f"https://{self.PLACE}",
            "caFile": str(self.ca),
            "username": self.USER,
            "passwordFile": str(self.workspace.write("mirror/password", f"{self.password}\n")),
        }

    def digest(self, image):
        command = [host_tools.require("skopeo"), "inspect", "--raw", "--cert-dir", self.ca.parent]
        command += ["--creds", f"{self.USER}:{self.password}"]
        manifest = self.workspace.run(*command, f"docker://{self.PLACE}/{image.without_host}")
        return images.digest_of(manifest.stdout.encode())
