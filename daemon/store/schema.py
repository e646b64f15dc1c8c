"""The keys of the store, and the type of the value under each. docs/formats.md lists the same."""

import os
from functools import cache
from typing import Any, NamedTuple

import msgspec

from context_graph.daemon.audit.bill import Bill
from context_graph.daemon.engine.records import Dream, Loop, Moment, Receipt, Request
from context_graph.daemon.engine.state import MAIN, Project, Repository, Session
from context_graph.daemon.engine.views import Summary
from context_graph.daemon.identity import (
    LATEST_KEY,
    CorruptedIdentity,
    Identity,
    IdentityRecord,
    SessionIdentitySnapshot,
    session_key,
    temporal_key,
)
from context_graph.daemon.store.calendar import Calendar


class Logged(msgspec.Struct, omit_defaults=True):
    """One entry of a session's event log."""

    request: Request
    moment: Moment
    receipts: list[Receipt] = []  # Those that came after it, and before the next.


class Notice(msgspec.Struct):
    """Something that the user should hear of, such as damage."""

    at: float
    text: str
    told: bool = False
    session_id: str = ""  # The one that it is about, if any.
    lost: bool = False  # Nothing is left of that session.
    urgent: bool = False  # It does not wait for the start of a session.


class Tally(msgspec.Struct, omit_defaults=True):
    """The daemon's running totals, committed with each event."""

    ticket: str = ""  # The last spool entry taken. It alone can be both committed and still in the spool.
    events: int = 0
    calls: int = 0
    nudges: int = 0
    dreams: int = 0
    unreadable: int = 0
    set_aside: int = 0
    key: bytes = msgspec.field(default_factory=lambda: os.urandom(16))  # Of secrets' fingerprints. It is not exported.
    redacted_by: int = 0  # The version of the built-in rules that all stored text has been through.
    redacted_to: str = ""  # The last session that the present rules have reached.
    lingering: bool = False  # Text that was redacted or forgotten may still be in the files.


class Kind(NamedTuple):
    name: str
    prefix: bytes
    type: Any  # `str` is stored as plain UTF-8, and everything else as msgpack.
    of_session: bool = False  # The key goes on with a session id.

    def key(self, name: str = "", part: str | None = None) -> bytes:
        return self.prefix + (name if part is None else f"{name}\0{part}").encode("utf-8", "replace")

    def name_in(self, key: bytes) -> str:
        return key[len(self.prefix) :].partition(b"\0")[0].decode("utf-8", "replace")


SNAPSHOT = Kind("snapshot", session_key(""), SessionIdentitySnapshot, True)
STATE = Kind("state", b"w:", Session, True)
PREVIOUS = Kind("previous state", b"v:", Session, True)
SUMMARY = Kind("summary", b"i:", Summary, True)
OPEN = Kind("open", b"o:", str, True)  # Its log may run past its state, or a dream is due.
EVENT = Kind("event", b"e:", Logged, True)
LOOP = Kind("loop", b"l:", Loop, True)
DREAM = Kind("dream", b"d:", Dream, True)
LEARNED = Kind("learned", b"k:", str, True)  # The marks under `COUNTED` that are this session's.
THINNED = Kind("thinned", b"h:", int, True)  # The step up to which its log holds only what search needs.
BILL = Kind("bill", b"a:", Bill, True)  # What the audit has made of its log so far.
TIME = Kind("time", b"t:", str)
LATEST = Kind("latest", LATEST_KEY, str)  # Alone, or followed by a colon and a project.
PROJECT = Kind("project", b"p:", Project)
REPOSITORY = Kind("repository", b"g:", Repository)
COUNTED = Kind("counted", b"c:", str)  # What `cgctl learn` must not count again, by project.
TALLY = Kind("tally", b"meta:tally", Tally)
CALENDAR = Kind("calendar", b"meta:calendar", Calendar)
NOTICES = Kind("notices", b"meta:notices", list[Notice])

SESSION_KINDS = (SNAPSHOT, STATE, PREVIOUS, SUMMARY, OPEN, EVENT, LOOP, DREAM, LEARNED, THINNED, BILL)
KINDS = (*SESSION_KINDS, TIME, LATEST, PROJECT, REPOSITORY, COUNTED, TALLY, CALENDAR, NOTICES)


def latest_key(project: str) -> bytes:
    return LATEST.key(f":{project}")


def listing_key(summary: Summary) -> bytes:
    """The session's place in the index of times."""
    return temporal_key(int(summary.listed_at * 1000), summary.session_id)


def kind_of(key: bytes) -> Kind | None:
    return next((kind for kind in KINDS if key.startswith(kind.prefix)), None)


def encode(value: object) -> bytes:
    if isinstance(value, str):
        return value.encode()
    return value.to_bytes() if isinstance(value, SessionIdentitySnapshot) else _encoder().encode(value)


def decode(data: bytes, kind: Kind) -> Any:
    try:
        if kind.type is str:
            return data.decode()
        record = SessionIdentitySnapshot.from_bytes(data) if kind is SNAPSHOT else _decoder(kind.type).decode(data)
        if isinstance(record, Session) and MAIN not in record.agents:
            raise ValueError("it has no main agent")
        return record
    except (msgspec.DecodeError, ValueError, TypeError, RecursionError) as error:
        raise CorruptedIdentity(f"a stored {kind.name} is corrupt: {error}") from error


def is_sound(key: bytes, value: bytes) -> bool:
    try:
        return (kind := kind_of(key)) is not None and decode(value, kind) is not None
    except CorruptedIdentity:
        return False


def to_record(value: object) -> IdentityRecord:
    if not isinstance(value, Identity):
        raise TypeError(f"the store cannot hold a {type(value).__name__}")
    return value.save()


def from_record(wanted: type, record: object) -> Identity:
    return Identity.load(msgspec.convert(record, IdentityRecord))


@cache
def _encoder() -> msgspec.msgpack.Encoder:
    return msgspec.msgpack.Encoder(enc_hook=to_record)


@cache
def _decoder(wanted: Any) -> msgspec.msgpack.Decoder[Any]:
    return msgspec.msgpack.Decoder(wanted, dec_hook=from_record)
