"""Our hooks and status line in Claude Code's settings, as pure changes to the parsed document."""

import shlex

from context_graph.daemon.clients import hooks_json
from context_graph.daemon.clients.claude.hooks import HOOKS
from context_graph.daemon.install.jsonfile import InstallError, Json
from context_graph.daemon.install.launcher import Invocation, Launcher
from context_graph.daemon.install.record import Options

STATUS_LINE = ("consciousness", "status-line")


def with_ours(document: Json, launcher: Launcher, options: Options, inherited: str = "") -> Json:
    """`inherited` is the user's status line command from a file that this one overrides."""
    result = _without_status_line(hooks_json.with_hooks(document, HOOKS, launcher, options), inherited)
    line = result.get("statusLine") or {}
    if not isinstance(line, dict) or not isinstance(line.get("command", ""), str):
        raise InstallError('"statusLine" must be an object with a "command" string. Correct it.')
    if options.status_line:
        if own := line.get("command") or inherited:
            alone = shlex.join(["exec", "/bin/sh", "-c", own])
            command = launcher.hook(*STATUS_LINE, "--with", own, otherwise=alone)
        else:
            command = launcher.hook(*STATUS_LINE)
        result["statusLine"] = {**line, "type": "command", "command": command}
    return hooks_json.in_order_of(document, result)


def without_ours(document: Json, inherited: str = "") -> Json:
    return _without_status_line(hooks_json.without_hooks(document), inherited)


def holds_ours(document: Json) -> bool:
    line = installed_status_line(document)
    return hooks_json.holds_hooks(document) or bool(line and line.launcher)


def installed_status_line(document: Json) -> Invocation | None:
    return hooks_json.invocation(document.get("statusLine"))


def own_status_line(document: Json) -> str:
    """The user's own status line command, whether or not ours wraps it."""
    if ours := installed_status_line(document):
        return ours.arguments[-1] if "--with" in ours.arguments else ""
    line = document.get("statusLine")
    return str(line.get("command") or "") if isinstance(line, dict) else ""


def disables_hooks(document: Json) -> bool:
    return document.get("disableAllHooks") is True


def _without_status_line(document: Json, inherited: str) -> Json:
    if not installed_status_line(document):
        return document
    if (own := own_status_line(document)) and own != inherited:
        return document | {"statusLine": document["statusLine"] | {"command": own}}
    return {key: value for key, value in document.items() if key != "statusLine"}
