"""A transcript in a client's archive, and the folder in which its session was started."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from context_graph.daemon.clients.compressed import DAMAGE, unpacked
from context_graph.daemon.clients.fields import Json, text_at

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
    folders = (text_at(record.get("payload", record), "cwd") for record in first_records(path))
    return next(filter(None, folders), "")


def first_records(path: Path, offset: int = 0) -> Iterator[Json]:
    """Those that can be read. An offset is for a file that is not compressed."""
    with suppress(OSError, ValueError, *DAMAGE):
        if not path.is_file():
            return
        with path.open("rb") as raw:
            raw.seek(offset)
            file = unpacked(raw)
            for line in islice(iter(lambda: file.readline(LONGEST_LINE), b""), FIRST_LINES):
                with suppress(ValueError, RecursionError):
                    if isinstance(record := json.loads(line), dict):
                        yield record
