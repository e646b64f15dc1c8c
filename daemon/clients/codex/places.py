"""Where Codex keeps its instructions and settings."""

import os
from pathlib import Path

from context_graph.daemon.clients.client import Places


def user_folder(transcript_path: str = "") -> str:
    """A transcript lies in FOLDER/sessions/YEAR/MONTH/DAY."""
    above = Path(transcript_path).parents
    if len(above) > 4 and above[3].name == "sessions":
        return str(above[4])
    return os.path.abspath(os.environ.get("CODEX_HOME") or Path.home() / ".codex")


_AGENTS = {"AGENTS.override.md": (), "AGENTS.md": ("AGENTS.override.md",)}
PLACES = Places(
    user_folder=user_folder,
    user_instructions=_AGENTS,
    # A repository has one set of rules, so those that were written for Claude Code hold here too.
    instructions=_AGENTS | dict.fromkeys(("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md", ".claude/rules/"), ()),
    reads_above=False,
    user_settings=("hooks.json", "config.toml"),
    settings=(".codex/hooks.json", ".codex/config.toml"),
    hooks_off=r"hooks\W{1,6}false",
)
