"""A transcript in a client's archive, and the folder in which its session was started."""

import json
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from context_graph.daemon.clients.fields import text_at

FIRST_LINES = 200  # Bookkeeping may come before the first record that names a folder.
LONGEST_LINE = 32 << 20


class Archived(NamedTuple):
    path: Path
    started_in: str  # Empty if it does not say.

    @property
    def files(self) -> list[Path]:
        """With its subagents'."""
        return [self.path, *(self.path.parent / self.path.name.partition(".")[0]).rglob("*.jsonl")]


class Held(NamedTuple):
    """A session that is rows of a database, and no file."""

    path: Path  # The database's, then a slash and the session's id.
    modified: float
    # The lines that its file would have, then those of each subagent's. Reading them may raise OSError.
    transcripts: Callable[[], list[Iterable[bytes]]]


def first_folder(path: Path) -> str:
    with suppress(OSError), path.open("rb") as file:
        for line in islice(iter(lambda: file.readline(LONGEST_LINE), b""), FIRST_LINES):
            with suppress(ValueError, RecursionError):
                record = json.loads(line)
                if folder := isinstance(record, dict) and text_at(record.get("payload", record), "cwd"):
                    return folder
    return ""
