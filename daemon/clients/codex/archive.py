"""Where Codex keeps its transcripts."""

from collections.abc import Iterator
from pathlib import Path

from context_graph.daemon.clients.archive import Archived, first_folder
from context_graph.daemon.clients.codex.places import user_folder


def archive_folder() -> Path:
    return Path(user_folder(), "sessions")


def archived_sessions() -> Iterator[Archived]:
    return (Archived(path, first_folder(path)) for path in archive_folder().glob("*/*/*/rollout-*.jsonl"))
