"""Redacting what is already stored.

Records are changed in place, a session to a commit, and the tally says how far that has got. So a kill loses nothing
and little is done twice. The old values linger in LevelDB's files until they are purged.
"""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field

import msgspec

from context_graph.daemon.engine.scrubbing import MAX_EXAMPLES, SHORTEST_START, Scrubber
from context_graph.daemon.engine.state import Session
from context_graph.daemon.identity import CorruptedIdentity
from context_graph.daemon.lazy import lazy
from context_graph.daemon.secrets.redactor import RULES_VERSION, Redactor
from context_graph.daemon.secrets.text import MARK
from context_graph.daemon.secrets.values import looks_made_up
from context_graph.daemon.store import schema
from context_graph.daemon.store.database import NewerStoreError
from context_graph.daemon.store.store import Store

# The other kinds hold only numbers and ids.
WITH_TEXT = (schema.STATE, schema.PREVIOUS, schema.SUMMARY, schema.EVENT, schema.LOOP, schema.DREAM, schema.BILL)
SMALL_STORE = 2000  # Records.
SHARED = (schema.REPOSITORY, schema.PROJECT)
Record = tuple[schema.Kind, bytes, bytes]

_WORD = lazy(r"[!-~]{6,}")


@dataclass(slots=True)
class Changes:
    sessions: int = 0
    records: int = 0
    set_aside: int = 0  # Files. A damaged store is not counted, since reading it changes it.
    examples: list[str] = field(default_factory=list)  # As they read once redacted.

    def add(self, records: int, scrubber: Scrubber) -> None:
        self.records += records
        self.examples = list(dict.fromkeys([*self.examples, *scrubber.examples]))[:MAX_EXAMPLES]


class Arrivals:
    """The records of an export. All are studied before any is cleaned, and only what has a secret is remembered."""

    def __init__(self, redact: Redactor) -> None:
        self._redact = redact
        self._scrubbers: dict[str, Scrubber] = {}  # By session.
        self._met: dict[str, set[int]] = {}
        self._sessions: dict[str, list[str]] = {}  # By project or repository.

    def study(self, kind: schema.Kind, key: bytes, record: object) -> None:
        if kind in WITH_TEXT:
            name = kind.name_in(key)
            names = self._names(name, record)
            scrubber = self._scrubbers.get(name) or Scrubber(self._redact.remembering(names=names))
            if scrubber.clean(record):
                self._scrubbers[name] = scrubber
            if isinstance(record, Session):
                for place in {record.project, record.repository}:
                    self._sessions.setdefault(place, []).append(name)

    def _names(self, session_id: str, record: object) -> set[int]:
        """A log comes before its state, and tells of each name when it is first met."""
        names = self._met.setdefault(session_id, set())
        names.update(record.request.event.names if isinstance(record, schema.Logged) else ())
        return names

    def clean(self, kind: schema.Kind, key: bytes, record: object) -> None:
        name = kind.name_in(key)
        if kind in SHARED:
            Scrubber(self._redact.remembering()).clean(record)
        for session_id in self._sessions.get(name, ()) if kind in SHARED else [name] if kind in WITH_TEXT else ():
            if scrubber := self._scrubbers.get(session_id):
                scrubber.clean(record)


def is_behind(store: Store) -> bool:
    """Whether it may hold text that the present built-in rules have not seen."""
    return store.tally.redacted_by < RULES_VERSION


def catch_up_if_small(store: Store, redact: Redactor) -> bool:
    """Whether the store is now fit to be used. A large one would hold a start up for too long."""
    if not store.database.keys:
        store.tally.redacted_by = RULES_VERSION
        _commit(store)
    elif is_behind(store) and store.database.keys <= SMALL_STORE:
        catch_up(store, redact)
    return not is_behind(store)


def catch_up(store: Store, redact: Redactor) -> None:
    """Go on from wherever the last attempt was stopped."""
    for session_id in _session_ids(store):
        if session_id > store.tally.redacted_to:
            _redact_session(store, session_id, redact, Changes())
            store.tally.redacted_to = session_id
            _commit(store)
    _redact_shared(store, redact, Changes())
    _redact_files(store, redact)
    if store.tally.events:  # Else the tally was lost to damage just now, and the user has yet to hear of the copy.
        _redact_copies(store, redact)
    shutil.rmtree(store.path.with_name("transfer"), ignore_errors=True)  # Left by an export that was cut off.
    store.tally.redacted_by, store.tally.redacted_to, store.tally.lingering = RULES_VERSION, "", True
    _commit(store)
    _rewrite(store)


def redact_all(store: Store, redact: Redactor, dry_run: bool = False) -> Changes:
    changes = Changes()
    for session_id in _session_ids(store):
        changes.sessions += _redact_session(store, session_id, redact, changes, dry_run)
        if not dry_run:
            _commit(store)
    _redact_shared(store, redact, changes, dry_run)
    changes.set_aside = _redact_files(store, redact, dry_run)
    if not dry_run:
        _commit(store)
        _redact_copies(store, redact)
        store.linger()
        store.commit()
    return changes


def take_out(store: Store, session_id: str, scrubber: Scrubber, learned: bool = False) -> bool:
    """Stage the removal of the secrets that the scrubber has just learned, and say whether any was stored."""
    starts = [value[:SHORTEST_START] for value in scrubber.redact.learned]
    signs = {form.encode(errors="replace") for start in starts for form in (start, start.lower())}
    records = (record for record in _records(store, session_id) if any(sign in record[2] for sign in signs))
    if found := _clean(store, records, scrubber) > 0:
        # Earlier values of these may hold what the present ones do not.
        # A session that is being learned has only a log until its first checkpoint, and each kind costs a table.
        kinds = WITH_TEXT if store.database.get(schema.SUMMARY.key(session_id)) or not learned else (schema.EVENT,)
        for key in (*(kind.key(session_id) for kind in kinds), *(kind.prefix for kind in SHARED)):
            store.linger(key)
    return found


def _rewrite(store: Store) -> None:
    tally = schema.encode(msgspec.structs.replace(store.tally, lingering=False))
    store.rewrite((key, tally if key == schema.TALLY.key() else data) for key, data in store.database.scan())


def _commit(store: Store) -> None:
    store.write(schema.TALLY, store.tally)
    store.commit()


def _session_ids(store: Store) -> list[str]:
    return sorted({kind.name_in(key) for kind in WITH_TEXT for key, _ in store.database.scan(kind.prefix)})


def _records(store: Store, session_id: str) -> Iterator[Record]:
    for kind in WITH_TEXT:
        key = kind.key(session_id)
        if (data := store.database.get(key)) is not None:
            yield kind, key, data
        yield from ((kind, *item) for item in store.database.scan(key + b"\0"))


def _memory(store: Store, session: Session) -> Iterator[Record]:
    for kind, name in zip(SHARED, (session.repository, session.project), strict=True):
        if (data := store.database.get(kind.key(name))) is not None:
            yield kind, kind.key(name), data


def _redact_session(store: Store, session_id: str, redact: Redactor, changes: Changes, dry_run: bool = False) -> bool:
    session, changed = Session(session_id), False
    with suppress(CorruptedIdentity):
        session = schema.decode(store.database.get(schema.STATE.key(session_id)) or b"", schema.STATE)
    scrubber = Scrubber(redact.remembering(key=store.tally.key, names=session.names))
    for kind, _, data in _records(store, session_id):
        try:
            record = schema.decode(data, kind)
        except CorruptedIdentity:
            changed = True
            continue
        changed |= scrubber.clean(record)
    if not changed:
        return False
    records = _clean(store, _records(store, session_id), scrubber, dry_run)
    if scrubber.has_found and not dry_run:
        _clean(store, _memory(store, session), scrubber)
    changes.add(records, scrubber)
    return records > 0


def _redact_shared(store: Store, redact: Redactor, changes: Changes, dry_run: bool = False) -> None:
    for kind in SHARED:
        for key, data in store.database.scan(kind.prefix):
            scrubber = Scrubber(redact.remembering())
            changes.add(_clean(store, [(kind, key, data)], scrubber, dry_run), scrubber)


def _clean(store: Store, records: Iterable[Record], scrubber: Scrubber, dry_run: bool = False) -> int:
    count = 0
    for kind, key, data in records:
        try:
            record = schema.decode(data, kind)
            cleaned = schema.encode(record) if scrubber.clean(record) else data
        except CorruptedIdentity:
            cleaned = _clean_bytes(data, scrubber.redact)
        count += cleaned != data
        if cleaned != data and not dry_run:
            store.database.put(key, cleaned)
            store.linger(key)
            if kind is schema.EVENT:
                store.search.redo(kind.name_in(key))
    return count


def _clean_bytes(data: bytes, redact: Redactor) -> bytes:
    """A corrupt record's terms cannot be told from its text, so every word that looks made up goes."""
    text = redact(data.decode(errors="surrogateescape"))
    text = _WORD.sub(lambda word: MARK if MARK not in word[0] and looks_made_up(word[0]) else word[0], text)
    return text.encode(errors="surrogateescape")


def _redact_files(store: Store, redact: Redactor, dry_run: bool = False) -> int:
    """The events and the corrupt records that were set aside."""
    count = 0
    for path in [*store.aside.glob("event-*"), *store.aside.glob("record-*")]:
        data = path.read_bytes()
        try:
            event, own = msgspec.json.decode(data, type=dict[str, str]), redact.remembering()
            cleaned = msgspec.json.encode({key: text if key == "project" else own(text) for key, text in event.items()})
        except (msgspec.DecodeError, UnicodeDecodeError):
            key, newline, value = data.partition(b"\n") if path.name.startswith("record") else (b"", b"", data)
            cleaned = key + newline + _clean_bytes(value, redact)
        count += cleaned != data
        if cleaned != data and not dry_run:
            draft = path.with_name("draft")
            draft.write_bytes(cleaned)
            draft.replace(path)
    return count


def _redact_copies(store: Store, redact: Redactor) -> None:
    """A damaged store's files are compressed, so it gives way to a sound one with all that can be read of it."""
    scratch = store.aside / "redacting"
    for path in sorted({path.with_suffix("") for path in store.aside.glob("store-*")}):
        with suppress(NewerStoreError), closing(Store(path, scratch)) as copy:
            shutil.rmtree(scratch, ignore_errors=True)
            redact_all(copy, redact)
            _rewrite(copy)
    shutil.rmtree(scratch, ignore_errors=True)
