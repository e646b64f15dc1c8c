"""Where Claude Code reads instructions and settings."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import takewhile
from pathlib import PurePath

from context_graph.daemon.clients.claude.archive import archive_folder
from context_graph.daemon.clients.claude.policy import managed_folder
from context_graph.daemon.clients.client import Launch, Places, ReadFile
from context_graph.daemon.clients.fields import Json, object_at

_LOADS_ADDED = "CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD"
_FILES = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")
_OWN: dict[str, tuple[str, ...]] = dict.fromkeys((*_FILES, ".claude/rules/"), ())


def _user_folder(transcript_path: str) -> str:
    """The daemon does not see the client's environment, but a transcript lies in the folder that this chose."""
    archive = PurePath(transcript_path).parent.parent
    return str((archive if archive.name == "projects" else archive_folder()).parent)


def _settings(read: ReadFile, user_folder: str, project: str) -> Iterator[Json]:
    """The weakest first."""
    paths = [f"{user_folder}/settings.json", *(f"{project}/{name}" for name in PLACES.settings)]
    for path in (*paths, f"{managed_folder()}/managed-settings.json"):
        with suppress(ValueError, RecursionError):
            if isinstance(settings := json.loads(read(path)), dict):
                yield settings


def _configured(read: ReadFile, user_folder: str, project: str) -> Places:
    lists = (settings.get("claudeMdExcludes") for settings in _settings(read, user_folder, project))
    globs = [glob for each in lists if isinstance(each, list) for glob in each if isinstance(glob, str)]
    return replace(
        PLACES,
        managed=(f"{managed_folder()}/CLAUDE.md", f"{managed_folder()}/.claude/rules/"),
        excluded=tuple(f"/{glob}" if glob.startswith("**") else glob for glob in globs),
    )


def _added_folders(launch: Launch, read: ReadFile, user_folder: str, project: str) -> list[str]:
    """Those of `--add-dir`, whose instructions are loaded only if a variable says so."""
    folders: list[str] = []
    for at, word in enumerate(launch.arguments):
        if word == "--add-dir":
            folders += takewhile(lambda each: not each.startswith("-"), launch.arguments[at + 1 :])
        elif word.startswith("--add-dir="):
            folders.append(word.partition("=")[2])
    if not folders:
        return []
    switch = launch.variable(_LOADS_ADDED)
    for settings in _settings(read, user_folder, project):
        switch = object_at(settings, "env").get(_LOADS_ADDED, switch)
    return folders if str(switch).lower() in ("1", "true", "yes", "on") else []


PLACES: Places = Places(
    user_folder=_user_folder,
    user_instructions={"CLAUDE.md": (), "rules/": ()},
    instructions=_OWN | {"AGENTS.md": _FILES, ".claude/AGENTS.md": _FILES},
    reads_above=True,
    user_settings=("settings.json",),
    settings=(".claude/settings.json", ".claude/settings.local.json"),
    hooks_off=r"disableAllHooks\W{1,6}true",
    configured=_configured,
    personal=("CLAUDE.local.md",),
    top_rivals_count=True,
    added_folders=_added_folders,
    added_instructions=tuple(_OWN),
)
