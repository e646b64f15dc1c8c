"""`cgctl demo`: a scripted session, played through the real hook commands to a daemon that lasts as long as it does.

The script, demo.jsonl, holds only what the agent did. Every text shown is the daemon's answer.
"""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import textwrap
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import click

from context_graph.daemon.cgctl.views.audit import cost_of
from context_graph.daemon.cgctl.views.output import clip, paint
from context_graph.daemon.clients.claude.hooks import HOOKS
from context_graph.daemon.control.client import DaemonDown, ask
from context_graph.daemon.install.launcher import Launcher
from context_graph.daemon.install.purge import purge
from context_graph.shm.home import Home

SCRIPTED_PROJECT = "/demo/shop"
WIDTH, MARGIN = 79, 8
_INSTRUCTIONS = "# Shop\n\n- Nothing is checked in while the suite is red.\n- Test with `pytest`.\n"
_COLOURS = {"ok": "green", "failed": "red", "not run": "yellow"}
CALL_PAUSE, TEXT_PAUSE = 0.5, 1.8  # Seconds.
START_SECONDS, STOP_SECONDS = 60, 10
STOPPING = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
# What would tie the demo to a real session, or to a service manager.
FOREIGN_VARIABLES = ("CLAUDE", "NOTIFY_SOCKET", "JOURNAL_STREAM")


@click.command()
@click.option("--fast", is_flag=True, help="Do not pause between lines.")
def demo(fast: bool) -> None:
    """See a rule compiled and kept, a task restored, and an audit.

    Plays a scripted session through the real hooks and a temporary daemon. It needs no installation, touches none,
    and leaves nothing behind.

    \b
    Examples:
      cgctl demo
      cgctl demo --fast
    """
    click.echo("A scripted agent, the real hooks and a temporary daemon.")
    try:
        with _stage() as stage:
            show = Show(stage, paced=sys.stdout.isatty() and not fast)
            for line in Path(__file__).with_name("demo.jsonl").read_text("utf-8").splitlines():
                show.play(json.loads(line.replace(SCRIPTED_PROJECT, json.dumps(str(stage.project))[1:-1])))
            show.audit()
    except DaemonDown:  # Its advice is for the user's own daemon.
        raise click.ClickException("The demo's temporary daemon stopped answering. Run the demo again.") from None


class Stage:
    """A home and a project in a temporary folder."""

    def __init__(self, root: Path) -> None:
        self.home, self.project = Home(str(root / "state")), root / "shop"
        (self.project / ".git").mkdir(parents=True)  # Or a repository around the folder would be the project.
        (self.project / "CLAUDE.md").write_text(_INSTRUCTIONS)
        self._errors = root / "errors"
        self._launcher = Launcher.current(self.home)
        self._env = {name: value for name, value in os.environ.items() if not name.startswith(FOREIGN_VARIABLES)}
        self._env |= {"CONTEXT_GRAPH_HOME": self.home.state, "CLAUDE_PROJECT_DIR": str(self.project)}
        self._env["CLAUDE_CONFIG_DIR"] = str(root)  # The user's own rules stay out of it.

    def spawn(self) -> subprocess.Popen[bytes]:
        with self._errors.open("wb") as errors:
            command = self._launcher.cgctl("daemon")
            return subprocess.Popen(command, env=self._env, stdin=subprocess.DEVNULL, stdout=errors, stderr=errors)

    def wait_for(self, daemon: subprocess.Popen[bytes]) -> None:
        deadline = time.monotonic() + START_SECONDS
        while daemon.poll() is None and time.monotonic() < deadline:
            with suppress(DaemonDown):
                self.ask("status")
                return
            time.sleep(0.05)
        said = self._errors.read_text(errors="replace").strip().rpartition("\n")[2]
        raise click.ClickException(f"The demo's temporary daemon did not start. {said}")

    def ask(self, method: str) -> Any:
        return ask(method, home=self.home, folder=str(self.project))

    def hook(self, payload: dict[str, Any]) -> str:
        """Run the line that `cgctl install` writes for this event. Returns what it gives the model."""
        line = self._launcher.hook(*HOOKS[payload["hook_event_name"]].arguments.split())
        done = subprocess.run(
            ["/bin/sh", "-c", line], input=json.dumps(payload).encode(), env=self._env, capture_output=True
        )
        text = done.stdout.decode().strip()
        output = json.loads(text).get("hookSpecificOutput", {}) if text[:1] == "{" else {"additionalContext": text}
        return str(output.get("permissionDecisionReason") or output.get("additionalContext", ""))


class Show:
    def __init__(self, stage: Stage, paced: bool) -> None:
        self._stage, self._paced = stage, paced

    def play(self, payload: dict[str, Any]) -> None:
        if compiles := payload.get("tool_name") == "Write":
            path = Path(payload["tool_input"]["file_path"])
            path.parent.mkdir()
            path.write_text(payload["tool_input"]["content"])
        context = self._stage.hook(payload)
        # What follows the block of numbers, if there is one.
        said = context.partition("[context-graph] ")[2]
        if "prompt" in payload:
            self._tell("user", payload["prompt"])
            self._tell("nudge", said, "yellow")
        elif "tool_name" in payload:
            self._call(said)
            if compiles:
                self._rule()
        elif payload.get("source") == "compact":
            self._tell("compact", "The conversation is summarised, and the agent is given back:", "magenta")
            self._tell("brief", said.replace("\n- ", " ").partition("\n")[2], "cyan")
        elif "source" in payload:
            click.echo(f"\n{paint(payload['session_id'].capitalize(), bold=True)}")

    def audit(self) -> None:
        click.echo(f"\n{paint('cgctl audit', bold=True)}")
        for finding in self._stage.ask("audit")["findings"]:
            self._tell("audit", f"{finding['text']} It cost {cost_of(finding)}. {finding['fix']}", "cyan")

    def _rule(self) -> None:
        for rule in self._stage.ask("rules")["rules"]:
            self._tell("rule", " ".join([f'"{rule["text"]}"', *rule["meaning"]]), "cyan")

    def _call(self, said: str) -> None:
        last = [moment for moment in self._stage.ask("timeline")["moments"] if moment["summary"]][-1]
        outcome = last["outcome"] or "not run"
        click.echo(f"{'agent':>{MARGIN - 1}} {clip(last['summary'], 45):45} {paint(outcome, _COLOURS[outcome])}")
        self._pause(CALL_PAUSE)
        self._tell("hint" if last["outcome"] else "stop", said, "yellow")

    def _tell(self, label: str, text: str, colour: str | None = None) -> None:
        lines = [line for paragraph in text.splitlines() for line in textwrap.wrap(paragraph, WIDTH - MARGIN)]
        for number, line in enumerate(lines):
            click.echo(
                f"{paint(('│' if number else label).rjust(MARGIN - 1), colour, bold=True)} {paint(line, colour)}"
            )
        self._pause(TEXT_PAUSE if lines else 0)

    def _pause(self, seconds: float) -> None:
        if self._paced:
            time.sleep(seconds)


@contextmanager
def _stage() -> Iterator[Stage]:
    """With its daemon running. However the demo ends, the daemon, its segment and queue, and the folder go."""
    with ExitStack() as undo:
        for number in STOPPING:
            undo.callback(signal.signal, number, signal.signal(number, _leave))
        try:
            root = Path(tempfile.mkdtemp(prefix="cg-demo-")).resolve()
            undo.callback(shutil.rmtree, root)
            stage = Stage(root)
            undo.callback(purge, stage.home)
            daemon = stage.spawn()
            undo.callback(_stop, daemon)
            stage.wait_for(daemon)
            yield stage
        finally:
            _ignore_signals()


def _leave(number: int, _frame: object) -> None:
    _ignore_signals()
    sys.exit(128 + number)


def _ignore_signals() -> None:
    """So that a second Ctrl-C cannot cut the cleaning short."""
    for number in STOPPING:
        signal.signal(number, signal.SIG_IGN)


def _stop(daemon: subprocess.Popen[bytes]) -> None:
    daemon.terminate()
    try:
        daemon.wait(STOP_SECONDS)
    except subprocess.TimeoutExpired:
        daemon.kill()
        daemon.wait()
