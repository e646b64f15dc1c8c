"""What Context Graph puts in a client's file of hooks, as pure changes to the parsed document."""

import copy
import shlex
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from context_graph.daemon.clients.claude.hooks import HOOKS
from context_graph.daemon.clients.codex import hooks as codex
from context_graph.daemon.events.kinds import Occasion
from context_graph.daemon.install.jsonfile import InstallError, Json
from context_graph.daemon.install.launcher import Invocation, Launcher, recognise

_TABLES = {"": HOOKS, codex.NAME: codex.HOOKS}
STATUS_LINE = ("consciousness", "status-line")


@dataclass(frozen=True)
class Options:
    """The user's choices for one settings file. They are remembered, so that an upgrade keeps them."""

    every_prompt: bool = False
    old_client: bool = False
    status_line: bool = True
    mcp: bool = True
    allow_tools: bool = True
    plain: bool = False
    client: str = ""  # Empty for Claude Code.

    def events(self) -> list[str]:
        return [event for event, hook in _TABLES[self.client].items() if not (hook.recent and self.old_client)]


def hook_groups(command: Callable[..., str], options: Options) -> dict[str, Json]:
    """Our entry for each event. `command` turns a hook's arguments into a shell line."""
    groups = {}
    for event in options.events():
        hook = _TABLES[options.client][event]
        arguments = [word for word in hook.arguments.split() if not (word == "--on-change" and options.every_prompt)]
        if options.plain and hook.occasion in (Occasion.START, Occasion.PROMPT):
            arguments.append("--plain")
        entry = {"type": "command", "command": command(*arguments), "timeout": hook.timeout}
        groups[event] = {"matcher": hook.matcher, "hooks": [entry]} if hook.matcher else {"hooks": [entry]}
    return groups


def with_ours(document: Json, launcher: Launcher, options: Options, inherited: str = "") -> Json:
    """`inherited` is the user's status line command from a file that this one overrides."""
    _check_shape(document)
    result = without_ours(document, inherited)
    for event, group in hook_groups(launcher.hook, options).items():
        groups = result.setdefault("hooks", {}).setdefault(event, [])
        earlier = document.get("hooks", {}).get(event, [])
        groups.insert(next((i for i, old in enumerate(earlier) if any(_ours_in(old))), len(groups)), group)
    if options.status_line:
        line = result.get("statusLine") or {}
        if own := line.get("command") or inherited:
            alone = shlex.join(["exec", "/bin/sh", "-c", own])
            command = launcher.hook(*STATUS_LINE, "--with", own, otherwise=alone)
        else:
            command = launcher.hook(*STATUS_LINE)
        result["statusLine"] = {**line, "type": "command", "command": command}
    result["hooks"] = _in_order_of(document.get("hooks", {}), result["hooks"])
    return _in_order_of(document, result)


def without_ours(document: Json, inherited: str = "") -> Json:
    result = copy.deepcopy(document)
    for event in installed_hooks(document):
        groups = []
        for group in result["hooks"][event]:
            if any(_ours_in(group)):
                group["hooks"] = [entry for entry in group["hooks"] if not _invocation(entry)]
                if not group["hooks"]:
                    continue
            groups.append(group)
        result["hooks"][event] = groups
        if not groups:
            del result["hooks"][event]
        if not result["hooks"]:
            del result["hooks"]
    if _invocation(result.get("statusLine")):
        if (own := own_status_line(document)) and own != inherited:
            result["statusLine"]["command"] = own
        else:
            del result["statusLine"]
    return result


def installed_hooks(document: Json) -> dict[str, Invocation]:
    """Our command for each event that has one."""
    hooks = document.get("hooks")
    events = hooks.items() if isinstance(hooks, dict) else ()
    return {event: found for event, groups in events for group in _items(groups) for found in _ours_in(group)}


def is_guarded(document: Json) -> bool:
    return any("--guard" in found.arguments for found in installed_hooks(document).values())


def installed_status_line(document: Json) -> Invocation | None:
    return _invocation(document.get("statusLine"))


def own_status_line(document: Json) -> str:
    """The user's own status line command, whether or not ours wraps it."""
    if ours := installed_status_line(document):
        return ours.arguments[-1] if "--with" in ours.arguments else ""
    line = document.get("statusLine")
    return str(line.get("command") or "") if isinstance(line, dict) else ""


def _in_order_of(old: Json, new: Json) -> Json:
    """So that an upgrade changes only the lines that differ."""
    return {key: new[key] for key in (*old, *new) if key in new}


def _invocation(entry: object) -> Invocation | None:
    return recognise(entry.get("command")) if isinstance(entry, dict) else None


def _items(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def _ours_in(group: object) -> Iterator[Invocation]:
    entries = _items(group.get("hooks")) if isinstance(group, dict) else []
    return (found for entry in entries if (found := _invocation(entry)))


def _check_shape(document: Json) -> None:
    hooks, line = document.get("hooks", {}), document.get("statusLine") or {}
    if not isinstance(hooks, dict):
        raise InstallError('"hooks" must be an object. Correct it.')
    for event in HOOKS:
        if not isinstance(hooks.get(event, []), list):
            raise InstallError(f'"hooks.{event}" must be a list. Correct it.')
    if not isinstance(line, dict) or not isinstance(line.get("command", ""), str):
        raise InstallError('"statusLine" must be an object with a "command" string. Correct it.')
