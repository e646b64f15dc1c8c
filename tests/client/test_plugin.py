"""The plugin under the real client: its commands cost no model turn, and it owns neither hooks nor data."""

import json
import subprocess

import pytest

from support.client import Client, bash, say
from support.coding import BUILD, REQUEST
from support.instance import BIN
from support.machine import ROOT

pytestmark = pytest.mark.client

NAME = "context-graph@context-graph"


def plugin(client, *arguments):
    command = [*client._unshare, client._command, "plugin", *map(str, arguments)]
    done = subprocess.run(command, env=client.env, cwd=client.project, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def with_plugin(client):
    client.env["PATH"] = f"{BIN}:{client.env['PATH']}"
    plugin(client, "marketplace", "add", ROOT)
    plugin(client, "install", NAME)


@pytest.mark.parametrize("folder", [ROOT, ROOT / "packaging/plugin"], ids=["marketplace", "plugin"])
def test_it_is_valid(tmp_path, folder):
    assert "Validation passed" in plugin(Client(tmp_path), "validate", folder)


def test_the_commands_and_the_status_line_work_in_the_terminal(desk):
    with_plugin(desk.client)
    with desk.client.terminal([*[bash(BUILD)] * 6, say("I am stuck")], columns=160) as terminal:
        terminal.type(REQUEST)
        terminal.wait_for("I am stuck")
        terminal.wait_for(r"IC=0\.\d+\] (needs you: )?stuck on `sh build\.sh` ×6")
        requests = len(terminal.requests)
        for typed, shown in [
            ("/cg-status", r"Daemon running"),
            ("/cg-why", r"checks_that_improve"),
            ("/cg-wrong", r"Marked the nudge at call \d as wrong"),
            ("/cg-rules add Never use `git push --force`; $(touch hacked)", r"Added \w+ \(pin"),
            ("/cg-recall rounding of refunds", r"To read around a result"),
        ]:
            terminal.type(typed)
            terminal.wait_for(shown)
        assert len(terminal.requests) == requests
    assert desk.daemon.ask("pin")["pins"] == ["Never use `git push --force`; $(touch hacked)"]
    plugin(desk.client, "uninstall", NAME)
    session = desk.daemon.ask("why")["session"]
    assert (session["calls"], session["goal"], (desk.client.project / "hacked").exists()) == (6, REQUEST, False)


def test_setup_installs_the_hooks_once(instance):
    client = Client(instance.root)
    with_plugin(client)
    with client.terminal(columns=160) as terminal:
        for shown in ("Installed. New Claude Code sessions", "Already installed"):
            terminal.type("/cg-setup --no-service")
            terminal.wait_for(shown)
        assert terminal.requests == []
    hooks = json.loads(client.settings.read_text())["hooks"]
    assert {len(groups) for groups in hooks.values()} == {1}
