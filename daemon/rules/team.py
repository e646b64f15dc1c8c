"""A file of exact checks: the team's, or the user's own. It is TOML, with one `[[rule]]` table for each rule."""

import re
import tomllib
from typing import Annotated, Any, NamedTuple

import msgspec

from context_graph.daemon.rules.checks.kinds import KINDS, Check
from context_graph.daemon.rules.english.prose import MAX_SENTENCE
from context_graph.daemon.rules.instructions import MAX_FILE_RULES, text_of
from context_graph.daemon.rules.rule import Rule
from context_graph.daemon.rules.source import Origin, RulesError

TEAM_FILE = ".claude/context-graph-rules.toml"
USER_FILE = "context-graph-rules.toml"  # In the client's own folder, beside the user's instructions.
Example = str | list[str]  # A shell line, or several calls of which the last is judged.


class _Own(msgspec.Struct):
    """The keys that are of no one kind of check."""

    text: Annotated[str, msgspec.Meta(max_length=MAX_SENTENCE, pattern=r"\S")]
    file: str = msgspec.field(default="", name="from")
    folder: str = ""
    not_covered: Annotated[str, msgspec.Meta(max_length=MAX_SENTENCE)] = ""
    stops: list[Example] = []
    allows: list[Example] = []


class Entry(NamedTuple):
    rule: Rule
    stops: list[Example]
    allows: list[Example]


def _keys_of(keys: type[msgspec.Struct]) -> set[str]:
    return {field.encode_name for field in msgspec.structs.fields(keys)}


_MAY_IDLE = {"branches", "allow", "acts", "except", "in", "only"}  # Files that have these to no purpose are in use.
_KEYS = _keys_of(_Own).union(*(_keys_of(kind.KEYS) for kind in KINDS))


class _File(msgspec.Struct, forbid_unknown_fields=True):
    rule: list[dict[str, Any]] = []


def read_team_rules(data: bytes, name: str = TEAM_FILE, origin: Origin = Origin.PROJECT) -> list[Rule]:
    """The entries of one sentence make one rule."""
    rules: dict[str, Rule] = {}
    for rule, _, _ in read_entries(data, name, origin):
        if (first := rules.setdefault(rule.key, rule)) is not rule:
            uncovered = first.uncovered or rule.uncovered
            rules[rule.key] = msgspec.structs.replace(first, checks=first.checks + rule.checks, uncovered=uncovered)
    return list(rules.values())


def read_entries(data: bytes, name: str = TEAM_FILE, origin: Origin = Origin.PROJECT) -> list[Entry]:
    text = text_of(data, name)
    try:
        entries = msgspec.convert(tomllib.loads(text), _File).rule
    except (tomllib.TOMLDecodeError, msgspec.ValidationError, RecursionError) as error:
        raise RulesError(f"{name}: {error}") from None
    if len(entries) > MAX_FILE_RULES:
        raise RulesError(f"{name} has over {MAX_FILE_RULES:,} rules, the most that are read from one file")
    lines = [number for number, line in enumerate(text.split("\n"), 1) if re.match(r"\s*\[\[ ?rule ?\]\]", line)]
    sources = [f"{name}:{line}" for line in lines] if len(lines) == len(entries) else [name] * len(entries)
    return [entry_of(entry, source, origin) for entry, source in zip(entries, sources, strict=True)]


def entry_of(table: dict[str, Any], source: str, origin: Origin) -> Entry:
    if unknown := sorted(table.keys() - _KEYS):
        raise RulesError(f"{source}: unknown field `{unknown[0]}`")
    checks: list[Check] = []
    try:
        own, used = msgspec.convert(table, _Own), _keys_of(_Own)
        for kind in KINDS:
            keys: Any = msgspec.convert(table, kind.KEYS)
            before = len(checks)
            checks += kind.from_keys(keys, source)
            if len(checks) > before:
                used |= _keys_of(kind.KEYS)
    except msgspec.ValidationError as error:
        raise RulesError(f"{source}: {error}") from None
    if not checks:
        raise RulesError(f"{source}: this rule has no check, such as `commands`. `cgctl rules guide` lists them")
    if idle := sorted(table.keys() - used - _MAY_IDLE):
        raise RulesError(f"{source}: `{idle[0]}` does nothing beside these keys")
    text, folder = " ".join(own.text.split()), own.folder.removeprefix("./").strip("/")
    rule = Rule(text, source, origin, folder=folder, checks=tuple(checks), uncovered=own.not_covered, compiles=own.file)
    return Entry(rule, own.stops, own.allows)
