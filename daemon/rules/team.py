"""The file of exact checks that a team commits. It is TOML, with one `[[rule]]` table for each rule."""

import re
import tomllib
from collections.abc import Iterator

import msgspec
from msgspec import Struct

from context_graph.daemon.rules.english.before import names_of
from context_graph.daemon.rules.english.prose import MAX_SENTENCE
from context_graph.daemon.rules.instructions import MAX_FILE_RULES, checked_globs, text_of
from context_graph.daemon.rules.patterns import pattern_of
from context_graph.daemon.rules.rule import (
    Act,
    Before,
    Check,
    Command,
    Content,
    Files,
    Gate,
    Medium,
    Origin,
    Pattern,
    Rule,
    RulesError,
)

TEAM_FILE = ".claude/context-graph-rules.toml"
MAX_ITEM = 200


class _Entry(Struct, forbid_unknown_fields=True):
    text: str
    commands: list[str] = []
    branches: list[str] = []
    allow: list[str] = []  # Commands that are let through all the same.
    paths: list[str] = []
    acts: list[Act] = []
    run: list[str] = []
    before: list[Gate] = []
    tokens: list[str] = []
    places: list[Medium] = msgspec.field(default_factory=list, name="in")
    only: list[str] = []
    excepted: list[str] = msgspec.field(default_factory=list, name="except")


class _File(Struct, forbid_unknown_fields=True):
    rule: list[_Entry] = []


def read_team_rules(data: bytes, name: str = TEAM_FILE) -> list[Rule]:
    text = text_of(data, name)
    try:
        entries = msgspec.convert(tomllib.loads(text), _File).rule
    except (tomllib.TOMLDecodeError, msgspec.ValidationError, RecursionError) as error:
        raise RulesError(f"{name}: {error}") from None
    if len(entries) > MAX_FILE_RULES:
        raise RulesError(f"{name} has over {MAX_FILE_RULES:,} rules, the most that are read from one file")
    lines = [number for number, line in enumerate(text.split("\n"), 1) if re.match(r"\s*\[\[ ?rule ?\]\]", line)]
    sources = [f"{name}:{line}" for line in lines] if len(lines) == len(entries) else [name] * len(entries)
    return [_rule(entry, source) for entry, source in zip(entries, sources, strict=True)]


def _rule(entry: _Entry, source: str) -> Rule:
    if not entry.text.strip() or len(entry.text) > MAX_SENTENCE:
        raise RulesError(f"{source}: `text` must have from 1 to {MAX_SENTENCE} characters")
    items = (*entry.commands, *entry.allow, *entry.run, *entry.tokens, *entry.paths)
    if not all(item.strip() and len(item) <= MAX_ITEM for item in items):
        raise RulesError(f"{source}: each command, path and token must have from 1 to {MAX_ITEM} characters")
    if bool(entry.run) != bool(entry.before):
        raise RulesError(f"{source}: `run` and `before` go together")
    if not (checks := tuple(_checks(entry, source))):
        raise RulesError(f"{source}: a rule needs `commands`, `paths`, `run` or `tokens`")
    return Rule(" ".join(entry.text.split()), source, Origin.PROJECT, checks=checks)


def _checks(entry: _Entry, source: str) -> Iterator[Check]:
    excepted = _globs(entry.excepted, source)
    if entry.commands:
        barred = (_pattern(command, source) for command in entry.commands)
        on_branches = tuple(msgspec.structs.replace(each, branches=tuple(entry.branches)) for each in barred)
        yield Command(on_branches, tuple(_pattern(command, source) for command in entry.allow))
    if entry.paths:
        yield Files(_globs(entry.paths, source), tuple(entry.acts or (Act.EDIT, Act.CREATE, Act.REMOVE)), excepted)
    for command in entry.run:
        words = _pattern(command, source).words
        if not words or not (needs := names_of(words)):
            raise RulesError(f"{source}: {command!r} is no check or task that can be required")
        yield from (Before(tuple(entry.before), tuple(sorted(names))) for names in needs)
    if entry.tokens:
        places = tuple(entry.places or [Medium.CODE])
        yield Content(places, tuple(entry.tokens), (), _globs(entry.only, source), excepted)


def _pattern(command: str, source: str) -> Pattern:
    if pattern := pattern_of(command):
        return pattern
    raise RulesError(f"{source}: {command!r} is not one plain command")


def _globs(globs: list[str], source: str) -> tuple[str, ...]:
    return checked_globs([f"{glob}**" if glob.endswith("/") else glob for glob in globs], source)
