"""Which edits put Context Graph into one place of the client's, and which take it out."""

import contextlib
import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from context_graph.daemon.install import codex, jsonfile, permissions, places, record, registration, settings
from context_graph.daemon.install.edits import Edit
from context_graph.daemon.install.jsonfile import InstallError, Json
from context_graph.daemon.install.launcher import Launcher
from context_graph.daemon.install.record import Install
from context_graph.daemon.install.settings import Options
from context_graph.shm.home import Home


def find(path: Path, installs: list[Install]) -> Install | None:
    return next((one for one in installs if os.path.realpath(one.settings) == os.path.realpath(path)), None)


def describe(path: Path, earlier: Install | None, choices: dict[str, Any], client: str = "") -> Install:
    """The install that `choices` ask for. What they leave open stays as it was."""
    if client or (earlier and earlier.options.client) or path == codex.hooks_file():
        path, given = Path(os.path.abspath(path)), earlier.options if earlier else Options()
        chosen = replace(replace(given, **choices), client="codex", status_line=False, allow_tools=False)
        return Install(str(path), str(path.with_name("config.toml")), "", chosen)
    place = places.place_of(path)
    options = earlier.options if earlier else Options()
    # Never switched off unasked: an editor may bring an older client than the one on PATH.
    if (version := places.client_version()) and version < places.CURRENT_CLIENT:
        options = replace(options, old_client=True)
    options = replace(options, **choices)
    allowed = _allowed(place, earlier) if options.mcp and options.allow_tools else ()
    if earlier:
        return replace(
            earlier,
            registry=str(place.registry),
            options=options,
            inherited=_inherited(place, earlier.inherited),
            allowed=allowed,
        )
    return Install(str(place.settings), str(place.registry), place.project, options, _inherited(place, ""), allowed)


def split(home: Home, path: Path | None) -> tuple[list[Install], list[Install]]:
    """The installs to take out, and those that stay. No path means all of them."""
    installs = record.load(home)
    if path is None and installs:
        return installs, []
    path = path or places.user_settings()
    if leaving := find(path, installs):
        return [leaving], [one for one in installs if one is not leaving]
    # The record may have been lost. But hooks that lead to another home are that home's to remove.
    found = settings.installed_hooks(jsonfile.load(path)).values()
    if any(one.launcher and one.launcher.leads_to(home) for one in found):
        return [describe(path, None, {})], installs
    return [], installs


def installing(home: Home, install: Install, earlier: Install | None, others: list[Install]) -> list[Edit]:
    launcher, options = Launcher.current(home), install.options

    def merge(document: Json) -> Json:
        if earlier and earlier.inherited != install.inherited:
            document = settings.without_ours(document, earlier.inherited)
        if earlier:
            document = permissions.without_rules(document, list(set(earlier.allowed) - set(install.allowed)))
        return _with_all(document, launcher, install)

    def register(document: Json) -> Json:
        return _with_server(document, install, launcher)

    summary = f"hooks for {len(options.events())} events" + (", and the status line" if options.status_line else "")
    if not settings.is_guarded(jsonfile.load(Path(install.settings))):
        summary += "\n  and start the guard: a call that breaks one of your rules is stopped once (`cgctl rules`)"
    if install.allowed:
        tools = ", ".join(rule.rpartition("__")[2] for rule in install.allowed)
        summary += f"\n  and allow these read-only MCP tools without a prompt: {tools}"
    edits = [Edit(home, Path(install.settings), summary, merge, _holds_hooks)]
    if earlier and earlier.registry != install.registry:
        edits += _unregistering(home, earlier, others)
    if options.mcp:
        edits.append(Edit(home, Path(install.registry), _server(install), register, _holds_server))
    elif earlier and earlier.registry == install.registry:
        edits += _unregistering(home, earlier, others)
    return edits


def uninstalling(home: Home, install: Install, others: list[Install]) -> list[Edit]:
    def strip(document: Json) -> Json:
        return permissions.without_rules(settings.without_ours(document, install.inherited), install.allowed)

    def is_original(original: Json, stripped: Json) -> bool:
        # Going in and out again drops what we would have emptied, such as `"hooks": {}`, from both sides alike.
        return strip(_with_all(original, Launcher.current(home), install)) == stripped

    summary = "our hooks and status line" + (", and the permissions for our MCP tools" if install.allowed else "")
    edit = Edit(home, Path(install.settings), summary, strip, _holds_hooks, is_original)
    return [edit, *_unregistering(home, install, others)]


def _with_all(document: Json, launcher: Launcher, install: Install) -> Json:
    merged = settings.with_ours(document, launcher, install.options, install.inherited)
    return permissions.with_rules(merged, install.allowed)


def _allowed(place: places.SettingsFiles, earlier: Install | None) -> tuple[str, ...]:
    """The rules that are ours to add and to remove. Beside hooks of which the record is lost, all are."""
    document = jsonfile.load(place.settings)
    ours = earlier.allowed if earlier else permissions.RULES if _holds_hooks(document) else ()
    return tuple(rule for rule in permissions.RULES if rule in ours or rule not in permissions.allowed(document))


def _unregistering(home: Home, install: Install, others: list[Install]) -> list[Edit]:
    users = {(other.registry, other.project) for other in others if other.options.mcp}
    if not install.options.mcp or (install.registry, install.project) in users:
        return []

    def strip(document: Json) -> Json:
        return (
            codex.without_server(document)
            if install.options.client
            else registration.without_server(document, install.project)
        )

    def is_original(original: Json, stripped: Json) -> bool:
        return strip(_with_server(original, install, Launcher.current(home))) == stripped

    return [Edit(home, Path(install.registry), _server(install), strip, _holds_server, is_original)]


def _with_server(document: Json, install: Install, launcher: Launcher) -> Json:
    if install.options.client:
        return codex.with_server(document, launcher)
    return registration.with_server(document, install.project, launcher)


def _server(install: Install) -> str:
    return f"the MCP server, for {install.project or 'every project'}"


def _holds_hooks(document: Json) -> bool:
    """Hooks that call the console script were written by hand, and so are part of the original."""
    found = [*settings.installed_hooks(document).values(), settings.installed_status_line(document)]
    return any(invocation and invocation.launcher for invocation in found)


def _holds_server(document: Json) -> bool:
    projects = document.get("projects")
    keys = ["", *projects] if isinstance(projects, dict) else [""]
    entries = [codex.registered(document), *(registration.registered(document, key) for key in keys)]
    return any("context_graph.daemon.cgctl" in str(entry.get("args")) for entry in entries if entry)


def _inherited(place: places.SettingsFiles, earlier: str) -> str:
    """The status line that ours would hide: that of a weaker file, if this file has none of its own."""
    if settings.own_status_line(jsonfile.load(place.settings)) not in ("", earlier):
        return ""
    for path in place.overridden():
        with contextlib.suppress(InstallError):  # The client ignores a broken file too.
            if own := settings.own_status_line(jsonfile.load(path)):
                return own
    return ""
