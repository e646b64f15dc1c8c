"""The plugin under the real client: only compiling costs a model turn, and it owns neither hooks nor data."""

import json
import subprocess

import pytest

from context_graph.daemon.rules.team import TEAM_FILE
from support.client import Client, bash, call, say
from support.coding import BUILD, REQUEST, shown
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
        for typed, expected in [
            ("/cg-status", r"Daemon running"),
            ("/cg-why", r"checks_that_improve"),
            ("/cg-wrong", r"Marked the nudge at call \d as wrong"),
            ("/cg-rules add Never use `git push --force`; $(touch hacked)", r"Added \w+ \(pin"),
            ("/cg-recall rounding of refunds", r"To read around a result"),
        ]:
            terminal.type(typed)
            terminal.wait_for(expected)
        assert len(terminal.requests) == requests
    assert desk.daemon.ask("pin")["pins"] == ["Never use `git push --force`; $(touch hacked)"]
    plugin(desk.client, "uninstall", NAME)
    session = desk.daemon.ask("why")["session"]
    assert (session["calls"], session["goal"], (desk.client.project / "hacked").exists()) == (6, REQUEST, False)


def test_compile_hands_the_agent_the_guide_and_what_it_writes_stops_a_later_call(desk):
    sentence = "Release markers must always come from the pipeline."
    entry = (
        f'[[rule]]\ntext = "{sentence}"\nfrom = "CLAUDE.md"\ncommands = ["touch marker"]\nstops = ["touch marker"]\n'
    )
    (desk.client.project / "CLAUDE.md").write_text(f"- {sentence}\n")
    with_plugin(desk.client)

    def write_the_file(request):
        assert f"CLAUDE.md:1: {sentence}" in shown(request).partition("## Instructions that are not wholly checked")[2]
        return call("Write", file_path=str(desk.client.project / TEAM_FILE), content=entry)

    script = [write_the_file, bash("cgctl rules test"), say("One check written"), bash("touch marker"), say("Left it")]
    with desk.client.terminal(script, tools=["Bash(touch *)"], columns=160) as terminal:
        terminal.type("/cg-compile")
        terminal.wait_for("Do you want to")
        terminal.press("Enter")
        terminal.wait_for("One check written")
        assert terminal.model_saw("1 of 1 entries pass")
        terminal.type(REQUEST)
        terminal.wait_for("Left it")
        assert sentence in shown(terminal.requests[-1]).partition("PreToolUse:Bash hook error")[2]
    assert not (desk.client.project / "marker").exists()


def test_the_audit_reaches_the_agent(desk):
    with_plugin(desk.client)
    with desk.client.terminal([say("All is well")], columns=160) as terminal:
        terminal.type("/cg-audit")
        terminal.wait_for("All is well")
        assert terminal.model_saw("no session of this repository to audit")


def test_setup_installs_the_hooks_once(instance):
    client = Client(instance.root)
    with_plugin(client)
    with client.terminal(columns=160) as terminal:
        for expected in ("Installed. New Claude Code sessions", "Already installed"):
            terminal.type("/cg-setup --no-service")
            terminal.wait_for(expected)
        assert terminal.requests == []
    hooks = json.loads(client.settings.read_text())["hooks"]
    assert {len(groups) for groups in hooks.values()} == {1}
