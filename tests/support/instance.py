"""A scratch installation: its own HOME, state and PATH, with the real daemon, hooks and cgctl as processes."""

import json
import mmap
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

from context_graph.daemon.control.client import DaemonDown, ask
from context_graph.hooks import launch
from context_graph.shm import named, told
from context_graph.shm.home import Home
from support.in_process import invoke
from support.payloads import PROJECT as PAYLOAD_PROJECT

COMMANDS = {
    "SessionStart": "session restore-identity",
    "SessionEnd": "session persist-identity",
    "UserPromptSubmit": "consciousness inject-context --on-change",
    "PreToolUse": "consciousness brief --guard",
    "PostToolUse": "consciousness check-identity --auto-dream",
    "PostToolUseFailure": "consciousness check-identity --auto-dream",
    "PostToolBatch": "consciousness check-identity --auto-dream",
}
OBSERVE = "session observe"
LAUNCHER = [sys.executable, "-IS", launch.__file__]
BIN = Path(sys.executable).parent


def wait_until(condition, seconds=30, what="the condition"):
    """For what another process does. Returns the condition's value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited {seconds} s for {what}"
        time.sleep(0.01)
    return value


def context_of(stdout):
    """What a hook's output gives the model."""
    if not stdout.startswith("{"):
        return stdout.strip()
    return json.loads(stdout).get("hookSpecificOutput", {}).get("additionalContext", "")


def remove_ipc(home):
    told.clear(home)
    named.remove_segment(home.name)
    named.remove_queue(home.name)


def segment_bytes(name):
    """None if there is no such segment."""
    try:
        fd = named.open_segment(name, os.O_RDONLY)
    except FileNotFoundError:
        return None
    with open(fd, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as memory:
        return memory[:]


def queue_exists(name):
    if not named.posix_ipc:
        return False
    try:
        named.posix_ipc.MessageQueue(name).close()
    except named.posix_ipc.ExistentialError:
        return False
    return True


def scratch_environment(root):
    """Built from nothing, with the user's home and our state under `root`."""
    (root / "home").mkdir(parents=True, exist_ok=True)
    return {
        "HOME": str(root / "home"),
        "CONTEXT_GRAPH_HOME": str(root / "state"),
        "CONTEXT_GRAPH_CLAUDE_POLICY": str(root / "policy"),
        "PATH": f"{BIN}:/usr/bin:/bin",
        "LANG": "C.UTF-8",
        **{name: value for name, value in os.environ.items() if name.startswith(("COVERAGE_", "OPENBLAS_"))},
    }


class Instance:
    """With a `forker` its daemon is forked, unless it is asked for `fresh`: a new interpreter, with new hashes."""

    def __init__(self, root, forker=None, **env):
        self.root = Path(root).resolve()
        self.state = self.root / "state"
        self.project = self.root / "project"
        self.project.mkdir(parents=True, exist_ok=True)
        self.env = scratch_environment(self.root) | env
        self.home = Home(str(self.state))
        self.process, self._forker = None, forker

    def configure(self, text):
        self.state.mkdir(mode=0o700, exist_ok=True)
        (self.state / "config.toml").write_text(text)

    def spawn(self, fresh=False):
        if self._forker and not fresh:
            self.process = self._forker.daemon(self.env)
        else:
            streams = {"stdin": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
            self.process = subprocess.Popen([BIN / "cgctl", "daemon"], env=self.env, **streams)
        return self.process

    def start(self, fresh=False):
        self.spawn(fresh)
        wait_until(self._answers, 60, "the daemon to start")
        return self

    def stop(self, how=signal.SIGTERM):
        """Returns the daemon's exit code."""
        process, self.process = self.process, None
        process.send_signal(how)
        process.send_signal(signal.SIGCONT)
        try:
            process.communicate(timeout=30)
        finally:
            process.kill()
        return process.returncode

    def restart(self, how=signal.SIGTERM):
        self.stop(how)
        return self.start(fresh=True)

    def close(self):
        if self.process:
            self.stop()
        remove_ipc(self.home)

    def ask(self, method, **params):
        return ask(method, 60, self.home, **{"folder": str(self.project), **params})

    def session(self, session_id):
        return next(each for each in self.ask("status")["sessions"] if each["session_id"] == session_id)

    def run(self, argv, stdin=b"", cwd=None, patience=120, **env):
        done = subprocess.run(
            argv, input=stdin, env=self.env | env, cwd=cwd or self.project, capture_output=True, timeout=patience
        )
        return subprocess.CompletedProcess(argv, done.returncode, done.stdout.decode(), done.stderr.decode())

    def cgctl(self, *arguments, **options):
        return self.run([BIN / "cgctl", *map(str, arguments)], **options)

    def invoke(self, *arguments, stdin=b"", cwd=None, **env):
        """Like `cgctl`, but in the test's own process."""
        return invoke(arguments, self.env | env, cwd or self.project, stdin)

    def cli(self, command, stdin=b"", **options):
        """A hook command by its console script, which coverage can follow."""
        return self.run([BIN / "context-graph-cli", *command.split()], stdin, **options)

    def hook(self, payload, command=None, project=None, **env):
        """Run the installed form of the payload's hook, as the client would in `project`."""
        project = str(project or self.project)
        command = command or COMMANDS.get(payload["hook_event_name"], OBSERVE)
        data = json.dumps(payload).replace(PAYLOAD_PROJECT, json.dumps(project)[1:-1]).encode()
        return self.run([*LAUNCHER, *command.split()], data, **{"CLAUDE_PROJECT_DIR": project, **env})

    def play(self, *payloads, **options):
        """What each of these hooks gave the model."""
        return [context_of(self.hook(payload, **options).stdout) for payload in payloads]

    def _answers(self):
        assert self.process.poll() is None, self.process.stderr.read()
        try:
            return self.ask("status")["daemon"]["pid"] == self.process.pid
        except DaemonDown:
            return False
