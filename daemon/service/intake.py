"""From the spool to the engine and back: read an entry, attach facts from disk, commit, reply, unlink."""

import errno
import logging
import os
import time
import traceback
from collections import deque
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
import psutil
from msgspec.structs import replace

from context_graph.daemon.calls.record import summary_of
from context_graph.daemon.clients.client import complete
from context_graph.daemon.clients.decoding import decode_payload, unescaped
from context_graph.daemon.clients.errors import PayloadError
from context_graph.daemon.engine.records import Effects, Receipt
from context_graph.daemon.engine.state import Session, is_off, redactor_for
from context_graph.daemon.events.event import Event
from context_graph.daemon.events.kinds import Occasion
from context_graph.daemon.identity import DatabaseCorruption
from context_graph.daemon.ingest.ingest import Arrival, Ingest, arrival_of, heading_of, place_of
from context_graph.daemon.rules.verdict import Verdict
from context_graph.daemon.service import guarding, replies
from context_graph.daemon.service.core import Core
from context_graph.daemon.service.health import health_line
from context_graph.daemon.service.moves import follow_move
from context_graph.daemon.service.standby import Standby
from context_graph.daemon.store import StoreError
from context_graph.daemon.store.retention import tidy_aside
from context_graph.shm import spool
from context_graph.shm.inbox import Entry, Inbox, MalformedError, NewerError
from context_graph.shm.reply import Reply

log = logging.getLogger(__name__)

# The event that a command stands for when its payload names none.
DEFAULT_EVENTS = {
    "restore-identity": Occasion.START.value,
    "persist-identity": Occasion.END.value,
    "check-identity": Occasion.CALL.value,
    "inject-context": Occasion.PROMPT.value,
    "guard": Occasion.PROPOSAL.value,
}
STORE_FAULTS = (StoreError, DatabaseCorruption, OSError)
# These are the machine's trouble, and pass. Any other error comes with the entry, and would come again.
MACHINE_FAULTS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EIO, errno.EMFILE, errno.ENFILE)
MAX_STRIKES = 5
KEPT_ASIDE = 64 << 10
UNKNOWN_OUTER = "unknown"  # The run is nested all the same, so its prompts make no lasting rule.


class Intake:
    def __init__(self, core: Core) -> None:
        self._core = core
        self.inbox = Inbox(core.home)
        self._queue: deque[str] = deque()
        self._suspect = Path(core.home.suspect)
        self._first = True
        self._stale = False  # The entry in hand is from a listing made before the bell was last silenced.
        self.standby = Standby(core, self.inbox)
        self.ingest = Ingest(self.standby.attend)
        core.store.attend_with(self.standby.attend)

    @property
    def has_more(self) -> bool:
        return bool(self._queue) or self._stale

    def take_next(self) -> bool:
        """Take the oldest entry, if there is one. A fault of the store is raised, and leaves it in the spool."""
        while self.standby.unrecorded:
            self._record_verdict(*self.standby.unrecorded.popleft())
        self._stale = bool(self._queue)
        if not self._queue:
            self._list()
            if not self._queue:
                return False
        ticket = self.standby.in_hand = self._queue[0]
        try:
            if self._core.has_taken(ticket) or self._take(ticket):
                self.inbox.remove(ticket)
        finally:
            self.standby.in_hand = ""
        self._queue.popleft()
        self._core.tidy()
        return True

    def take_payload(
        self, payload: dict[str, Any], at: float, fields: dict[str, str], awaited: bool, ticket: str = ""
    ) -> tuple[Event, list[Effects]]:
        """`fields` are those of a spool entry's header."""
        core, arrival = self._core, self._arrival(payload, at, fields, awaited)
        requests, pid = self.ingest.requests(core.sessions, arrival, core.redact), arrival.pid
        event = requests[-1].event
        start = next((request for request in requests if request.event.name == Occasion.START), None)
        if start and awaited and not event.attended:
            start.outer = start.outer or self._session_above(pid, event, fields.get("above", ""))
        presence = core.live.get(event.session_id)
        # A client whose hook is waiting is alive. If we cannot see it, its pid is of another namespace.
        if awaited and pid and not (presence and presence.client_pid == pid) and not psutil.pid_exists(pid):
            pid = 0
        results = core.take(requests, pid, health_line(core) if start else "", ticket)
        if presence := core.live.get(event.session_id):
            presence.transcript_size = _size(presence.transcript_path)
        return event, results

    def _arrival(self, payload: dict[str, Any], at: float, fields: dict[str, str], awaited: bool) -> Arrival:
        arrival = arrival_of(payload, at, fields, awaited)
        if payload.get("hook_event_name") == Occasion.START or str(payload.get("session_id")) not in self._core.live:
            follow_move(self._core, place_of(None, heading_of(arrival), arrival).repository)
        return arrival

    def _record_verdict(self, arrival: Arrival, summary: str, verdict: Verdict) -> None:
        """Of a call that was judged out of turn. Its hook has had the words."""
        core = self._core
        *_, request = self.ingest.requests(core.sessions, replace(arrival, live=False), core.redact)
        request.event.source, request.event.prompt, request.verdict = summary, "", verdict
        for sent in filter(None, (effects.intervention for effects in core.take([request]))):
            core.confirm(Receipt(request.event.session_id, sent.agent_id, sent.id))

    def _session_above(self, pid: int, event: Event, stated: str) -> str:
        """One client may serve many sessions, so its pid names none. `stated` is the one whose shell this runs in."""
        live, parents = self._core.live, []
        stated = "" if stated == event.session_id else stated
        with suppress(psutil.Error):
            parents = psutil.Process(pid).parents() if pid else []
        for parent in parents:
            if not (names := [name for name in reversed(live) if live[name].client_pid == parent.pid]):
                continue
            if stated and stated not in live:  # Its project may be off. A neighbour must not pass for it.
                return stated
            if stated in names:
                return stated
            here = (name for name in names if len(names) == 1 or live[name].project == event.project)
            return next(here, UNKNOWN_OUTER)
        return ""

    def _guard(self, entry: Entry, payload: dict[str, Any]) -> Reply:
        """Nothing is recorded of a call that goes through untold, or of one whose hook has given up."""
        core, arrival = self._core, self._arrival(payload, entry.at, entry.fields, awaited=True)
        *corrections, request = self.ingest.requests(core.sessions, arrival, core.redact)
        event, results = request.event, core.take(corrections) if corrections else []
        proposal = arrival.client.proposal(payload, event.project) if event.name == Occasion.PROPOSAL else None
        if proposal is None or is_off(core.sessions, event.project, request.repository):
            return Reply()
        known = core.sessions.session(event.session_id)
        session = known or Session(event.session_id, event.project, request.repository, client=event.client)
        session.transcript_path = session.transcript_path or event.transcript_path
        verdict = guarding.verdict_on(core, core.sessions, session, proposal, event.agent_id)
        if verdict and verdict.is_told and self.inbox.is_awaited(entry):
            event.source = summary_of(proposal, redactor_for(core.sessions, known, core.redact))
            event.prompt, request.verdict = "", verdict
            results += core.take([request], ticket=entry.ticket)
        elif known and core.post_note(known) and guarding.is_in_doubt(proposal):
            spool.count(core.home, core.home.unchecked)
        return replies.to_hook(core, event, results)

    def _list(self) -> None:
        tickets, newer, taken = self.inbox.tickets(), self._core.newer_entries, self._core.has_taken
        self.standby.rest()
        newer.intersection_update(tickets)
        if not tickets:
            return
        # What a crash left committed goes first. A slow hook may have put an entry before it, which would take its
        # place in the tally.
        self._queue.extend(sorted((name for name in tickets if name not in newer), key=taken, reverse=True))
        if newer:  # Hooks that find a daemon leave the spool's limits to it, and these entries are never taken.
            newer.difference_update(self.inbox.drop_excess([name for name in tickets if name in newer]))

    def _take(self, ticket: str) -> bool:
        core, entry = self._core, None
        try:
            entry = self.inbox.read(ticket)
            if self._first and self._strike(ticket) > MAX_STRIKES:
                raise MalformedError(f"the daemon died on it {MAX_STRIKES} times")
            core.hook_release = entry.fields.get("release", "")
            reply = self._answer(entry)
        except NewerError:
            core.newer_entries.add(ticket)
            core.publisher.reply(ticket, Reply())
            return False
        except Exception as error:
            if entry is None and isinstance(error, FileNotFoundError):
                return False
            if isinstance(error, (StoreError, DatabaseCorruption)) or getattr(error, "errno", 0) in MACHINE_FAULTS:
                self._suspect.unlink(missing_ok=True)
                raise
            self._set_aside(ticket, entry, error)
            reply = Reply()
        if self._first:
            self._first = False
            self._suspect.unlink(missing_ok=True)
        if entry is None or "deadline" in entry.fields:
            try:
                core.publisher.reply(ticket, reply, bool(entry and entry.fields.get("command") == "guard"))
            except ValueError as error:
                log.error("A reply was left out: %s.", error)
                core.publisher.reply(ticket, Reply())
        return True

    def _answer(self, entry: Entry) -> Reply:
        core, command = self._core, entry.fields.get("command", "")
        if command == "receipt":
            core.confirm(msgspec.json.decode(entry.payload, type=Receipt), entry.ticket)
            return Reply()
        payload = decode_payload(entry.payload) if entry.payload and not entry.payload.isspace() else {}
        if not (payload and complete(payload, entry.fields.get("session", ""), DEFAULT_EVENTS.get(command, ""))):
            return replies.look(core, entry, payload.get("source"))
        awaited = self.inbox.is_awaited(entry)
        if command == "guard":
            return self._guard(entry, payload) if awaited else Reply()
        event, results = self.take_payload(payload, entry.at, entry.fields, awaited, entry.ticket)
        return replies.to_hook(core, event, results) if awaited else Reply()

    def _strike(self, ticket: str) -> int:
        """An entry that kills the process is the first that the next one meets. Count how often that happens."""
        earlier = self._suspect.read_text(errors="replace").split() if self._suspect.exists() else []
        strikes = earlier.count(ticket) + 1
        self._suspect.write_text(f"{ticket}\n" * strikes)
        return strikes

    def _set_aside(self, ticket: str, entry: Entry | None, error: Exception) -> None:
        core, store = self._core, self._core.store
        unreadable = isinstance(error, PayloadError)
        plain = unreadable or isinstance(error, MalformedError)
        # An error's message may quote the payload, so the log gets only where it was raised.
        frames = "".join(traceback.format_tb(error.__traceback__)[-3:])
        cause = core.redact(f"{type(error).__name__}: {error}")[:300]
        log.warning("Set an event aside: %s", cause if plain else f"{type(error).__name__}\n{frames}")
        text = _redacted(core, entry.payload) if entry else ""
        store.aside.mkdir(mode=0o700, exist_ok=True)
        project = entry.fields.get("project", "") if entry else ""
        record = {"cause": cause, "project": project, "payload": text}
        name = f"event-{time.strftime('%Y%m%d-%H%M%S')}-{ticket[9:25]}.json"
        (store.aside / name).write_bytes(msgspec.json.encode(record))
        tidy_aside(store)
        notice = f"An event could not be taken in ({error if plain else type(error).__name__}). It is in {store.aside}."
        core.set_aside(ticket, unreadable, "" if unreadable else notice)


def _redacted(core: Core, payload: bytes) -> str:
    """With JSON's escapes undone, since a key after a written-out newline would not look like one."""
    text = unescaped(payload[: 2 * KEPT_ASIDE])
    # A secret that the cut or a torn payload ends in may be too short to recognise, so the last word goes.
    return core.redact(text)[:KEPT_ASIDE].rstrip("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+/=.")


def _size(path: str) -> int:
    try:
        return os.stat(path).st_size
    except (OSError, ValueError):
        return 0
