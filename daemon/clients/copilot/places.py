"""Where Copilot keeps its instructions, settings and transcripts."""

import os
from collections.abc import Mapping
from pathlib import Path, PurePath

from context_graph.daemon.clients.client import Places

SESSIONS, TRANSCRIPT, HOOKS_FILE = "session-state", "events.jsonl", "hooks/context-graph.json"


def session_in(transcript_path: str) -> str:
    """A transcript is FOLDER/session-state/ID/events.jsonl. Empty for any other path."""
    parts = transcript_path.rsplit("/", 3)
    return parts[2] if parts[1::2] == [SESSIONS, TRANSCRIPT] else ""


def folder_under(environment: Mapping[str, str]) -> str:
    return os.path.abspath(environment.get("COPILOT_HOME") or Path(environment.get("HOME") or Path.home(), ".copilot"))


def user_folder(transcript_path: str = "") -> str:
    return str(PurePath(transcript_path).parents[2]) if session_in(transcript_path) else folder_under(os.environ)


# The folders `instructions/` are left out: `applyTo` confines their rules, which would here hold for every file.
_READ = ("AGENTS.md", "CLAUDE.md", "GEMINI.md", ".github/copilot-instructions.md", ".claude/rules/")
PLACES = Places(
    user_folder=user_folder,
    user_instructions={"copilot-instructions.md": ()},
    # A repository has one set of rules, so all that were written for Claude Code hold here too.
    instructions=dict.fromkeys((*_READ, ".claude/CLAUDE.md", "CLAUDE.local.md"), ()),
    reads_above=False,
    user_settings=(HOOKS_FILE, "settings.json", "config.json"),
    settings=tuple(
        f"{folder}/settings{kind}.json" for folder in (".github/copilot", ".claude") for kind in ("", ".local")
    ),
    hooks_off=r"disableAllHooks\W{1,6}true",
    personal=("CLAUDE.local.md",),
)
