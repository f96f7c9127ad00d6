"""Times `bundle create`, `verify` and `push`, and measures their memory, beside skopeo."""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import registry
import yaml
from figures import spread
from registry import Registry

EXAMPLE = Path(__file__).parents[2] / "manifests/examples/minimal/cluster.yaml"
BIG_IMAGE = "registry.example/bench/big:1"
KUBEADM_IMAGE = "registry.k8s.io/pause:3.10"
LAYERS = 10
SOURCE_PORT, TARGET_PORT = 5000, 5001


class Sample(NamedTuple):
    seconds: float
    mebibytes: float


@dataclass
class Bench:
    binary: Path
    scratch: Path
    source: Registry

    def prepare(self, size: int) -> None:
        """Writes the cluster's directory and a stand-in for kubeadm, and fills the source."""
        values = yaml.safe_load(EXAMPLE.read_text()) | {"addons": {"enabled": False}}
        (self.scratch / "demo").mkdir()
        (self.scratch / "demo/cluster.yaml").write_text(yaml.safe_dump(values))
        (self.scratch / "demo/capo-boot.yaml").write_text(f"extraImages: [{BIG_IMAGE}]\n")
        kubeadm = self.scratch / "kubeadm"
        kubeadm.write_text(
            "#!/bin/sh\ncase $1 in\n"
            f"version) echo v{values['kubernetesVersion']} ;;\n"
            f"config) echo {KUBEADM_IMAGE} ;;\nesac\n"
        )
        kubeadm.chmod(0o755)
        version = json.loads(subprocess.check_output([self.binary, "version", "-o", "json"]))
        for image in {KUBEADM_IMAGE, *(provider["image"] for provider in version["providers"])}:
            self.source.add_image(image, [1000])
        self.source.add_image(BIG_IMAGE, [size // LAYERS] * LAYERS)

    def ours(self) -> dict[str, Sample]:
        file, demo, kubeadm = (self.scratch / name for name in ("ours.tar", "demo", "kubeadm"))
        bundle: list[str | Path] = [self.binary, "bundle"]
        origin: list[str | Path] = ["--from", f"http://{self.source.host}", "--kubeadm", kubeadm]
        create = self.measure(*bundle, "create", demo, "-o", file, *origin)
        verify = self.measure(*bundle, "verify", file)
        with registry.start(self.scratch / "target", TARGET_PORT) as target:
            push = self.measure(*bundle, "push", file, "--to", f"http://{target.host}")
            self.require_copy_in(target)
        file.unlink()
        return {"create": create, "verify": verify, "push": push}

    def skopeo(self) -> dict[str, Sample]:
        file, unpacked = self.scratch / "skopeo.tar", self.scratch / "unpacked"
        archive = f"oci-archive:{file}:{BIG_IMAGE}"
        copy = ["skopeo", "--insecure-policy", f"--tmpdir={self.scratch}", "copy"]
        copy += ["--preserve-digests", "--src-tls-verify=false", "--dest-tls-verify=false"]
        create = self.measure(*copy, f"docker://{self.source.name_of(BIG_IMAGE)}", archive)
        verify = self.measure(*copy, archive, f"dir:{unpacked}")
        shutil.rmtree(unpacked)
        with registry.start(self.scratch / "target", TARGET_PORT) as target:
            push = self.measure(*copy, archive, f"docker://{target.name_of(BIG_IMAGE)}")
            self.require_copy_in(target)
        file.unlink()
        return {"create": create, "verify": verify, "push": push}

    def require_copy_in(self, target: Registry) -> None:
        if target.digest_of(BIG_IMAGE) != self.source.digest_of(BIG_IMAGE):
            sys.exit("the pushed image has another digest")

    def measure(self, *command: str | Path) -> Sample:
        """Through GNU time, since a child of ours would inherit our own peak."""
        peak = self.scratch / "peak"
        environment = {"PATH": os.environ["PATH"], "HOME": str(self.scratch)}
        # So that no command pays for the writes of the one before.
        os.sync()
        began = time.perf_counter()
        ended = subprocess.run(
            ["time", "--format=%M", f"--output={peak}", *command],
            env=environment,
            capture_output=True,
            text=True,
            check=False,
        )
        seconds = time.perf_counter() - began
        if ended.returncode:
            sys.exit(f"{' '.join(map(str, command))} failed:\n{ended.stderr}")
        return Sample(seconds, int(peak.read_text()) / 1024)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="capo-boot")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--gigabytes", type=float, default=5)
    arguments = parser.parse_args()
    size = int(arguments.gigabytes * 1e9)

    os.environ["no_proxy"] = "*"
    with (
        tempfile.TemporaryDirectory() as scratch,
        registry.start(Path(scratch) / "source", SOURCE_PORT) as source,
    ):
        bench = Bench(arguments.binary, Path(scratch), source)
        bench.prepare(size)
        rounds = [
            {"capo-boot": bench.ours(), "skopeo": bench.skopeo()} for _ in range(arguments.runs)
        ]

    title = f"Median (range) of {arguments.runs}, {arguments.gigabytes:g} GB"
    print(f"| {title} | Seconds | MB/s | Peak RSS, MiB |\n|---|---|---|---|")
    for step in ("create", "verify", "push"):
        for tool in ("capo-boot", "skopeo"):
            samples = [measured[tool][step] for measured in rounds]
            seconds = spread([sample.seconds for sample in samples], 1)
            throughput = spread([size / 1e6 / sample.seconds for sample in samples], 0)
            memory = spread([sample.mebibytes for sample in samples], 0)
            print(f"| {step}, {tool} | {seconds} | {throughput} | {memory} |")


if __name__ == "__main__":
    main()
