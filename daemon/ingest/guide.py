"""What an agent needs to write a project's checks, and the test of what it wrote. Neither needs the daemon."""

import asyncio
import os
import textwrap
from contextlib import suppress
from pathlib import Path
from string import Template
from typing import NamedTuple

from context_graph.daemon.clients.known import client_named
from context_graph.daemon.engine.state import Session
from context_graph.daemon.ingest import workspace
from context_graph.daemon.ingest.instruction_files import Reading, contents
from context_graph.daemon.ingest.rule_cache import RuleCache
from context_graph.daemon.rules import examples
from context_graph.daemon.rules.constructs import CONSTRUCTS
from context_graph.daemon.rules.instructions import text_of
from context_graph.daemon.rules.rule import Rule
from context_graph.daemon.rules.sentences import stands_in
from context_graph.daemon.rules.source import Origin, RulesError
from context_graph.daemon.rules.team import TEAM_FILE, USER_FILE, read_entries
from context_graph.daemon.secrets.redactor import Redactor
from context_graph.daemon.text.paths import DOCUMENTS
from context_graph.daemon.text.quoting import plain

MAX_LISTED = 200
_TOML = os.path.basename(TEAM_FILE)


class Tested(NamedTuple):
    rule: Rule
    examples: int
    failures: list[str]
    stale: bool  # Its sentence has changed or gone.


def guide_for(folder: str, client: str = "") -> str:
    project, reading = read_rules(folder, client)
    names = _names_in(reading, project)
    guessed = [rule for rule in reading.rules if rule.compiles is None]
    return Template(Path(__file__).with_name("guide.txt").read_text("utf-8")).substitute(
        team_file=TEAM_FILE,
        user_file=plain(_user_file(client)),
        files="\n".join(f"   - {plain(name)}" for name in names) or "   There is none yet. Ask the user for the rules.",
        constructs=("\n" + " " * 25).join(textwrap.wrap(", ".join(CONSTRUCTS), 92)),
        open=_listed([rule for rule in guessed if rule.state != "checked"]),
        guessed=_listed([rule for rule in guessed if rule.state == "checked"]),
        entries=_listed([rule for rule in reading.rules if rule.compiles is not None]),
    )


def tested(folder: str, client: str = "") -> list[Tested]:
    """Raises RulesError or OSError for a file that cannot be used."""
    project, found = workspace.locate(folder).project, []
    for path, origin in ((_user_file(client), Origin.USER), (f"{project}/{TEAM_FILE}", Origin.PROJECT)):
        name = path.removeprefix(f"{project}/").replace(os.path.expanduser("~/"), "~/", 1)
        for entry in read_entries(contents(path) or b"", name, origin):
            base = os.path.dirname(path) if origin is Origin.USER else project
            count = len(entry.stops) + len(entry.allows)
            found.append(Tested(entry.rule, count, list(examples.failures(entry)), _is_stale(entry.rule, base)))
    return found


def _is_stale(entry: Rule, base: str) -> bool:
    if not entry.compiles:
        return False
    data = contents(os.path.join(base, os.path.expanduser(entry.compiles)))
    return data is None or not stands_in(entry, text_of(data, entry.compiles))


def texts_of(reading: Reading, project: str) -> dict[str, str]:
    """The instruction files by name, those at the project's root first."""
    texts = {}
    for name in sorted(_names_in(reading, project), key=lambda name: (name.startswith("/"), name.count("/"))):
        with suppress(OSError, RulesError):
            if name.endswith(DOCUMENTS) and (data := contents(os.path.join(project, name))):
                texts[name.replace(os.path.expanduser("~/"), "~/", 1)] = text_of(data, name)
    return texts


def _names_in(reading: Reading, project: str) -> list[str]:
    paths = [path for path in reading.stamps if os.path.isfile(path) and not path.endswith((".toml", ".json"))]
    return list(dict.fromkeys(os.path.realpath(path).removeprefix(f"{project}/") for path in paths))


def read_rules(folder: str, client: str = "") -> tuple[str, Reading]:
    session = Session("", *workspace.locate(folder), client=client)
    cache = RuleCache(Redactor(), lambda: None, lambda _: None)
    return session.project, asyncio.run(cache.read_everything(session))


def _user_file(client: str) -> str:
    return f"{os.path.abspath(client_named(client).places.user_folder(''))}/{USER_FILE}"


def _listed(rules: list[Rule]) -> str:
    lines = [
        "\n    ".join([f"- {plain(rule.source)}: {plain(rule.quoted)}", *map(plain, rule.meaning)])
        for rule in rules[:MAX_LISTED]
    ]
    return "\n".join(lines + [f"And {len(rules) - MAX_LISTED:,} more."] * (len(rules) > MAX_LISTED)) or "None."
