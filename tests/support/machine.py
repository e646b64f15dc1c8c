"""A scratch user's machine for the installer: a HOME, a project, and a PATH with no `claude` and no service manager."""

import compileall
import contextlib
import functools
import json
import os
import shutil
import signal
import site
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from context_graph.shm.home import Home
from context_graph.shm.named import posix_ipc
from support.in_process import as_process, invoke
from support.instance import remove_ipc

ROOT = Path(__file__).parents[2]
AWKWARD = "it's 100% $HOME $x & café"
PROGRAMS = ("sh", "bash", "git", "cat", "chmod", "cp", "dirname", "env", "mkdir", "mktemp", "sed", "rm")
PACKAGES = ("shm", "hooks", "daemon", "packaging")


class Machine:
    """`env` adds to an environment built from nothing; None as a value removes a variable."""

    def __init__(self, root, python=sys.executable, **env):
        self.root, self.python = Path(root), str(python)
        self.home, self.project, self.bin = self.root / "user", self.root / "project", self.root / "bin"
        for folder in (self.home, self.project, self.bin):
            folder.mkdir(parents=True)
        for program in PROGRAMS:
            (self.bin / program).symlink_to(shutil.which(program))
        defaults = {"HOME": self.home, "PATH": self.bin, "CONTEXT_GRAPH_HOME": self.root / "state", "LANG": "C.UTF-8"}
        defaults["CONTEXT_GRAPH_CLAUDE_POLICY"] = self.root / "policy"
        coverage = {name: value for name, value in os.environ.items() if name.startswith("COVERAGE_")}
        self.env = {name: str(value) for name, value in (defaults | coverage | env).items() if value is not None}
        self.settings, self.registry = self.home / ".claude/settings.json", self.home / ".claude.json"
        with as_process(self.env, self.project):
            ours = Home()
        self.name, self.state = ours.name, Path(ours.state)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with contextlib.suppress(FileNotFoundError, ValueError, ProcessLookupError, PermissionError):
            pid = int((self.state / "daemon.lock").read_text())
            if os.fsencode(self.home) in Path(f"/proc/{pid}/environ").read_bytes():
                os.kill(pid, signal.SIGKILL)
        remove_ipc(Home(str(self.state)))

    def run(self, *command, code=0, stdin="", **options):
        feed = {"input": stdin} if isinstance(stdin, str) else {"stdin": stdin}
        options = {"env": self.env, "cwd": self.project} | feed | options
        return _exited(code, subprocess.run([*map(str, command)], capture_output=True, text=True, **options))

    def cgctl(self, *arguments, code=0, stdin="", **options):
        """In the test's own process, unless it takes another installation or a terminal."""
        if self.python == sys.executable and isinstance(stdin, str):
            return _exited(code, invoke(arguments, stdin=stdin, **{"env": self.env, "cwd": self.project} | options))
        return self.run(self.python, "-m", "context_graph.daemon.cgctl", *arguments, code=code, stdin=stdin, **options)

    def install(self, *arguments, **options):
        return self.cgctl("install", "--no-service", "--yes", *arguments, **options)

    def answer(self, typed, *arguments, **options):
        """Run cgctl at a terminal, where `typed` is waiting."""
        keyboard, terminal = os.openpty()
        with open(keyboard, "wb", buffering=0) as keys, open(terminal, "rb") as stdin:
            keys.write(typed)
            return self.cgctl(*arguments, stdin=stdin, **options)

    def status(self):
        return json.loads(self.cgctl("status", "--json", code=None).stdout)

    def pid(self):
        return self.status()["daemon"].get("pid")

    def doctor(self, code):
        """The worst verdict of each check."""
        checks = json.loads(self.cgctl("doctor", "--json", code=code).stdout)["checks"]
        return {check["name"]: check for check in sorted(checks, key=lambda check: check["outcome"] != "ok")}

    def write_settings(self, content, path=None):
        path = path or self.settings
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
        return path.read_bytes()

    def read_settings(self, path=None):
        return json.loads((path or self.settings).read_bytes())

    def as_client(self, command, payload):
        """Run a settings file's command as the client would, without the variables that the installer had."""
        env = {"HOME": str(self.home), "PATH": str(self.bin), "CLAUDE_PROJECT_DIR": str(self.project)}
        return self.run("/bin/sh", "-c", command, stdin=json.dumps(payload), env=env)

    def fire(self, event, session="installed", **fields):
        command = self.read_settings()["hooks"][event][-1]["hooks"][0]["command"]
        return self.as_client(
            command, {"hook_event_name": event, "session_id": session, "cwd": str(self.project), **fields}
        )

    def assert_watches_a_session(self, session="installed"):
        """A loop, sent through the installed hooks, is counted and earns a nudge."""
        assert "## Consciousness State" in self.fire("SessionStart", session, source="startup").stdout
        self.fire("UserPromptSubmit", session, prompt="Make the ledger tests pass")
        failure = {"tool_name": "Bash", "tool_input": {"command": "make ledger"}, "error": "Exit code 2\nNo rule"}
        replies = [self.fire("PostToolUseFailure", session, tool_use_id=f"call-{n}", **failure) for n in range(8)]
        assert any("[context-graph]" in reply.stdout for reply in replies)
        assert [row["calls"] for row in self.status()["sessions"] if row["session_id"] == session] == [8]

    def files(self):
        """All that the user has, outside our state folder."""
        paths = [*self.home.rglob("*"), *self.project.rglob("*")]
        return {path: path.read_bytes() for path in paths if path.is_file()}


def _exited(code, done):
    assert code in (None, done.returncode), f"exit {done.returncode}\n{done.stdout}{done.stderr}"
    return done


@pytest.fixture
def machine(tmp_path):
    with Machine(tmp_path) as scratch:
        yield scratch


def bare_environment(folder):
    """A new environment that borrows our dependencies but not our package. Returns its interpreter and library."""
    venv.create(folder, symlinks=True)
    library = Path(sysconfig.get_path("purelib", "venv", {"base": str(folder)}))
    (library / "borrowed.pth").write_text("\n".join(site.getsitepackages()) + "\n")
    if posix_ipc:  # Hooks read no .pth file, and this is their one dependency.
        extension = Path(posix_ipc.__file__)
        (library / extension.name).symlink_to(extension)
    return Path(folder, "bin/python"), library


def copied_installation(folder):
    """The product in an environment of its own, laid out as a wheel would leave it. Returns its interpreter."""
    python, library = bare_environment(folder)
    _compile_source()
    for package in PACKAGES:
        shutil.copytree(ROOT / package, library / "context_graph" / package)
    return python


@functools.cache
def _compile_source():
    """A copy keeps the files' times, so this byte code serves every copy."""
    for package in PACKAGES:
        compileall.compile_dir(ROOT / package, quiet=2)
