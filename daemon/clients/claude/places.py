"""Where Claude Code reads instructions and settings."""

from pathlib import PurePath

from context_graph.daemon.clients.claude.archive import archive_folder
from context_graph.daemon.clients.client import Places


def _user_folder(transcript_path: str) -> str:
    """The daemon does not see the client's environment, but a transcript lies in the folder that this chose."""
    archive = PurePath(transcript_path).parent.parent
    return str((archive if archive.name == "projects" else archive_folder()).parent)


PLACES = Places(
    user_folder=_user_folder,
    user_instructions={"CLAUDE.md": (), "rules/": ()},
    instructions={
        "CLAUDE.md": (),
        ".claude/CLAUDE.md": (),
        "AGENTS.md": ("CLAUDE.md", ".claude/CLAUDE.md"),
        "CLAUDE.local.md": (),
        ".claude/rules/": (),
    },
    reads_above=True,
    user_settings=("settings.json",),
    settings=(".claude/settings.json", ".claude/settings.local.json"),
    hooks_off=r"disableAllHooks\W{1,6}true",
)
