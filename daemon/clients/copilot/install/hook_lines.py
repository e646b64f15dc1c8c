"""Our hooks in a file of Copilot's: the usual entries, three of them with some bash round the usual line."""

import copy
from collections.abc import Iterator

from context_graph.daemon.clients import hooks_json
from context_graph.daemon.clients.copilot.hooks import HOOKS
from context_graph.daemon.install.jsonfile import Json
from context_graph.daemon.install.launcher import Invocation, Launcher, recognise
from context_graph.daemon.install.record import Options

WRAPS = {
    # The hook's own word that the daemon is down, in the only form that the user is shown.
    "SessionStart": ("""exec > >(sed 's/^{"systemMessage":/{"type":"progress","message":/'); """, ""),
    # Copilot denies the call if this hook fails in any way.
    "PreToolUse": ("(", ") || true"),
    # The agent's last message is only in the transcript, which is written a tenth of a second late.
    "Stop": ("sleep 0.3; ", ""),
}


def with_hooks(document: Json, launcher: Launcher, options: Options) -> Json:
    result = hooks_json.with_hooks(_bare(document), HOOKS, launcher, options)
    for entry, before, after in _entries(result):
        if hooks_json.invocation(entry):
            entry["command"] = f"{before}{entry['command']}{after}"
    return result


def without_hooks(document: Json) -> Json:
    return hooks_json.without_hooks(_bare(document))


def holds_hooks(document: Json) -> bool:
    return hooks_json.holds_hooks(_bare(document))


def installed_hooks(document: Json) -> dict[str, Invocation]:
    return hooks_json.installed_hooks(_bare(document))


def _bare(document: Json) -> Json:
    result = copy.deepcopy(document)
    for entry, before, after in _entries(result):
        if recognise(line := str(entry.get("command")).removeprefix(before).removesuffix(after)):
            entry["command"] = line
    return result


def _entries(document: Json) -> Iterator[tuple[Json, str, str]]:
    for event, (before, after) in WRAPS.items():
        for group in _objects(document.get("hooks"), event):
            yield from ((entry, before, after) for entry in _objects(group, "hooks"))


def _objects(holder: object, key: str) -> list[Json]:
    items = holder.get(key) if isinstance(holder, dict) else None
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []
