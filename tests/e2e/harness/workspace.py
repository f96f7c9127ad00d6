"""A scenario's folder, and the commands that run in it."""

import contextlib
import json
import os
import shlex
import shutil
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

import yaml

CAPO_BOOT = os.environ.get("CAPO_BOOT", "capo-boot")


@dataclass(repr=False)
class Result:
    stdout: str
    stderr: str

    def json(self):
        return json.loads(self.stdout)


class Workspace:
    """Commands get a home of their own and none of the caller's cloud or cluster settings."""

    def __init__(self, path):
        self.path = path
        # What every command is run through: `lab run`, in a scenario that has a lab.
        self.launcher = []
        self.environment = {"PATH": os.environ["PATH"], "HOME": str(path / "home")}
        self.commands = 0
        shutil.rmtree(path, ignore_errors=True)
        for name in ("home", "output"):
            (path / name).mkdir(parents=True, mode=0o700)

    def write(self, name, content):
        """Writes text as it is, a list as YAML documents, and a dict as one."""
        if not isinstance(content, str):
            content = yaml.safe_dump_all(content if isinstance(content, list) else [content])
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content)
        return path

    @contextlib.contextmanager
    def through(self, *launcher):
        """Meanwhile, commands are run through this one too."""
        usual = self.launcher
        self.launcher = [*usual, *launcher]
        try:
            yield
        finally:
            self.launcher = usual

    @contextlib.contextmanager
    def start(self, *command, environment=None):
        """Yields the process and its log; stops it afterwards. Its output goes to `output/`."""
        command = [str(word) for word in command]
        self.commands += 1
        log = self.path / "output" / f"{self.commands:03}-{Path(command[0]).name}.err"
        with (self.path / "commands.log").open("a") as commands:
            print(time.strftime("%X"), log.stem, shlex.join(command), file=commands)
        with log.with_suffix(".out").open("w") as stdout, log.open("w") as stderr:
            process = subprocess.Popen(
                [*self.launcher, *command],
                cwd=self.path,
                env=self.environment | (environment or {}),
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
            )
        try:
            yield process, log
        finally:
            process.terminate()
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(20)
            process.kill()
            process.wait()

    def run(self, *command, exit_code=0, timeout=120, environment=None):
        with self.start(*command, environment=environment) as (process, log):
            try:
                outcome = process.wait(timeout)
            except subprocess.TimeoutExpired:
                outcome = f"nothing in {timeout} s"
        result = Result(log.with_suffix(".out").read_text(), log.read_text())
        if outcome != exit_code:
            words = shlex.join(map(str, command))
            raise AssertionError(
                f"{words}\nreturned {outcome}, not {exit_code}:\n{result.stderr[-6000:]}"
            )
        return result

    def up(self, directory, *options, **expectations):
        command = [CAPO_BOOT, "up", directory, "--timeout", "12m", *options]
        return self.run(*command, timeout=13 * 60, **expectations)

    def controllers(self):
        """The IDs of the processes that run a program which capo-boot unpacked into our home."""
        found = []
        for link in Path("/proc").glob("[0-9]*/exe"):
            with contextlib.suppress(OSError):
                if link.readlink().is_relative_to(self.path.resolve()):
                    found.append(int(link.parent.name))
        return found


def wait_until(what, condition, timeout):
    deadline = time.monotonic() + timeout
    while not condition():
        assert time.monotonic() < deadline, f"waited {timeout} s for {what}"
        time.sleep(1)
