"""Finding transcripts, and sending them to the daemon in batches, for `cgctl learn` and the installer."""

import hashlib
import json
import os
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

import click
import msgspec

from context_graph.daemon.cgctl.views.output import count
from context_graph.daemon.clients.archive import Archived, Held
from context_graph.daemon.clients.client import Client
from context_graph.daemon.clients.known import CLIENTS
from context_graph.daemon.control import requests
from context_graph.daemon.control.client import send_bulk

BATCH_PAYLOADS, BATCH_BYTES = 500, 4 << 20

NAMES = ("*.jsonl", "*.jsonl.gz", "*.jsonl.zst")


def transcripts_of(folder: str) -> list[Path]:
    """Those of the sessions that were started anywhere in this folder's repository, or outside git under it."""
    from context_graph.daemon.ingest.workspace import locate

    ours, place_of = locate(folder), cache(locate)

    def belongs(client: Client, session: Archived) -> bool:
        start = session.started_in
        root = place_of(start).repository
        if root == ours.repository or (Path(root).is_relative_to(ours.project) and not os.path.exists(f"{root}/.git")):
            return True
        # A project that has moved is known only by where its transcripts were put.
        return not os.path.isdir(start) and any(
            client.is_filed_under(session, each) for each in (ours.project, os.path.realpath(folder))
        )

    sessions = (session for client in CLIENTS.values() for session in client.archived() if belongs(client, session))
    return [file for session in sessions for file in session.files]


def oldest_first(paths: list[Path], most: int = sys.maxsize) -> list[Path]:
    """The files, and those in the folders. So a resumed session's repeated records count for the one that made them."""
    found = ([each for name in NAMES for each in path.rglob(name)] if path.is_dir() else [path] for path in paths)
    dated = [(file, file.stat().st_mtime) for each in found for file in each if file.exists() and not _held_at(file)]
    dated += [(session.path, session.modified) for path in paths for session in _held_at(path)]
    latest = [file for file, _ in sorted(dated, key=lambda each: each[1])[-most:]]
    return sorted(_by_session(latest), key=lambda file: "subagents" in file.parent.parts[-3:])


def size_of(file: Path) -> int:
    if held := _held_at(file):
        with suppress(OSError):
            return sum(len(line) for session in held for lines in session.transcripts() for line in lines)
    return file.stat().st_size if file.exists() else 0


def learn_files(files: list[Path], into: str = "") -> Counter[str]:
    from context_graph.daemon.cgctl.recordings import Unreadable, payloads_of, with_progress

    totals = Counter(files=len(files), refused=0, calls=0, other=0, known=0, unreadable=0, old=0)
    for file in with_progress(files, "Learning"):
        payloads = map(_identified, enumerate(payloads_of(str(file))))
        try:
            while batch := list(_batch(payloads)):
                totals.update(send_bulk(requests.Learn(payloads=batch, into=into)))
        except Unreadable as error:
            error.show()
            totals["refused"] += 1
    return totals


def show_totals(totals: Counter[str]) -> None:
    known = f" {count(totals['known'], 'event')} had been counted before." if totals["known"] else ""
    files = count(totals["files"] - totals["refused"], "file")
    click.echo(f"Learned {count(totals['calls'], 'call')} from {files}.{known}")
    if totals["old"]:
        click.echo(f"{totals['old']:,} of those calls are older than `retention.days`, so little of them will stay.")


def _by_session(files: list[Path]) -> list[Path]:
    """A session's later files come right after its first, whenever they were last written."""
    later = {
        file: [Path(each) for client in CLIENTS.values() for each in client.later_files(str(file))] for file in files
    }
    led = {each for own in later.values() for each in own}
    return [each for file in files if file not in led for each in (file, *later[file]) if each in later]


def _held_at(path: Path) -> list[Held]:
    return [session for client in CLIENTS.values() for session in client.held_at(path)]


def _identified(numbered: tuple[int, dict[str, Any]]) -> dict[str, Any]:
    """A transcript's records have ids. A hook payload is known by its place and content."""
    payload = numbered[1]
    if "record_id" not in payload:
        payload["record_id"] = hashlib.sha256(json.dumps(numbered, sort_keys=True).encode()).hexdigest()
    return payload


def _batch(payloads: Iterator[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    size = 0
    for payload in islice(payloads, BATCH_PAYLOADS):
        yield payload
        if (size := size + len(msgspec.json.encode(payload))) > BATCH_BYTES:
            return
