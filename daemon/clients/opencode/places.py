"""Where OpenCode keeps its instructions and settings."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from context_graph.daemon.clients.client import Places, ReadFile
from context_graph.daemon.lazy import lazy

LOADER = "plugins/context-graph.js"
MAX_LISTED = 20

_CONFIGS = ("opencode.json", "opencode.jsonc")
# The group takes a string. The rest is what its settings may have, and JSON may not.
_COMMENT = lazy(r'(?s)("(?:\\.|[^"\\])*+"?)|//[^\n]*|/\*.*?(?:\*/|\Z)')
_LAST_COMMA = lazy(r'(?s)("(?:\\.|[^"\\])*+"?)|,(?=\s*+[]}])')
_PLAIN_NAME = lazy(r"(?![/~]|.*\.\.)[^*?\[{:\0]*[^*?\[{:\0/]")


def user_folder(_transcript_path: str = "") -> str:
    return os.path.abspath(Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "opencode"))


def _listed(read: ReadFile, folders: tuple[str, ...]) -> Iterator[str]:
    """The files of a project that the settings name under `instructions`. Globs and addresses are left out."""
    for path in (f"{folder}/{name}" for folder in folders for name in _CONFIGS):
        with suppress(ValueError, RecursionError):
            settings = json.loads(_LAST_COMMA.sub(r"\1", _COMMENT.sub(r"\1", read(path).decode("utf-8-sig"))))
            if isinstance(settings, dict) and isinstance(names := settings.get("instructions"), list):
                plain = (name for name in names[:MAX_LISTED] if isinstance(name, str) and _PLAIN_NAME.fullmatch(name))
                yield from map(os.path.normpath, plain)


def _configured(read: ReadFile, user_folder: str, project: str) -> Places:
    """A user with no AGENTS.md of their own is given the file that they wrote for Claude Code."""
    listed = dict.fromkeys(_listed(read, (user_folder, project, f"{project}/.opencode")), ())
    fallback = () if read(f"{user_folder}/AGENTS.md") else (str(Path.home() / ".claude/CLAUDE.md"),)
    return replace(PLACES, instructions={**PLACES.instructions, **listed}, managed=fallback)


PLACES: Places = Places(
    user_folder=user_folder,
    user_instructions={"AGENTS.md": ()},
    # A repository has one set of rules, so all that were written for Claude Code hold here too.
    instructions={
        **dict.fromkeys(("AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md", ".claude/rules/"), ()),
        "CONTEXT.md": ("AGENTS.md", "CLAUDE.md"),
    },
    reads_above=False,
    user_settings=(LOADER,),
    settings=(f".opencode/{LOADER}",),
    hooks_off=r"(?!)",  # No setting does that.
    configured=_configured,
    personal=("CLAUDE.local.md",),
)
