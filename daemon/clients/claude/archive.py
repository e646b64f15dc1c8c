"""Where Claude Code keeps its transcripts.

It names a project's folder after the path, with losses that differ between releases. So the records decide.
"""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from context_graph.daemon.clients.archive import Archived, first_folder


def is_filed_under(session: Archived, folder: str) -> bool:
    """Each UTF-16 unit that is no letter or digit becomes a hyphen, so an emoji becomes two."""
    return session.path.parent.name == re.sub("[^A-Za-z0-9]", lambda unit: "--" if unit[0] > "\uffff" else "-", folder)


def archive_folder() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude", "projects")


def archived_sessions() -> Iterator[Archived]:
    for pattern in ("*/*.jsonl", "*/*.jsonl.gz"):
        for path in filter(Path.is_file, archive_folder().glob(pattern)):
            yield Archived(path, first_folder(path) if path.suffix == ".jsonl" else "")
