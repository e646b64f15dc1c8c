"""The guard out of turn: while the daemon is in a long job, has a backlog, or cannot use its store.

It judges from memory alone, and changes nothing. What it stops is recorded when events are taken again.
"""

import logging
import threading
import time
from collections import deque

from msgspec.structs import replace

from context_graph.daemon.bounded import note
from context_graph.daemon.calls.record import summary_of
from context_graph.daemon.clients.client import complete
from context_graph.daemon.clients.decoding import decode_payload
from context_graph.daemon.engine.state import MemoryWorld, Project, Repository, Session, redactor_for
from context_graph.daemon.events.kinds import Occasion
from context_graph.daemon.ingest.ingest import Arrival, arrival_of, heading_of, own_session_id, place_of
from context_graph.daemon.rules.verdict import Ruling, Verdict
from context_graph.daemon.service import replies
from context_graph.daemon.service.core import Core
from context_graph.daemon.service.guarding import verdict_on
from context_graph.shm.inbox import Entry, Inbox
from context_graph.shm.reply import Reply

log = logging.getLogger(__name__)

PATIENCE = 0.02  # Seconds for which a call waits for its turn, in which earlier events of its session count.
LOOK_SECONDS = 0.01  # At least, between two looks at the spool.
LONGEST_WAIT = 1.0  # No hook waits longer for a verdict.
MAX_UNRECORDED, MAX_SEEN = 100, 2000


class Standby:
    def __init__(self, core: Core, inbox: Inbox) -> None:
        self._core, self._inbox, self._world = core, inbox, _Memory(core)
        self._thread, self._answering = threading.get_ident(), threading.Lock()
        self._next_look = 0.0
        self._seen: dict[str, None] = {}
        self.in_hand = ""  # The entry that is being taken in its turn.
        self.unrecorded: deque[tuple[Arrival, str, Verdict]] = deque(maxlen=MAX_UNRECORDED)

    def rest(self) -> None:
        """The spool has just been listed."""
        self._next_look = time.monotonic() + PATIENCE

    def attend(self) -> None:
        """From anywhere in a long job. Another thread waits instead, which leaves the interpreter to the guard."""
        if threading.get_ident() != self._thread:
            with self._answering:
                return
        if (began := time.monotonic()) >= self._next_look and (patience := self._core.clock.patience(PATIENCE)):
            self._core.beat()
            self.answer(patience)
            ended = time.monotonic()
            self._next_look = ended + max(LOOK_SECONDS, min(ended - began, PATIENCE))

    def answer(self, patience: float = 0) -> None:
        """Judge the calls that have waited this long."""
        with self._answering:
            for ticket in self._inbox.written_between(LONGEST_WAIT, patience):
                if ticket == self.in_hand or ticket in self._seen:
                    continue
                note(self._seen, ticket, None, MAX_SEEN)
                try:
                    entry = self._inbox.read(ticket)
                    if entry.fields.get("command") == "guard" and (reply := self._judge(entry)) is not None:
                        self._core.publisher.reply(ticket, reply, is_verdict=True)
                        self._inbox.remove(ticket)
                except Exception as error:  # It must not end the job that called. The entry has its turn yet.
                    log.debug("A call could not be judged out of turn: %s", type(error).__name__)

    def _judge(self, entry: Entry) -> Reply | None:
        """None leaves it for its turn."""
        core, world, payload = self._core, self._world, decode_payload(entry.payload)
        complete(payload, entry.fields.get("session", ""), Occasion.PROPOSAL.value)
        arrival = arrival_of(payload, entry.at, entry.fields, awaited=True)
        heading = heading_of(arrival)
        known = world.session(name := own_session_id(world, heading, arrival))
        place = place_of(known, heading, arrival)
        proposal = arrival.client.proposal(payload, place.project) if heading.name == Occasion.PROPOSAL else None
        session = known or Session(name, *place, client=arrival.client.name, transcript_path=heading.transcript_path)
        verdict = proposal and verdict_on(core, world, session, proposal, heading.agent_id)
        is_hard = verdict and any(rule.hard for rule in verdict.rules)
        # Without the session, what its user has asked for is not known, and only a hard rule holds regardless.
        if not (proposal and verdict and verdict.is_told and (known or is_hard)):
            return Reply() if known or not core.usable else None
        earlier = (each for first, _, each in self.unrecorded if first.payload["session_id"] == payload["session_id"])
        if not is_hard and any(each.call == verdict.call for each in earlier):
            verdict = replace(verdict, ruling=Ruling.REPEATED)
        self.unrecorded.append((arrival, summary_of(proposal, redactor_for(world, known, core.redact)), verdict))
        return replies.of_verdict(arrival.client, verdict)


class _Memory(MemoryWorld):
    def __init__(self, core: Core) -> None:
        super().__init__()
        self._core = core

    @property
    def fingerprint_key(self) -> bytes:
        return self._core.store.tally.key

    def session(self, session_id: str) -> Session | None:
        return self._core.sessions.in_memory(session_id)

    def project(self, root: str) -> Project:
        return self._core.rulebook.projects.get(root) or Project(root)

    def repository(self, name: str) -> Repository:
        return self._core.rulebook.repositories.get(name) or Repository(name)
