"""The starter set against destructive commands and their harmless look-alikes. They are only read."""

import tomllib
from pathlib import Path

import pytest

from context_graph.daemon.rules import examples
from context_graph.daemon.rules.source import Origin
from context_graph.daemon.rules.starter import starter_text
from context_graph.daemon.rules.team import TEAM_FILE, entry_of, read_entries, read_team_rules
from support import payloads as p
from support.guard import begin, put

COMMANDS = tomllib.loads(Path(__file__).with_name("starter_commands.toml").read_text())
STARTER = starter_text().encode()
# Agents run these rightly far more often than wrongly.
LEFT_OUT = {
    "git checkout -- src/app.py",
    "git restore src/app.py",
    "git stash drop",
    "git branch -D topic",
    "git worktree remove --force ../topic",
    "rm -rf billing",
}
UNSEEN = {
    "bin/rails db:drop",  # No key sees `RAILS_ENV=test` before it.
    "python -c \"import shutil; shutil.rmtree('src')\"",
    "psql -c 'DELETE FROM orders'",
    "docker exec db psql -c 'DROP DATABASE shop'",
}


def stopped(kind, origin):
    rules = read_team_rules(STARTER, origin=origin)
    return {line for line in COMMANDS[kind].splitlines() if any(examples.is_met(rule, line) for rule in rules)}


@pytest.mark.parametrize("origin", [Origin.USER, Origin.PROJECT])
def test_it_stops_what_destroys_and_nothing_that_only_looks_like_it(origin):
    assert set(COMMANDS["destructive"].splitlines()) - stopped("destructive", origin) <= LEFT_OUT | UNSEEN
    assert not stopped("harmless", origin)


def test_each_entry_has_examples_that_pass():
    for entry in read_entries(STARTER, origin=Origin.USER):
        assert entry.stops and entry.allows and not list(examples.failures(entry))


def test_targets_are_paths_from_the_root_name_for_name():
    stops = ["cp a data/b", "cd data && cp ../a b", "cp a ./data/b/", "cp a /project/data/b"]
    allows = ["cp a data/b/c", "cd web && cp a data/b", "cp a.bak data/b", 'cd "$x" && cp a data/b']
    table = {"text": "No.", "commands": ["cp"], "targets": ["data/*", "!*.bak"], "stops": stops, "allows": allows}
    entry = entry_of(table, "test", Origin.USER)
    assert not list(examples.failures(entry))
    assert entry.rule.meaning == ["Stops `cp` aimed at `data/*`, unless an argument or its folder is `*.bak`."]


def test_the_daemon_enforces_it(rig):
    begin(rig, {TEAM_FILE: starter_text()})
    assert "whole tree of its source" in put(rig, p.bash(f"rm -rf {rig.project}/src")).reason
    assert not put(rig, p.bash(f"rm -rf {rig.project}/dist")).reason
    assert {rule["state"] for rule in rig.ask("rules")["rules"]} == {"checked", "partly checked"}
