"""The file of exact checks that a team commits. It is TOML, with one `[[rule]]` table for each rule."""

import re
import tomllib
from typing import Any

import msgspec

from context_graph.daemon.rules.checks.kinds import KINDS, Check
from context_graph.daemon.rules.english.prose import MAX_SENTENCE
from context_graph.daemon.rules.instructions import MAX_FILE_RULES, text_of
from context_graph.daemon.rules.rule import Rule
from context_graph.daemon.rules.source import Origin, RulesError

TEAM_FILE = ".claude/context-graph-rules.toml"
USER_FILE = "context-graph-rules.toml"  # In the client's own folder, beside the user's instructions.
_KEYS = {"text", *(field.encode_name for kind in KINDS for field in msgspec.structs.fields(kind.KEYS))}


class _File(msgspec.Struct, forbid_unknown_fields=True):
    rule: list[dict[str, Any]] = []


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


def _rule(entry: dict[str, Any], source: str) -> Rule:
    text = entry.get("text")
    if unknown := sorted(entry.keys() - _KEYS):
        raise RulesError(f"{source}: unknown field `{unknown[0]}`")
    if not isinstance(text, str) or not text.strip() or len(text) > MAX_SENTENCE:
        raise RulesError(f"{source}: `text` must have from 1 to {MAX_SENTENCE} characters")
    checks: list[Check] = []
    for kind in KINDS:
        try:
            keys: Any = msgspec.convert(entry, kind.KEYS)
            checks += kind.from_keys(keys, source)
        except msgspec.ValidationError as error:
            raise RulesError(f"{source}: {error}") from None
    if not checks:
        needed = ", ".join(f"`{kind.KEYS.__struct_fields__[0]}`" for kind in KINDS)
        raise RulesError(f"{source}: a rule needs one of {needed}")
    return Rule(" ".join(text.split()), source, Origin.PROJECT, checks=tuple(checks))
