"""Starts Debian's docker-registry on loopback, and fills it with made-up images."""

import gzip
import hashlib
import io
import json
import os
import shutil
import subprocess
import tarfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.request import Request, urlopen

from kube import until

MANIFEST = "application/vnd.oci.image.manifest.v1+json"
CONFIG = "application/vnd.oci.image.config.v1+json"
LAYER = "application/vnd.oci.image.layer.v1.tar+gzip"


def digest(content: bytes) -> str:
    return f"sha256:{hashlib.sha256(content).hexdigest()}"


def random_tar(size: int) -> bytes:
    output, entry = io.BytesIO(), tarfile.TarInfo("noise")
    entry.size = size
    with tarfile.open(fileobj=output, mode="w") as archive:
        archive.addfile(entry, io.BytesIO(os.urandom(size)))
    return output.getvalue()


@dataclass
class Registry:
    host: str

    def name_of(self, image: str) -> str:
        """As in a mirror, which drops the image's host."""
        return f"{self.host}/{image.split('/', 1)[1]}"

    def add_image(self, image: str, layer_sizes: list[int]) -> None:
        layers, diff_ids = [], []
        for size in layer_sizes:
            content = random_tar(size)
            diff_ids.append(digest(content))
            # Real gzip, or skopeo would spend its time compressing.
            layers.append(self._add_blob(image, LAYER, gzip.compress(content, compresslevel=0)))
        rootfs = {"type": "layers", "diff_ids": diff_ids}
        config = json.dumps({"os": "linux", "architecture": "amd64", "rootfs": rootfs})
        manifest = {
            "schemaVersion": 2,
            "mediaType": MANIFEST,
            "config": self._add_blob(image, CONFIG, config.encode()),
            "layers": layers,
        }
        body, headers = json.dumps(manifest).encode(), {"Content-Type": MANIFEST}
        urlopen(Request(self._manifest_url(image), body, headers, method="PUT")).close()

    def digest_of(self, image: str) -> str:
        with urlopen(Request(self._manifest_url(image), headers={"Accept": MANIFEST})) as reply:
            return digest(reply.read())

    def _add_blob(self, image: str, media_type: str, content: bytes) -> dict[str, object]:
        with urlopen(Request(f"{self._url(image)}/blobs/uploads/", method="POST")) as reply:
            location, name = reply.headers["Location"], digest(content)
        headers = {"Content-Type": "application/octet-stream"}
        urlopen(Request(f"{location}&digest={name}", content, headers, method="PUT")).close()
        return {"mediaType": media_type, "digest": name, "size": len(content)}

    def _url(self, image: str) -> str:
        return f"http://{self.host}/v2/{image.split('/', 1)[1].rsplit(':', 1)[0]}"

    def _manifest_url(self, image: str) -> str:
        return f"{self._url(image)}/manifests/{image.rsplit(':', 1)[1]}"


@contextmanager
def start(folder: Path, port: int) -> Iterator[Registry]:
    """An empty registry. Its folder is removed afterwards."""
    host, config = f"127.0.0.1:{port}", folder / "config.yaml"
    folder.mkdir()
    storage = {"filesystem": {"rootdirectory": str(folder)}}
    config.write_text(json.dumps({"version": "0.1", "storage": storage, "http": {"addr": host}}))
    command = ["docker-registry", "serve", str(config)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            until(lambda: urlopen(f"http://{host}/v2/").read())
            yield Registry(host)
        finally:
            process.terminate()
    shutil.rmtree(folder)
