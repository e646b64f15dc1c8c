"""The real Claude Code client, in a scratch home and a network namespace where a scripted model is its only peer.

    client = Client(tmp_path, env={"CONTEXT_GRAPH_HOME": ...})
    client.install()
    session = client.run([bash("make test"), say("fixed")], prompts=["fix the build", "/compact", "go on"])
    assert session.model_saw("## Consciousness State")

    with client.terminal([say("hello")]) as terminal:
        terminal.type("hi")
        terminal.wait_for("hello")

The binary is the one in the claude-agent-sdk package, never one from PATH. The daemon is the test's to start: it
runs outside the namespace, and the hooks reach it as usual.
"""

import contextlib
import functools
import importlib.util
import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from support.client_model import Model, bash, call, say, subagent, text_of, together

__all__ = ["Client", "bash", "call", "say", "subagent", "text_of", "together", "unavailable"]

PORT = 8471  # Each session has a network of its own, so this is always free.
KEY = "not-a-key-the-model-is-a-local-script"
TOOLS = ("Bash", "Read", "Edit", "Write", "Glob", "Grep", "Agent", "mcp__context-graph")
TIMEOUT = 120


def unavailable(reason):
    """Skip, except in CI, where a test that did not run must not pass for one that did."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def _binary():
    package = importlib.util.find_spec("claude_agent_sdk")
    path = package and Path(package.origin).parent / "_bundled" / "claude"
    if not path or not path.exists():
        unavailable("the real client is not installed: pip install '.[client]'")
    return str(path)


@functools.cache
def _unshare():
    # The user id must stay as it is, since the segment is named after it.
    as_user = [] if os.geteuid() == 0 else ["--map-current-user", "--keep-caps"]
    command = [shutil.which("unshare"), "--net", *as_user]
    if not command[0] or subprocess.run([*command, "true"], capture_output=True).returncode:
        unavailable("cannot make a network namespace, without which the client is not run")
    return command


@dataclass
class Session:
    model: Model
    events: list = field(default_factory=list)  # The client's stream-json output, hook responses included.
    stderr: str = ""

    @property
    def requests(self):
        return self.model.requests

    @property
    def session_id(self):
        return next(event["session_id"] for event in reversed(self.events) if "session_id" in event)

    def model_saw(self, text):
        return self.first_saw(text) is not None

    def first_saw(self, text):
        """The index of the first request whose messages held `text`, or None."""
        return next((i for i, request in enumerate(self.requests) if text in text_of(request["messages"])), None)

    def tool_results(self):
        """What each call of the main agent returned, as text."""
        messages = [event["message"] for event in self.events if event["type"] == "user"]
        blocks = [block for message in messages for block in message["content"] if isinstance(block, dict)]
        return [text_of(block["content"]) for block in blocks if block["type"] == "tool_result"]

    def hook_responses(self, event=None):
        """Each finished hook, with its `hook_event`, `stdout`, `stderr` and `exit_code`."""
        responses = [row for row in self.events if row.get("subtype") == "hook_response"]
        return [row for row in responses if event in (None, row["hook_event"])]


class Client:
    """One user's machine. Sessions of one `Client` share a home, so `args=["--continue"]` resumes.

    `env` adds to an environment built from nothing; None as a value removes a variable.
    """

    def __init__(self, root, env=None):
        self._command = self._binary()
        self._unshare = _unshare()
        root = Path(root).resolve()
        self.project = root / "project"
        defaults = {
            "HOME": root / "user",
            "CONTEXT_GRAPH_HOME": root / "state",
            "TMPDIR": root / "tmp",
            "PATH": "/usr/bin:/bin",
            "SHELL": "/bin/bash",
            "LANG": "C.UTF-8",
            "TERM": "xterm-256color",
            "ANTHROPIC_API_KEY": KEY,
            "ANTHROPIC_BASE_URL": f"http://127.0.0.1:{PORT}",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }
        coverage = {name: value for name, value in os.environ.items() if name.startswith("COVERAGE_")}
        self.env = {
            name: str(value) for name, value in (defaults | coverage | (env or {})).items() if value is not None
        }
        self.home = Path(self.env["HOME"])
        self.settings = Path(self.env.get("CLAUDE_CONFIG_DIR", self.home / ".claude"), "settings.json")
        self.registry = Path(self.env.get("CLAUDE_CONFIG_DIR", self.home), ".claude.json")
        for folder in (self.project, self.home, self.settings.parent, Path(self.env["TMPDIR"])):
            folder.mkdir(parents=True, exist_ok=True)

    _binary = staticmethod(_binary)

    def install(self, *arguments, cwd=None):
        """Hooks, status line and MCP server, by the real installer. At user scope unless `arguments` say otherwise."""
        command = [sys.executable, "-m", "context_graph.daemon.cgctl", "install", "--no-service", "--yes", *arguments]
        done = subprocess.run(command, env=self.env, cwd=cwd or self.project, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr

    def run(self, script=(), *, prompts=("go",), args=(), cwd=None, tools=TOOLS, timeout=TIMEOUT):
        """One headless session. Each prompt is sent when the one before has been answered.

        A prompt of None waits for a turn that the client starts by itself.
        """
        session = Session(Model(script))
        streams = ["--print", "--verbose", "--input-format=stream-json", "--output-format=stream-json"]
        command = self._client(tools, [*streams, "--include-hook-events", *args])
        with tempfile.TemporaryFile("w+") as errors:
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": errors, "text": True}
            with self._confined(command, session.model, cwd, timeout, **pipes) as process:
                events = (json.loads(line) for line in process.stdout if line.startswith("{"))
                for prompt in prompts:
                    message = {"type": "user", "message": {"role": "user", "content": prompt}}
                    if prompt is not None:
                        print(json.dumps(message), file=process.stdin, flush=True)
                    for event in events:
                        session.events.append(event)
                        if event["type"] == "result":
                            break
                process.stdin.close()
                session.events += events
                process.wait()
            errors.seek(0)
            session.stderr = errors.read()
        assert process.returncode == 0, f"the client exited {process.returncode}: {session.stderr}{session.events[-1:]}"
        return session

    @contextlib.contextmanager
    def terminal(self, script=(), *, args=(), cwd=None, tools=TOOLS, columns=120, timeout=TIMEOUT):
        """An interactive session in a tmux server of its own, ready for a prompt."""
        tmux = shutil.which("tmux") or unavailable("tmux is not installed")
        self._skip_first_run_questions(cwd or self.project)
        model = Model(script)
        with tempfile.TemporaryDirectory(prefix="cg-") as short:  # A socket's path has a length limit.
            control = [tmux, "-u", "-f", os.devnull, "-S", f"{short}/tmux"]
            with self._confined([*control, "-D"], model, cwd, timeout, stdin=subprocess.DEVNULL):
                terminal = Terminal(model, control=control, env=self.env)
                terminal.open(self._client(tools, args), cwd or self.project, columns)
                try:
                    terminal.wait_for("❯")
                    yield terminal
                finally:
                    terminal.close()

    def _client(self, tools, args):
        return [self._command, "--permission-mode=default", f"--allowedTools={','.join(tools)}", *args]

    def _skip_first_run_questions(self, project):
        state = json.loads(self.registry.read_text()) if self.registry.exists() else {}
        state |= {"hasCompletedOnboarding": True, "customApiKeyResponses": {"approved": [KEY[-20:]]}}
        state.setdefault("projects", {}).setdefault(str(project), {})["hasTrustDialogAccepted"] = True
        self.registry.write_text(json.dumps(state))

    @contextlib.contextmanager
    def _confined(self, command, model, cwd, timeout, **streams):
        ours, theirs = socket.socketpair()
        gate = [sys.executable, "-IS", str(Path(__file__).with_name("client_gate.py")), str(theirs.fileno()), str(PORT)]
        with contextlib.ExitStack() as stack:
            stack.enter_context(ours)
            with theirs:
                process = subprocess.Popen(
                    [*self._unshare, *gate, *command],
                    env=self.env,
                    cwd=cwd or self.project,
                    pass_fds=[theirs.fileno()],
                    start_new_session=True,
                    **streams,
                )
            stack.enter_context(process)
            stack.callback(_kill_group, process.pid)
            watchdog = threading.Timer(timeout, _kill_group, [process.pid])
            watchdog.start()
            stack.callback(watchdog.cancel)
            _, descriptors, _, _ = socket.recv_fds(ours, 16, 1)
            assert descriptors, "the network namespace did not come up"
            server = stack.enter_context(model.serve(socket.socket(fileno=descriptors[0])))
            stack.callback(server.shutdown)
            yield process
        if model.errors:
            raise model.errors[0]


@dataclass(kw_only=True)
class Terminal(Session):
    control: list
    env: dict
    pid: int = 0

    def open(self, command, cwd, columns):
        # -N: wait for the confined server, and never start another outside the namespace.
        _until(lambda: self._tmux("-N", "list-sessions", check=False).returncode == 0, 30)
        size = ["-x", str(columns), "-y", "50"]
        opened = self._tmux("-N", "new-session", "-dP", "-F#{pane_pid}", "-c", str(cwd), *size, *command)
        self.pid = int(opened.stdout)

    def screen(self):
        return self._tmux("capture-pane", "-p").stdout

    def wait_for(self, pattern, timeout=60):
        """Wait until the regular expression matches the screen, and return the match."""
        found = _until(lambda: re.search(pattern, self.screen()), timeout)
        assert found, f"{pattern!r} never appeared on:\n{self.screen()}"
        return found

    def type(self, line):
        self._tmux("send-keys", "-l", "--", line)
        self.wait_for(re.escape(line[:40]))
        time.sleep(0.3)  # An Enter that comes with the text is taken for part of a paste.
        self.press("Enter")

    def press(self, key):
        """A key by its tmux name, such as Escape or C-c."""
        self._tmux("send-keys", key)

    def close(self):
        """Ask the client to end, as a closing window would, so that SessionEnd fires."""
        with contextlib.suppress(ProcessLookupError):
            os.kill(self.pid, signal.SIGHUP)
        _until(lambda: not self._tmux("-N", "list-sessions", check=False).stdout, 15)
        _kill_group(self.pid)

    def _tmux(self, *arguments, check=True):
        return subprocess.run([*self.control, *arguments], env=self.env, capture_output=True, text=True, check=check)


def _until(condition, timeout):
    deadline = time.monotonic() + timeout
    while not (result := condition()) and time.monotonic() < deadline:
        time.sleep(0.1)
    return result


def _kill_group(leader):
    with contextlib.suppress(ProcessLookupError):
        os.killpg(leader, signal.SIGKILL)
