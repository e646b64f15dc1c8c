"""The sessions that Copilot has stored."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from context_graph.daemon.clients.archive import LONGEST_LINE, Archived
from context_graph.daemon.clients.copilot.places import SESSIONS, TRANSCRIPT, user_folder
from context_graph.daemon.clients.decoding import decode_payload
from context_graph.daemon.clients.errors import PayloadError
from context_graph.daemon.clients.fields import object_at, text_at


def archive_folder() -> Path:
    return Path(user_folder(), SESSIONS)


def archived_sessions() -> Iterator[Archived]:
    return (Archived(path, _started_in(path)) for path in archive_folder().glob(f"*/{TRANSCRIPT}"))


def _started_in(path: Path) -> str:
    with suppress(OSError, PayloadError), path.open("rb") as file:
        return text_at(object_at(decode_payload(file.readline(LONGEST_LINE)), "data").get("context"), "cwd")
    return ""
