"""Measures what each side has to download: its programs, each stripped and compressed alike."""

import argparse
import hashlib
import subprocess
import sys
import tempfile
from pathlib import Path

import peer
from samples import OURS, PEER, append

COMPRESSOR = ["zstd", "-19", "-T0", "--stdout"]


def stripped(program: Path) -> bytes:
    """One without symbols stays as it is: strip refuses conda-forge's kube-apiserver."""
    sections = subprocess.run(["readelf", "--sections", program], capture_output=True, check=True)
    if b".symtab" not in sections.stdout:
        return program.read_bytes()
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(scratch) / program.name
        subprocess.run(["strip", "-o", copy, program], check=True)
        return copy.read_bytes()


def compressed_size(program: Path, cache: Path) -> int:
    """Compressing takes minutes, so sizes are kept by the digest of compressor and program."""
    compressor = subprocess.check_output([*COMPRESSOR, "--version"]) + repr(COMPRESSOR).encode()
    content = stripped(program)
    known = cache / hashlib.sha256(compressor + content).hexdigest()
    if not known.exists():
        print(f"Compressing {program.name}", file=sys.stderr)
        known.write_text(str(len(subprocess.check_output(COMPRESSOR, input=content))))
    return int(known.read_text())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("samples", type=Path, help="the file to add to")
    parser.add_argument("cache", type=Path, help="a folder for the sizes")
    parser.add_argument("binary", type=Path, help="capo-boot")
    parser.add_argument("servers", type=Path, help="the folder of etcd and kube-apiserver")
    parser.add_argument("tools", type=Path, help="the folder of the stock managers and clusterctl")
    arguments = parser.parse_args()

    arguments.cache.mkdir(parents=True, exist_ok=True)
    peers = peer.programs(arguments.servers, arguments.tools)
    for side, programs in ((OURS, [arguments.binary]), (PEER, peers)):
        size = sum(compressed_size(program, arguments.cache) for program in programs)
        append(arguments.samples, side, {"download": size / 1e6})


if __name__ == "__main__":
    main()
