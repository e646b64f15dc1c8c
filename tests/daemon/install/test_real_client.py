"""What the installer writes is what the real client reads."""

import codecs
import re

import pytest

from context_graph.daemon.clients.claude.hooks import HOOKS
from support.client import Client, bash, call, say, subagent
from support.machine import AWKWARD, Machine, copied_installation

pytestmark = pytest.mark.client
BRIEF_LINE = r"mine \[C:[A-Z]{3} r=\d\.\d\d IC=(%s)\]"


def client_of(machine, **env):
    """The client's environment does not name our home: the installed lines must."""
    return Client(machine.root, env={"CONTEXT_GRAPH_HOME": None, **env})


def servers(session):
    start = next(event for event in session.events if event.get("subtype") == "init")
    return {server["name"]: server["status"] for server in start["mcp_servers"]}


def test_every_hook_runs_and_the_server_connects_under_an_awkward_path(tmp_path):
    with Machine(tmp_path / AWKWARD, copied_installation(tmp_path / AWKWARD / "venv")) as machine:
        machine.write_settings(codecs.BOM_UTF8 + b'{\r\n  "cleanupPeriodDays": 9\r\n}\r\n')
        machine.cgctl("install", "--yes")
        script = [
            call("Write", file_path=str(machine.project / "notes.txt"), content="hello"),
            bash("false"),
            call("Agent", description="look", prompt="HELPER look", run_in_background=False),
            *subagent("HELPER", say("nothing there")),
        ]
        session = client_of(machine).run(script)
        responses = session.hook_responses()
        assert {row["hook_event"] for row in responses} >= set(HOOKS) - {"PreCompact", "SessionEnd", "StopFailure"}
        assert {row["exit_code"] for row in responses} == {0}
        assert session.model_saw("## Consciousness State") and not session.model_saw("IC=?")
        assert servers(session) == {"context-graph": "connected"}


def test_claude_config_dir_is_honoured(tmp_path):
    with Machine(tmp_path, CLAUDE_CONFIG_DIR=tmp_path / "work") as machine:
        machine.install()
        session = client_of(machine, CLAUDE_CONFIG_DIR=tmp_path / "work").run()
        assert session.hook_responses("SessionStart") and list(servers(session)) == ["context-graph"]


@pytest.mark.parametrize("kind", ["folder", "repository", "worktree"])
def test_a_project_install_is_seen_there_and_nowhere_else(machine, kind):
    client, project = client_of(machine), machine.project
    if kind != "folder":
        machine.run("git", "init", "-q")
    if kind == "worktree":
        project = machine.root / "branch"
        machine.run("git", "-c", "user.name=t", "-c", "user.email=t@localhost", "commit", "--allow-empty", "-m", "t")
        machine.run("git", "worktree", "add", project)
    machine.install("--scope", "project", cwd=project)
    here, elsewhere = client.run(cwd=project), client.run(cwd=machine.bin)
    assert here.hook_responses("SessionStart") and list(servers(here)) == ["context-graph"]
    assert not elsewhere.hook_responses() and not servers(elsewhere)


def test_after_uninstall_the_client_knows_nothing_of_us(machine):
    client = client_of(machine)
    machine.install()
    assert client.run().hook_responses()
    machine.cgctl("uninstall", "--yes")
    session = client.run()
    assert not session.hook_responses() and not servers(session)


def test_the_status_line_shows_the_live_brief_line_after_the_users_own(machine):
    machine.write_settings({"statusLine": {"type": "command", "command": "echo mine"}})
    machine.cgctl("install", "--yes")
    script = [bash("echo fine"), say("all is well"), *[bash("ls no-such-folder")] * 8, say("I give up")]
    with client_of(machine).terminal(script) as terminal:
        terminal.type("check the folder")
        terminal.wait_for("all is well")
        terminal.wait_for(BRIEF_LINE % r"1\.00|0\.9\d")
        terminal.type("check it again")
        terminal.wait_for("I give up")
        [session] = machine.status()["sessions"]
        assert session["ic"] < 0.7
        terminal.wait_for(BRIEF_LINE % re.escape(f"{session['ic']:.2f}"))
