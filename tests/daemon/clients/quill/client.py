"""Quill sends Claude Code's payloads, and keeps no transcripts."""

from dataclasses import replace
from pathlib import Path

from context_graph.daemon.clients.claude.client import CLIENT as CLAUDE
from context_graph.daemon.clients.client import Hook

from . import TITLE

CLIENT = replace(
    CLAUDE,
    name="quill",
    title=TITLE,
    hooks={
        "asked": Hook("consciousness inject-context --on-change --from quill", 2),
        "calling": Hook("consciousness brief --guard --from quill", 1),
    },
    archive_folder=lambda: Path.home() / ".quill/sessions",
    archived=lambda: iter(()),
)
