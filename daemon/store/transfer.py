"""Export and import as JSON Lines: a header, a line for each record, and a last line that counts them."""

import io
import json
from collections.abc import Iterator
from typing import Any, BinaryIO, cast

import msgspec

from context_graph.daemon.audit import notes
from context_graph.daemon.bounded import note
from context_graph.daemon.identity import CoreError, CorruptedIdentity, temporal_key
from context_graph.daemon.memory.absences import MAX_ABSENCES
from context_graph.daemon.memory.graph import merge
from context_graph.daemon.memory.old_failures import MAX_KEPT
from context_graph.daemon.rules.stored_rules import merged
from context_graph.daemon.secrets.redactor import Redactor
from context_graph.daemon.store import schema
from context_graph.daemon.store.migration import migrated
from context_graph.daemon.store.redacting import Arrivals
from context_graph.daemon.store.schema import Kind
from context_graph.daemon.store.store import Store

FORMAT, EXPORT_VERSION = "context-graph-export", 2
# The rest is either derived from these or about this one daemon.
_LEFT_OUT = (schema.PREVIOUS, schema.TIME, schema.TALLY, schema.CALENDAR, schema.NOTICES)
EXPORTED = {kind.name: kind for kind in schema.KINDS if kind not in _LEFT_OUT}


_UNREADABLE = (msgspec.DecodeError, ValueError, CoreError, RecursionError)


class TransferError(ValueError):
    """The import was refused whole."""


class Line(msgspec.Struct):
    kind: str
    key: str
    value: msgspec.Raw


def export(store: Store, file: BinaryIO) -> int:
    """Write the store as it is now. Returns the number of records."""
    encoder, count = msgspec.json.Encoder(enc_hook=schema.to_record), 0
    file.write(encoder.encode({"format": FORMAT, "version": EXPORT_VERSION}) + b"\n")
    for key, data in store.database.scan():
        kind = schema.kind_of(key)
        if kind is None or kind.name not in EXPORTED:
            continue
        try:
            value = schema.decode(data, kind)
        except CorruptedIdentity:
            continue
        name = key.removeprefix(kind.prefix).decode(errors="replace")
        file.write(encoder.encode({"kind": kind.name, "key": name, "value": value}) + b"\n")
        count += 1
    file.write(encoder.encode({"records": count}) + b"\n")
    return count


def import_into(store: Store, file: BinaryIO, redact: Redactor | None = None) -> dict[str, int]:
    """Add an export to the store, redacted. Where both have a session, the one with more events wins."""
    taken, kept, arrivals = set(), 0, Arrivals(redact or Redactor())
    for kind, key, value in _records(file):
        store.database.attend()
        arrivals.study(kind, key, value)
        if kind is schema.SUMMARY:
            ours = store.summary(value.session_id)
            if ours is None or ours.events < value.events:
                taken.add(value.session_id)
            else:
                kept += 1
    file.seek(0)
    store.commit()
    store.rewrite(_merged(store, file, taken, arrivals))
    return {"sessions": len(taken), "already_here": kept}


def _merged(store: Store, file: BinaryIO, taken: set[str], arrivals: Arrivals) -> Iterator[tuple[bytes, bytes]]:
    for key, data in store.database.scan():
        known = schema.kind_of(key)
        owner = data.decode(errors="replace") if known is schema.TIME else known and known.name_in(key)
        if not (known and (known.of_session or known is schema.TIME) and owner in taken):
            yield key, data
    for kind, key, value in _records(file):
        store.database.attend()
        arrivals.clean(kind, key, value)
        ours = store.database.get(key)
        if kind.of_session:
            if kind.name_in(key) not in taken:
                continue
            if kind is schema.SNAPSHOT:
                yield temporal_key(value.timestamp_ms, value.session_id), value.session_id.encode()
        elif ours is not None and schema.is_sound(key, ours):
            value = combined(kind, schema.decode(ours, kind), value)
        yield key, schema.encode(value)


def combined(kind: Kind, ours: Any, theirs: Any) -> Any:
    if kind is schema.REPOSITORY:
        ours.pins = list(dict.fromkeys(ours.pins + theirs.pins))
        ours.rules = merged(ours.rules, theirs.rules)
        ours.traps = list({trap.key: trap for trap in theirs.traps + ours.traps}.values())
        absences = {each.missing: each for each in theirs.absences + ours.absences}
        failures = {each.key: each for each in theirs.old_failures + ours.old_failures}
        ours.absences, ours.old_failures = [*absences.values()][-MAX_ABSENCES:], [*failures.values()][-MAX_KEPT:]
        ours.audit = notes.merge(ours.audit, theirs.audit)
        merge(ours.graph, theirs.graph)
    elif kind is schema.PROJECT:
        ours.off, ours.muted = ours.off or theirs.off, list(dict.fromkeys(ours.muted + theirs.muted))
        ours.lexicon = max(ours.lexicon, theirs.lexicon, key=lambda lexicon: len(schema.encode(lexicon)))
    return ours


def _records(file: BinaryIO) -> Iterator[tuple[Kind, bytes, Any]]:
    text = io.TextIOWrapper(file, "utf-8-sig", errors="surrogateescape")
    try:
        lines = ((number, line) for number, line in enumerate(text, 1) if line.strip())
        version, numbers = _version_in(next(lines, (1, ""))[1]), dict[bytes, int]()
        items = _items(lines, numbers)
        for key, data in migrated(items, msgspec.json) if version < EXPORT_VERSION else items:
            kind = cast(Kind, schema.kind_of(key))
            try:
                value = msgspec.json.decode(data, type=kind.type, dec_hook=schema.from_record)
                schema.encode(value)
            except _UNREADABLE as error:
                raise TransferError(f"line {numbers[key]}: {error}") from error
            yield kind, key, value
    finally:
        text.detach()  # The file is read twice.


def _items(lines: Iterator[tuple[int, str]], numbers: dict[bytes, int]) -> Iterator[tuple[bytes, bytes]]:
    """Each record's key and JSON. `numbers` gets the lines of the latest few, since a migration reads ahead."""
    count = 0
    for number, line in lines:
        try:
            if line.lstrip().startswith('{"records"'):
                promised = json.loads(line)["records"]
                if promised != count or next(lines, None):
                    raise ValueError(f"it should be the last, after {promised} records, and follows {count}")
                return
            record = msgspec.json.decode(line, type=Line)
            if record.kind not in EXPORTED:
                raise ValueError(f"unknown kind {record.kind!r}")
        except _UNREADABLE as error:
            cause = str(error) if line.endswith("\n") else "the file is cut short"
            raise TransferError(f"line {number}: {cause}") from error
        count += 1
        note(numbers, key := EXPORTED[record.kind].key(record.key), number, 100)
        yield key, bytes(record.value)
    raise TransferError(f"the file is cut short after {count:,} records")


def _version_in(line: str) -> int:
    try:
        header = json.loads(line)
        ours, version = header["format"] == FORMAT, int(header["version"])
    except (ValueError, KeyError, TypeError, RecursionError):
        ours = False
    if not ours:
        raise TransferError("it is not a file that `cgctl export` wrote")
    if version > EXPORT_VERSION:
        raise TransferError(f"it has version {version}, and this release reads up to {EXPORT_VERSION}; upgrade first")
    return version
