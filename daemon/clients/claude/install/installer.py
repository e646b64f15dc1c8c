"""Claude Code takes hooks, a status line and permissions in a settings file, and the MCP server in `.claude.json`."""

import contextlib
from dataclasses import replace
from pathlib import Path

from context_graph.daemon.clients import hooks_json
from context_graph.daemon.clients.claude import TITLE
from context_graph.daemon.clients.claude.hooks import HOOKS
from context_graph.daemon.clients.claude.install import checks, managed, permissions, places, registration, settings
from context_graph.daemon.clients.hook_arguments import hook_arguments
from context_graph.daemon.install import jsonfile
from context_graph.daemon.install.installer import Check, Installer, Part
from context_graph.daemon.install.jsonfile import InstallError, Json
from context_graph.daemon.install.launcher import Invocation, Launcher
from context_graph.daemon.install.record import Install, Options


class ClaudeInstaller(Installer):
    title = TITLE

    def user_file(self) -> Path:
        return places.user_settings()

    def project_file(self) -> Path:
        return places.project_settings()

    def should_be_offered(self) -> bool:
        return places.is_here()

    def detected_choices(self) -> dict[str, bool]:
        """`old_client` is never switched off unasked: an editor may bring an older client than the one on PATH."""
        version = places.client_version()
        return {"old_client": True} if version and version < places.CURRENT_CLIENT else {}

    def describe(self, path: Path, options: Options, earlier: Install | None) -> Install:
        place = places.place_of(path)
        return replace(
            earlier or Install(str(place.settings), str(place.registry), place.project, options),
            registry=str(place.registry),
            options=options,
            inherited=_inherited(place, earlier.inherited if earlier else ""),
            allowed=_allowed(place, earlier) if options.mcp and options.allow_tools else (),
        )

    def events(self, options: Options) -> list[str]:
        return list(hook_arguments(HOOKS, options))

    def hooks_part(self, install: Install, launcher: Launcher) -> Part:
        def add(document: Json) -> Json:
            merged = settings.with_ours(document, launcher, install.options, install.inherited)
            return permissions.with_rules(merged, install.allowed)

        def remove(document: Json) -> Json:
            return permissions.without_rules(settings.without_ours(document, install.inherited), install.allowed)

        return Part(jsonfile, add, remove, settings.holds_ours)

    def server_part(self, install: Install, launcher: Launcher) -> Part:
        return Part(
            jsonfile,
            lambda document: registration.with_server(document, install.project, launcher),
            lambda document: registration.without_server(document, install.project),
            registration.holds_server,
        )

    def without_outdated(self, document: Json, earlier: Install, install: Install) -> Json:
        if earlier.inherited != install.inherited:
            document = settings.without_ours(document, earlier.inherited)
        return permissions.without_rules(document, list(set(earlier.allowed) - set(install.allowed)))

    def installed_hooks(self, path: Path) -> dict[str, Invocation]:
        return hooks_json.installed_hooks(jsonfile.load(path))

    def server_program(self, install: Install) -> str | None:
        registry = Path(install.registry)
        entry = registration.registered(jsonfile.load(registry), install.project)
        if (legacy := places.legacy_beside(registry)) and legacy != registry:
            raise InstallError(f"{TITLE} reads {legacy}, and not {registry}.", install.remedy)
        return str(entry.get("command")) if entry else None

    def additions(self, install: Install) -> list[str]:
        lines = super().additions(install)
        if install.options.status_line:
            lines[0] += ", and the status line"
        if install.allowed:
            tools = ", ".join(rule.rpartition("__")[2] for rule in install.allowed)
            lines.append(f"allow these read-only MCP tools without a prompt: {tools}")
        return lines

    def removals(self, install: Install) -> str:
        return "our hooks and status line" + (", and the permissions for our MCP tools" if install.allowed else "")

    def problems(self, install: Install) -> list[InstallError]:
        document = jsonfile.load(Path(install.settings))
        if settings.disables_hooks(document):
            return [InstallError(f'{install.settings} sets "disableAllHooks", so no hook runs.', "Remove that line.")]
        if any(matcher != HOOKS["PreToolUse"].matcher for matcher in hooks_json.guard_matchers(document)):
            detail = f"The guard in {install.settings} is not set for all the tools that this release checks."
            return [InstallError(detail, install.remedy), *managed.bans()]
        return managed.bans()

    def warning(self, install: Install) -> str:
        if install.options.status_line and not settings.installed_status_line(jsonfile.load(Path(install.settings))):
            return f"The status line in {install.settings} is no longer ours."
        return ""

    def checks(self) -> dict[str, Check]:
        return {
            "settings": checks.check_other_settings,
            "client": checks.check_version,
            "plugin": checks.check_plugin,
            "strangers": checks.check_strangers,
        }


INSTALLER = ClaudeInstaller()


def _allowed(place: places.SettingsFiles, earlier: Install | None) -> tuple[str, ...]:
    """The rules that are ours to add and to remove. Beside hooks of which the record is lost, all are."""
    document = jsonfile.load(place.settings)
    ours = earlier.allowed if earlier else permissions.RULES if settings.holds_ours(document) else ()
    return tuple(rule for rule in permissions.RULES if rule in ours or rule not in permissions.allowed(document))


def _inherited(place: places.SettingsFiles, earlier: str) -> str:
    """The status line that ours would hide: that of a weaker file, if this file has none of its own."""
    if settings.own_status_line(jsonfile.load(place.settings)) not in ("", earlier):
        return ""
    for path in place.overridden():
        with contextlib.suppress(InstallError):  # The client ignores a broken file too.
            if own := settings.own_status_line(jsonfile.load(path)):
                return own
    return ""
