"""licences.py TARGET OUT_DIR: copies the licence texts of all that is in TARGET's binary.

It uses only Python 3.9's standard library, which macOS has.
"""

from __future__ import annotations

import json
import os
import re
import subprocess
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
LICENCE = re.compile(r"(un)?licen[sc]e|copying|copyright", re.IGNORECASE)
COMPANION = re.compile(r"notice|patents", re.IGNORECASE)
SOURCE_SUFFIXES = {".c", ".go", ".h", ".py", ".rs", ".sh"}

# Crates that are published with no text, and the licence that each declared when it was listed.
TEXTLESS_CRATES = {
    "cel": "MIT",
    "kube": "Apache-2.0",
    "kube-client": "Apache-2.0",
    "kube-core": "Apache-2.0",
    "kube-runtime": "Apache-2.0",
    "tonic-prost": "MIT",
}
# Modules with no text, whose files' headers refer to Go's own.
FORKS_OF_GO = {"github.com/ajeddeloh/go-json"}
# Modules whose YAML embedded/capi/cmd/components puts into the binary, by the module that pins it.
YAML_SOURCES = {
    "capi": ["sigs.k8s.io/cluster-api"],
    "capo": [
        "sigs.k8s.io/cluster-api-provider-openstack",
        "github.com/k-orc/openstack-resource-controller/v2",
    ],
}


@dataclass
class Work:
    """A piece of someone else's software."""

    folder: str
    source: str
    texts: dict[Path, bytes]
    note: str = ""


def output(*command: str, **variables: str) -> str:
    environment = {**os.environ, **variables}
    return subprocess.check_output(command, cwd=ROOT, env=environment, encoding="utf-8").strip()


def texts_among(files: Iterable[Path], top: Path) -> dict[Path, bytes]:
    return {
        file.relative_to(top): file.read_bytes()
        for file in files
        if (LICENCE.match(file.name) or COMPANION.match(file.name))
        and file.suffix not in SOURCE_SUFFIXES
        and file.is_file()
    }


def has_licence(texts: dict[Path, bytes]) -> bool:
    """A text further down may cover only something vendored."""
    return any(len(path.parts) == 1 and LICENCE.match(path.name) for path in texts)


def rust_documents() -> Path:
    return Path(output("rustc", "--print", "sysroot")) / "share/doc/rust"


def standard_texts(*licences: str) -> dict[Path, bytes]:
    folder = rust_documents() / "licenses"
    return {Path(f"LICENSE-{name}"): (folder / f"{name}.txt").read_bytes() for name in licences}


def crates(target: str) -> Iterator[Work]:
    selection = ["--locked", "--features=etcd"]
    # Unlike `cargo metadata`, this leaves out what only tests, macros and build scripts use.
    tree = output(
        *["cargo", "tree", *selection, f"--target={target}", "--package=capo-boot"],
        *["--edges=normal,no-proc-macro", "--prefix=none", "--color=never"],
    )
    linked = {(words[0], words[1]) for words in map(str.split, tree.splitlines())}
    metadata = json.loads(
        output("cargo", "metadata", *selection, f"--filter-platform={target}", "--format-version=1")
    )
    packages = {(each["name"], f"v{each['version']}"): each for each in metadata["packages"]}
    for key in linked:
        package = packages[key]
        if package["id"] in metadata["workspace_members"]:
            continue
        name, version, licence = package["name"], package["version"], package["license"]
        top = Path(package["manifest_path"]).parent
        texts, note = texts_among(top.rglob("*"), top), licence or ""
        if not has_licence(texts) and licence and TEXTLESS_CRATES.get(name) == licence:
            authors = ", ".join(package["authors"]) or f"the authors of {name}"
            for path, text in standard_texts(licence).items():
                texts[path] = text.replace(b"<year> <copyright holders>", authors.encode())
            note += f". The crate has no text, so this is the standard one. By {authors}"
        source = f"https://crates.io/crates/{name}/{version}"
        yield Work(f"rust/{name}-{version}", source, texts, note)


def rust_runtime(target: str) -> Iterator[Work]:
    version = output("rustc", "--version").split()[1]
    texts = standard_texts("Apache-2.0", "MIT", "Unicode-3.0", "LLVM-exception")
    texts |= texts_among([rust_documents() / "COPYRIGHT-library.html"], rust_documents())
    yield Work(f"rust/std-{version}", "https://github.com/rust-lang/rust", texts)
    if target.endswith("-gnu"):
        texts = standard_texts("GPL-3.0-or-later", "GCC-exception-3.1")
        note = "The unwinder, under the GCC Runtime Library Exception"
        yield Work("libgcc", "https://gcc.gnu.org", texts, note)


def go(program: str, target: str, *arguments: str) -> str:
    return output(
        *["go", "-C", f"embedded/{program}", *arguments],
        GOOS="darwin" if target.endswith("-darwin") else "linux",
        GOARCH={"x86_64": "amd64", "aarch64": "arm64"}[target.split("-")[0]],
        CGO_ENABLED="0",
        GOWORK="off",
    )


def go_works(program: str, target: str) -> Iterator[Work]:
    """One for each package, since a package may have a licence that its module has not."""
    goroot, go_version = go(program, target, "env", "GOROOT", "GOVERSION").splitlines()
    # Homebrew moves the licence up by one.
    places = [Path(goroot), Path(goroot).parent]
    top = next((place for place in places if (place / "LICENSE").is_file()), places[0])
    go_texts = texts_among(top.iterdir(), top)
    yield Work(f"go/std@{go_version}", "https://go.dev/dl/", dict(go_texts))

    module = "{{.Path}}@{{.Version}}\t{{.Dir}}"
    package = "{{$package := .Dir}}{{with .Module}}" + module + "\t{{$package}}{{end}}"
    listing = ["list", "-mod=readonly", "-buildvcs=false", "-f"]
    code = go(program, target, *listing, package, "-deps", ".")
    yaml = go(program, target, *listing, module + "\t{{.Dir}}", "-m", *YAML_SOURCES[program])
    for line in filter(None, [*code.splitlines(), *yaml.splitlines()]):
        name, module_folder, package_folder = line.split("\t")
        if name.startswith("capo-boot/"):
            continue
        top, inner = Path(module_folder), Path(package_folder).relative_to(module_folder)
        files = (file for folder in [inner, *inner.parents] for file in (top / folder).iterdir())
        texts, note = texts_among(files, top), ""
        if not has_licence(texts) and name.split("@")[0] in FORKS_OF_GO:
            texts, note = texts | go_texts, "A fork of part of Go, under Go's licence"
        yield Work(f"go/{name}", f"https://pkg.go.dev/{name}", texts, note)


def main(target: str, out: Path) -> None:
    found = [*crates(target), *rust_runtime(target)]
    found += [work for program in YAML_SOURCES for work in go_works(program, target)]
    works: dict[str, Work] = {}
    for work in found:
        works.setdefault(work.folder, work).texts.update(work.texts)
    if missing := sorted(name for name, work in works.items() if not has_licence(work.texts)):
        sys.exit(
            f"No licence text was found for {', '.join(missing)}.\n"
            f"Find out each one's licence, and record it at the top of {__file__}."
        )
    index = "What capo-boot contains: the folder with its licence, and where its source is.\n\n"
    for name, work in sorted(works.items()):
        index += f"{name}  {work.source}  {work.note}".rstrip() + "\n"
        for path, text in work.texts.items():
            (out / name / path).parent.mkdir(parents=True, exist_ok=True)
            (out / name / path).write_bytes(text)
    (out / "INDEX").write_text(index, encoding="utf-8")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit("usage: licences.py TARGET OUT_DIR")
    main(sys.argv[1], Path(sys.argv[2]))
