"""The `hooks` object that Claude Code and Codex both read. These are pure changes to the parsed document."""

import copy
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from context_graph.daemon.clients.client import Hook
from context_graph.daemon.clients.hook_arguments import hook_arguments
from context_graph.daemon.install.jsonfile import InstallError, Json
from context_graph.daemon.install.launcher import Invocation, Launcher, recognise
from context_graph.daemon.install.record import Options


def hook_groups(hooks: Mapping[str, Hook], command: Callable[..., str], options: Options) -> dict[str, Json]:
    """Our entry for each event. `command` turns a hook's arguments into a shell line."""
    groups = {}
    for event, arguments in hook_arguments(hooks, options).items():
        hook = hooks[event]
        entry = {"type": "command", "command": command(*arguments), "timeout": hook.timeout}
        groups[event] = {"matcher": hook.matcher, "hooks": [entry]} if hook.matcher else {"hooks": [entry]}
    return groups


def with_hooks(document: Json, hooks: Mapping[str, Hook], launcher: Launcher, options: Options) -> Json:
    _check_shape(document, hooks)
    result = without_hooks(document)
    for event, group in hook_groups(hooks, launcher.hook, options).items():
        groups = result.setdefault("hooks", {}).setdefault(event, [])
        earlier = document.get("hooks", {}).get(event, [])
        groups.insert(next((i for i, old in enumerate(earlier) if any(_ours_in(old))), len(groups)), group)
    result["hooks"] = in_order_of(document.get("hooks", {}), result["hooks"])
    return in_order_of(document, result)


def without_hooks(document: Json) -> Json:
    result = copy.deepcopy(document)
    for event in installed_hooks(document):
        groups = []
        for group in result["hooks"][event]:
            if any(_ours_in(group)):
                group["hooks"] = [entry for entry in group["hooks"] if not invocation(entry)]
                if not group["hooks"]:
                    continue
            groups.append(group)
        result["hooks"][event] = groups
        if not groups:
            del result["hooks"][event]
        if not result["hooks"]:
            del result["hooks"]
    return result


def installed_hooks(document: Json) -> dict[str, Invocation]:
    """Our command for each event that has one."""
    hooks = document.get("hooks")
    events = hooks.items() if isinstance(hooks, dict) else ()
    return {event: found for event, groups in events for group in _items(groups) for found in _ours_in(group)}


def guard_matchers(document: Json) -> list[object]:
    """Those of our entries for PreToolUse, as far as they have one."""
    hooks = document.get("hooks")
    groups = _items(hooks.get("PreToolUse")) if isinstance(hooks, dict) else ()
    return [
        group["matcher"] for group in groups if any(_ours_in(group)) and group.get("matcher") not in (None, "", "*")
    ]


def holds_hooks(document: Json) -> bool:
    """Hooks that call the console script were written by hand, and so are part of the original."""
    return any(found.launcher for found in installed_hooks(document).values())


def invocation(entry: object) -> Invocation | None:
    return recognise(entry.get("command")) if isinstance(entry, dict) else None


def in_order_of(old: Json, new: Json) -> Json:
    """Keys keep their places, so that an upgrade changes only the lines that differ."""
    return {key: new[key] for key in (*old, *new) if key in new}


def _items(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def _ours_in(group: object) -> Iterator[Invocation]:
    entries = _items(group.get("hooks")) if isinstance(group, dict) else []
    return (found for entry in entries if (found := invocation(entry)))


def _check_shape(document: Json, hooks: Mapping[str, Hook]) -> None:
    present = document.get("hooks", {})
    if not isinstance(present, dict):
        raise InstallError('"hooks" must be an object. Correct it.')
    for event in hooks:
        if not isinstance(present.get(event, []), list):
            raise InstallError(f'"hooks.{event}" must be a list. Correct it.')
