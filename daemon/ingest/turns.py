"""What each session knew before its latest prompts, so that a prompt can be taken back. It is held in memory only."""

import os
import zlib
from dataclasses import dataclass, field

import msgspec

from context_graph.daemon.clients.client import ALL_TURNS, Client, Heading, Transcript
from context_graph.daemon.clients.fields import Json
from context_graph.daemon.clients.recordings import records_in
from context_graph.daemon.engine.state import Session
from context_graph.daemon.events.kinds import Occasion
from context_graph.daemon.memory.digest import Digest

MAX_SESSIONS, MAX_TURNS = 16, 30
MAX_READ = 4 << 20  # Bytes of a transcript at one look.


@dataclass(slots=True)
class _History:
    before: dict[str, bytes] = field(default_factory=dict)  # By turn, oldest first.
    doubted: str = ""  # The turn whose prompt the transcript has yet to show.
    transcript: Transcript | None = None
    read_to: int = 0


class Turns:
    def __init__(self) -> None:
        self._sessions: dict[str, _History] = {}  # The longest unheard first.

    def begin(self, heading: Heading, session: Session | None, doubted: bool) -> Digest | None:
        """Note a prompt. If it takes back earlier ones, return what the session knew before them."""
        if not heading.turn:
            return self.take_back(heading)
        history = self._sessions.pop(heading.session_id, None) or _History()
        self._sessions[heading.session_id] = history
        if len(self._sessions) > MAX_SESSIONS:
            self.forget(next(iter(self._sessions)))
        restored = history.before.get(heading.rewinds)
        if restored:
            history.before[heading.turn] = restored
        elif heading.turn not in history.before:
            digest = session.digest if session else Digest()
            history.before[heading.turn] = zlib.compress(msgspec.msgpack.encode(digest), 1)
            history.doubted = heading.turn if doubted else ""
        if len(history.before) > MAX_TURNS:
            del history.before[next(iter(history.before))]
        return _digest(restored) if restored else None

    def take_back(self, heading: Heading) -> Digest | None:
        """For a rewind that is reported by itself, before any prompt. The turns that it takes back go for good."""
        if heading.rewinds == ALL_TURNS:
            self.forget(heading.session_id)
            return Digest()
        history = self._sessions.get(heading.session_id)
        while history and heading.rewinds in history.before:
            turn, before = history.before.popitem()
            if turn == heading.rewinds:
                return _digest(before)
        return None

    def as_recorded(self, client: Client, heading: Heading) -> tuple[Json, Heading] | None:
        """The latest prompt as its transcript has it, once, and only if that changes what it was taken for."""
        history = self._sessions.get(heading.session_id)
        if history is None or not history.doubted:
            return None
        history.transcript = history.transcript or client.transcript()
        lines, history.read_to = lines_after(heading.transcript_path, history.read_to)
        found = None
        for record in records_in(filter(client.may_be_prompt, lines)):
            for payload in history.transcript.read(record):
                recorded = client.heading(payload)
                if recorded.name == Occasion.PROMPT and recorded.turn == history.doubted:
                    history.doubted = ""
                    if recorded.automatic or recorded.rewinds in history.before:
                        found = payload, recorded
        return found

    def forget(self, session_id: str) -> None:
        self._sessions.pop(session_id, None)


def _digest(packed: bytes) -> Digest:
    return msgspec.msgpack.decode(zlib.decompress(packed), type=Digest)


def lines_after(path: str, offset: int) -> tuple[list[bytes], int]:
    """The whole lines that a file has gained, and where they end."""
    try:
        if not os.path.isfile(path):
            return [], offset
        with open(path, "rb") as file:
            start = file.seek(max(offset, os.fstat(file.fileno()).st_size - MAX_READ))
            *lines, _ = file.read(MAX_READ).split(b"\n")
    except OSError:
        return [], offset
    return lines, start + sum(map(len, lines)) + len(lines)
