"""OpenCode keeps all sessions in one SQLite database. Only its tables of sessions, messages and parts are read."""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

from context_graph.daemon.clients.archive import Archived, Held
from context_graph.daemon.clients.opencode.transcripts import MESSAGE, SESSION

_SESSIONS = "SELECT id, directory, time_updated FROM session WHERE parent_id IS NULL"
_FAMILY = """
    WITH RECURSIVE family(id) AS (SELECT ? UNION SELECT session.id FROM session JOIN family ON parent_id = family.id)
    SELECT id, directory, time_created FROM session JOIN family USING (id) ORDER BY parent_id IS NOT NULL, time_created
"""
_PARTS = """
    SELECT message.id, CAST(message.data AS BLOB), part.id, CAST(part.data AS BLOB)
    FROM message LEFT JOIN part ON part.message_id = message.id
    WHERE message.session_id = ? ORDER BY message.time_created, message.id, part.id
"""


def archive_folder() -> Path:
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share", "opencode")


def archived_sessions() -> Iterator[Archived]:
    for database in _databases_in(archive_folder()):
        yield from (Archived(database / name, str(folder)) for name, folder, _ in _sessions(database))


def held_at(path: Path) -> list[Held]:
    if os.path.isdir(path):
        return [session for database in _databases_in(path) for session in held_at(database)]
    database, only = (path.parent, path.name) if os.path.isfile(path.parent) else (path, "")
    return [
        Held(database / name, updated / 1000, partial(_transcripts, database, name))
        for name, _, updated in _sessions(database, only)
    ]


def _databases_in(folder: Path) -> list[Path]:
    """A build from another channel has a database of its own, and a variable may name one."""
    found = set(folder.glob("opencode*.db"))
    if folder == archive_folder() and (named := os.environ.get("OPENCODE_DB")):
        found.add(folder / named)
    return sorted(found)


def _sessions(database: Path, only: str = "") -> list[tuple[Any, ...]]:
    """Those that are no subagent's, oldest first. There are none in a file of another kind."""
    if database.suffix == ".db" and os.path.isfile(database):
        query, values = (f"{_SESSIONS} AND id = ?", [only]) if only else (f"{_SESSIONS} ORDER BY time_created", [])
        with suppress(OSError):
            return list(_rows(database, query, *values))
    return []


def _transcripts(database: Path, main: str) -> list[Iterable[bytes]]:
    """The session may have been deleted since it was listed."""
    return [_lines(database, main, *row) for row in list(_rows(database, _FAMILY, main))] or [()]


def _lines(database: Path, main: str, name: str, folder: str, created: int) -> Iterator[bytes]:
    """The rows hold JSON, which is passed on unparsed, so that a damaged one costs only its own message."""
    whose = {"session_id": main, "cwd": folder, "agent_id": "" if name == main else name}
    yield json.dumps({"type": SESSION, "id": name, "time": {"created": created}, **whose}).encode()
    for (message, info), rows in groupby(_rows(database, _PARTS, name), key=lambda row: row[:2]):
        parts = b",".join(b'{"id":%b,%b' % (_quoted(part), data[1:]) for _, _, part, data in rows if part)
        yield b'{"type":%b,"id":%b,"info":%b,"parts":[%b]}' % (_quoted(MESSAGE), _quoted(message), info, parts)


def _quoted(text: str) -> bytes:
    return json.dumps(text).encode()


def _rows(database: Path, query: str, *values: str) -> Iterator[tuple[Any, ...]]:
    import sqlite3  # The daemon loads this module too, and never reads a database.

    # Without a log no client has it open, and opening it in the ordinary way would leave one behind.
    real = database.resolve()
    mode = "mode=ro" if os.path.exists(f"{real}-wal") else "immutable=1"
    try:
        with closing(sqlite3.connect(f"{real.as_uri()}?{mode}", uri=True)) as connection:
            yield from connection.execute(query, values)
    except sqlite3.Error as error:
        raise OSError(str(error)) from error
