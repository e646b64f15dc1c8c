"""A client's words stay in its package, and its table is all that the rest needs."""

import ast
import json
import re
import sys
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest

from context_graph import daemon
from context_graph.daemon.clients.claude.calls import KINDS, POLLERS
from context_graph.daemon.clients.client import Answer
from context_graph.daemon.clients.installers import INSTALLERS
from context_graph.daemon.clients.known import CLIENTS, PACKAGES, TITLES
from context_graph.daemon.engine.step import HANDLERS
from context_graph.daemon.events.kinds import Occasion
from context_graph.daemon.service.intake import DEFAULT_EVENTS
from context_graph.hooks import main, relay
from support import payloads as p

ROOT = Path(daemon.__file__).parent
CLAUDE = CLIENTS["claude"]
NAMES = {*CLAUDE.hooks, *KINDS, *POLLERS, "TodoWrite", "TaskCreate", "TaskUpdate"}
PHRASES = re.compile(
    r"mcp__|tool_use_error|tool_result|tool-results|task-notification|system-reminder|command-name|isSidechain"
    r"|parentUuid|hookSpecificOutput|doesn't want to|CLAUDE_(?!MD)|subagents/"
)
ALLOWED = {
    "events/kinds.py": None,  # The names of events are stored, and shown in JSON.
    "store/migration.py": None,  # Format 1 stored Claude Code's tools by name.
    "cgctl/commands/setup.py": {"Write"},  # A verb.
    # A front that the client started learns from these which session and project it serves.
    "control/client.py": {"CLAUDE_CODE_SESSION_ID"},
    "mcp/caller.py": {"CLAUDE_PROJECT_DIR"},
    "cgctl/commands/demo.py": None,  # It plays the client.
}


def clients_words(source):
    tree = ast.parse(source)
    docstrings = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
    texts = (node.value for node in ast.walk(tree) if isinstance(node, ast.Constant) and node not in docstrings)
    return {text for text in texts if isinstance(text, str) and (text in NAMES or PHRASES.search(text))}


def test_a_stray_name_would_be_seen():
    assert clients_words('"Bash"\nif tool == "Edit" or "<tool_use_error>" in text: pass') == {
        "Edit",
        "<tool_use_error>",
    }


def test_no_other_package_speaks_in_the_clients_words():
    strays = {}
    for path in ROOT.rglob("*.py"):
        name = path.relative_to(ROOT).as_posix()
        if not name.startswith("clients/") and (allowed := ALLOWED.get(name, set())) is not None:
            strays[name] = clients_words(path.read_text()) - allowed
    assert {name: words for name, words in strays.items() if words} == {}


@pytest.mark.parametrize("name", PACKAGES)
def test_each_row_leads_to_a_whole_package(name):
    assert CLIENTS[name].name == name
    assert CLIENTS[name].title == INSTALLERS[name].title == TITLES[name]


@pytest.mark.parametrize("hook", [hook for client in CLIENTS.values() for hook in client.hooks.values()])
def test_each_hook_runs_a_command_that_ends_in_time_and_reaches_the_engine(hook):
    group, command, *options = hook.arguments.split()
    assert {option for option in options if option.startswith("--")} <= {*main.OPTIONS[f"{group} {command}"], "--from"}
    if command != "brief":
        assert relay.BUDGETS[command] < hook.timeout * 1000
        assert hook.occasion in HANDLERS


def test_a_command_stands_for_an_event_that_runs_it():
    assert all(command in CLAUDE.hooks[event].arguments for command, event in DEFAULT_EVENTS.items())


def test_a_stopped_call_and_an_extended_turn_are_answered_as_the_client_wants():
    denial = json.loads(CLAUDE.reply("PreToolUse", Answer("A rule.", "Stopped.", stops=True)))
    assert denial["systemMessage"] == "Stopped."
    assert denial["hookSpecificOutput"]["permissionDecision"] == "deny"
    assert denial["hookSpecificOutput"]["permissionDecisionReason"] == "A rule."
    assert json.loads(CLAUDE.reply("Stop", Answer("Not run.", extends=True))) == {
        "hookSpecificOutput": {"hookEventName": "Stop", "additionalContext": "Not run."}
    }
    assert CLAUDE.reply("Stop", Answer()) == ""


def test_a_second_client_is_one_entry(rig, monkeypatch):
    other = replace(CLAUDE, name="other", reply=lambda name, answer: f"<{name}>")
    monkeypatch.setitem(sys.modules, "other.client", SimpleNamespace(CLIENT=other, __spec__=None))
    monkeypatch.setitem(PACKAGES, "other", "other")
    assert (
        rig.hook(p.prompt("Sort the ledger by date."), **{"from": "other"}).stdout == f"<{Occasion.PROMPT}>\n".encode()
    )
    rig.hook(p.prompt("Drop the ledger."), **{"from": "unheard-of"})
    assert rig.session(p.SESSION)["goal"] == "Sort the ledger by date."
    assert rig.ask("status")["daemon"]["set_aside"] == 1
