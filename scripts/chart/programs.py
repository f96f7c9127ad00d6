"""Runs a program."""

import shutil
import subprocess
from pathlib import Path


class ProgramError(Exception):
    """Holds what the program wrote to standard error."""


def run(*command: str | Path, home: Path, stdin: str = "") -> str:
    """Gives standard output. The user's clouds, kubeconfig and Helm settings stay out of it."""
    program = shutil.which(command[0]) or command[0]
    done = subprocess.run(
        [program, *command[1:]],
        input=stdin,
        env={"HOME": str(home), "KUBECONFIG": str(kubeconfig(home))},
        cwd=home,
        capture_output=True,
        text=True,
        check=False,
    )
    if done.returncode:
        raise ProgramError(f"{Path(program).name}: {done.stderr.strip()}")
    return done.stdout


def kubeconfig(home: Path) -> Path:
    return home / "serve/auth/local-kubeconfig"
