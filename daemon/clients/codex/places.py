"""Where Codex keeps its instructions and settings."""

import os
import tomllib
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from context_graph.daemon.clients.client import Places, ReadFile

MAX_FALLBACKS = 10


def user_folder(transcript_path: str = "") -> str:
    """A transcript lies in FOLDER/sessions/YEAR/MONTH/DAY."""
    above = Path(transcript_path).parents
    if len(above) > 4 and above[3].name == "sessions":
        return str(above[4])
    return os.path.abspath(os.environ.get("CODEX_HOME") or Path.home() / ".codex")


def _configured(read: ReadFile, user_folder: str, project: str) -> Places:
    """A fallback is read in a folder that has none of the names before it."""
    listed: object = None
    for path in (f"{user_folder}/config.toml", f"{project}/.codex/config.toml"):
        with suppress(ValueError, RecursionError):
            listed = tomllib.loads(read(path).decode()).get("project_doc_fallback_filenames", listed)
    names = dict(_AGENTS)
    for name in listed[:MAX_FALLBACKS] if isinstance(listed, list) else ():
        if isinstance(name, str) and name.strip():
            names.setdefault(name.strip(), tuple(names))
    return replace(PLACES, instructions=names | dict(PLACES.instructions))


_AGENTS = {"AGENTS.override.md": (), "AGENTS.md": ("AGENTS.override.md",)}
PLACES: Places = Places(
    user_folder=user_folder,
    user_instructions=_AGENTS,
    # A repository has one set of rules, so those that were written for Claude Code hold here too.
    instructions=_AGENTS | dict.fromkeys(("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md", ".claude/rules/"), ()),
    reads_above=False,
    user_settings=("hooks.json", "config.toml"),
    settings=(".codex/hooks.json", ".codex/config.toml"),
    hooks_off=r"hooks\W{1,6}false",
    configured=_configured,
    personal=("CLAUDE.local.md",),
)
