"""Where Claude Code keeps its transcripts, and in which folder each session was started.

It names a project's folder after the path, with losses that differ between releases. So the records decide.
"""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import msgspec

FIRST_LINES = 200  # Bookkeeping may come before the first record that names a folder.
LONGEST_LINE = 32 << 20


class Archived(NamedTuple):
    path: Path
    started_in: str  # Empty if it does not say.

    @property
    def files(self) -> list[Path]:
        """With its subagents'."""
        return [self.path, *(self.path.parent / self.path.name.partition(".")[0]).rglob("*.jsonl")]

    def is_filed_under(self, folder: str) -> bool:
        """Each UTF-16 unit that is no letter or digit becomes a hyphen, so an emoji becomes two."""
        return self.path.parent.name == re.sub("[^A-Za-z0-9]", lambda unit: "--" if unit[0] > "\uffff" else "-", folder)


class _Record(msgspec.Struct):
    cwd: str = ""


def archive_folder() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude", "projects")


def archived_sessions() -> Iterator[Archived]:
    for pattern in ("*/*.jsonl", "*/*.jsonl.gz"):
        for path in filter(Path.is_file, archive_folder().glob(pattern)):
            yield Archived(path, _first_folder(path) if path.suffix == ".jsonl" else "")


def _first_folder(path: Path) -> str:
    with suppress(OSError), path.open("rb") as file:
        for line in islice(iter(lambda: file.readline(LONGEST_LINE), b""), FIRST_LINES):
            with suppress(ValueError, RecursionError):
                if folder := msgspec.convert(json.loads(line), _Record).cwd:
                    return folder
    return ""
