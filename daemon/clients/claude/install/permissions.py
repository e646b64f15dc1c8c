"""The rules by which Claude Code calls our read-only tools without asking, as pure changes to a settings file."""

from collections.abc import Sequence
from typing import Any

from context_graph.daemon.clients.read_only_tools import READING_TOOLS
from context_graph.daemon.install.jsonfile import InstallError, Json

RULES = tuple(f"mcp__context-graph__{tool}" for tool in READING_TOOLS)


def allowed(document: Json) -> list[Any]:
    permissions = document.get("permissions")
    rules = permissions.get("allow") if isinstance(permissions, dict) else None
    return rules if isinstance(rules, list) else []


def with_rules(document: Json, rules: Sequence[str]) -> Json:
    if not (missing := [rule for rule in rules if rule not in allowed(document)]):
        return document
    permissions = document.get("permissions", {})
    if not isinstance(permissions, dict) or not isinstance(permissions.get("allow", []), list):
        raise InstallError('"permissions" must be an object, and its "allow" a list. Correct it.')
    return document | {"permissions": permissions | {"allow": allowed(document) + missing}}


def without_rules(document: Json, rules: Sequence[str]) -> Json:
    if (kept := [rule for rule in allowed(document) if rule not in rules]) == allowed(document):
        return document
    permissions = _with_unless_empty(document["permissions"], "allow", kept)
    return _with_unless_empty(document, "permissions", permissions)


def _with_unless_empty(document: Json, key: str, value: object) -> Json:
    return {name: each for name, each in (document | {key: value}).items() if name != key or value}
