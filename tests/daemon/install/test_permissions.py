"""The installer lets the client call the tools that only read, and takes back just what it gave."""

import shutil

import pytest

from context_graph.daemon.clients.claude.install.permissions import RULES
from context_graph.daemon.mcp.tools import Tools

THEIRS = {"permissions": {"deny": ["Read(.env)"], "allow": ["Bash(make:*)", "mcp__context-graph__get_brief"]}}


def test_it_allows_the_reading_tools_alone_and_says_so_first(machine):
    preview = machine.install("--dry-run").stdout
    assert "read-only MCP tools without a prompt" in preview and '"mcp__context-graph__recall"' in preview
    machine.install()
    reading = {f"mcp__context-graph__{name}" for name in vars(Tools) if name.startswith(("get_", "recall", "audit"))}
    assert sorted(machine.read_settings()["permissions"]["allow"]) == sorted(reading)
    assert "permissions" in machine.cgctl("uninstall", "--dry-run").stdout.partition("\n")[0]


@pytest.mark.parametrize(
    "leaving", ["uninstall", "install --no-service --no-mcp", "install --no-service --no-allow-tools"]
)
def test_the_users_own_rules_stay(machine, leaving):
    machine.write_settings(THEIRS)
    machine.install()
    assert "Already installed" in machine.install().stdout
    edited = machine.read_settings()
    assert sorted(edited["permissions"]["allow"]) == sorted(["Bash(make:*)", *RULES])
    edited["permissions"]["allow"].append("WebSearch")
    machine.write_settings(edited)
    machine.cgctl(*leaving.split(), "--yes")
    theirs = THEIRS["permissions"]
    assert machine.read_settings()["permissions"] == theirs | {"allow": [*theirs["allow"], "WebSearch"]}


def test_they_go_although_the_record_was_lost(machine):
    machine.write_settings({"model": "opus"})
    machine.install()
    shutil.rmtree(machine.state / "install-record")
    machine.cgctl("uninstall", "--yes")
    assert machine.read_settings() == {"model": "opus"}


def test_permissions_of_the_wrong_shape_are_named_and_left_alone(machine):
    before = machine.write_settings({"permissions": {"allow": "everything"}})
    assert '"allow" a list' in machine.install(code=1).stderr and machine.settings.read_bytes() == before
