"""Files of past sessions, read as the hook payloads that their client would have sent.

A file holds either a transcript or hook payloads, one JSON object a line. Reading is streaming.
"""

import heapq
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

from context_graph.daemon.clients.client import Client, Transcript
from context_graph.daemon.clients.decoding import decode_payload
from context_graph.daemon.clients.errors import PayloadError
from context_graph.daemon.clients.fields import Json, text_at
from context_graph.daemon.clients.known import CLIENTS, DEFAULT

MAX_LINE_BYTES = 32 * 1024 * 1024
MAX_STRANGE_LINES = 100  # A file that opens with this many lines of neither format is refused.

Warn = Callable[[int, str], None]


class FormatError(ValueError):
    """The file is neither a transcript nor hook payloads."""


def read_payloads(lines: Iterable[bytes], warn: Warn) -> Iterator[Json]:
    """Yield the file's hook payloads in order. `warn` gets the number of each skipped line, and why."""
    transcripts: dict[str, Transcript] = {}
    for client, record in _records(lines, warn):
        if client is None:
            sender = "client" not in record and next(
                (each for each in CLIENTS.values() if each.is_payload(record)), None
            )
            yield record | {"client": sender.name} if sender else record
            continue
        if client.name not in transcripts:
            transcripts[client.name] = client.transcript()
        yield from _signed(transcripts[client.name].read(record), client.name)
    for name, transcript in transcripts.items():
        yield from _signed(transcript.end(), name)


def interleaved(main: Iterable[Json], others: Iterable[Iterable[Json]]) -> Iterator[Json]:
    """A session's payloads with those of its subagents, which have files of their own, in order of time."""
    return heapq.merge(main, *others, key=lambda payload: at if isinstance(at := payload.get("ts_ms"), int) else 0)


def first_prompt(lines: Iterable[bytes]) -> str:
    """The prompt that opens a subagent's own transcript, or "" if it has none yet."""
    with suppress(FormatError):
        for payload in read_payloads(lines, lambda number, reason: None):
            if prompt := text_at(payload, "prompt"):
                return prompt
            if "tool_name" in payload:
                break
    return ""


def records_in(lines: Iterable[bytes]) -> Iterator[Json]:
    """Those that can be read. A file that is being written may start and end inside a line."""
    return (record for record in map(_parse, lines) if isinstance(record, dict))


def _signed(payloads: Iterator[Json], name: str) -> Iterator[Json]:
    return (payload | {"client": name} for payload in payloads) if name != DEFAULT else payloads


def _records(lines: Iterable[bytes], warn: Warn) -> Iterator[tuple[Client | None, Json]]:
    """Each record with the client whose transcript it is from, and each payload with none."""
    held: list[tuple[int, str]] = []  # Warnings wait until the format is known: a wrong file gets one error.
    known, clients = False, [*CLIENTS.values()]
    for number, line in enumerate(lines, 1):
        record = _parse(line)
        if isinstance(record, str) and not line.decode("utf-8-sig", "replace").strip():
            continue
        found: tuple[Client | None, Json] | None = None
        if isinstance(record, str):
            held.append((number, record))
        elif isinstance(record.get("hook_event_name"), str):
            found = None, record
        elif client := next((each for each in clients if each.is_record(record)), None):
            found = client, record
        elif not (known and "type" in record):  # Clients keep adding types of record.
            held.append((number, "neither a transcript record nor a hook payload"))
        known = known or found is not None
        if known:
            for warning in held:
                warn(*warning)
            held.clear()
            if found:
                yield found
        elif len(held) >= MAX_STRANGE_LINES:
            break
    if held:
        (number, reason), kinds = held[0], " nor ".join(f"a {client.title} transcript" for client in CLIENTS.values())
        raise FormatError(f"neither {kinds} nor a file of hook payloads (line {number}: {reason})")


def _parse(line: bytes) -> Json | str:
    """The line's object, or the reason why it has none."""
    if len(line) > MAX_LINE_BYTES:
        return f"longer than {MAX_LINE_BYTES // 1024**2} MiB"
    try:
        return decode_payload(line)
    except PayloadError as error:
        return f"torn, or not a record ({str(error).removeprefix('the payload ').removeprefix('is ')})"
