"""Filling a project's memory from old transcripts, which `cgctl learn` reads and sends in batches."""

import asyncio
import time
from collections import Counter, deque
from collections.abc import Container
from typing import Any

from context_graph.daemon.clients.errors import PayloadError
from context_graph.daemon.clients.fields import NAME_LIMIT
from context_graph.daemon.clients.known import client_named
from context_graph.daemon.engine.guard import Case, judge
from context_graph.daemon.engine.records import DreamRequest
from context_graph.daemon.engine.state import Session
from context_graph.daemon.ingest.ingest import Arrival, Ingest, heading_of, place_of
from context_graph.daemon.ingest.playback import time_of
from context_graph.daemon.rules.verdict import Verdict
from context_graph.daemon.service.core import Core
from context_graph.daemon.service.methods.asking import Asking
from context_graph.daemon.service.moves import follow_move
from context_graph.daemon.store.calendar import DAY
from context_graph.daemon.store.counted import is_barred, is_counted

SLICE = 0.01  # Seconds, after which sockets and timers have their turn. A hook has it after one record.


async def learn(asking: Asking, payloads: list[dict[str, Any]], into: str = "") -> dict[str, int]:
    """Each payload has a `record_id`. A session goes to the project of its folder, unless `into` names another."""
    daemon, core, counts = asking.daemon, asking.core, Counter[str]()
    waiting = deque(payloads)
    touched: dict[str, None] = {}
    now, kept_for = core.clock.wall(), core.config.retention.days * DAY
    async with daemon.maintenance:
        with core.store.database.filling():
            while waiting:
                name, until = waiting[0].get("session_id"), time.monotonic() + SLICE
                with core.transaction(str(name)[:NAME_LIMIT]):
                    while waiting and waiting[0].get("session_id") == name:
                        outcome = _learn_one(core, daemon.intake.ingest, payload := waiting.popleft(), into, touched)
                        counts[outcome] += 1
                        counts["old"] += outcome == "calls" and 0 < kept_for < now - time_of(payload, now)
                        if outcome in ("calls", "other"):
                            touched[payload["session_id"]] = None
                        if daemon.is_rung() or time.monotonic() > until:
                            break
                await asyncio.sleep(0)
                if daemon.is_rung():  # The loop has only just noticed, and put the hook behind us.
                    await asyncio.sleep(0)
                daemon.intake.standby.rest()
            for session in filter(None, map(core.sessions.session, touched)):
                if session.learned:
                    _consolidate(core, session)
    return {name: counts[name] for name in ("calls", "other", "known", "unreadable", "old")}


def _learn_one(core: Core, ingest: Ingest, payload: dict[str, Any], into: str, touched: Container[str]) -> str:
    try:
        arrival = Arrival(client_named(payload.get("client", "")), payload, 0, folder=into, late=True, learned=True)
        heading = heading_of(arrival)
    except PayloadError:
        return "unreadable"
    session_id, session = heading.session_id, core.sessions.session(heading.session_id)
    if session is None:
        follow_move(core, place_of(None, heading, arrival).repository)
    project = place_of(session, heading, arrival).project
    record = str(payload.get("record_id"))
    if (session and not session.learned) or (session_id not in touched and is_barred(core.store, project, session_id)):
        return "known"
    if is_counted(core.store, project, session_id, record):
        return "known"
    arrival.at = time_of(payload, session.last_at if session else core.clock.wall())
    requests = ingest.requests(core.sessions, arrival, core.redact, heading)
    if session and len(requests) == 1 and (call := requests[0].event.call) and (call.command or call.writes):
        requests[0].verdict = _verdict(core, session, arrival, heading.agent_id)
    calls = core.learn(requests, record)
    session = core.sessions.session(session_id)
    if session and session.dreaming.due:
        _consolidate(core, session)
    return "calls" if calls else "other"


def _verdict(core: Core, session: Session, arrival: Arrival, agent_id: str) -> Verdict | None:
    """By today's rules, for the audit. The disk no longer shows which branch the call met."""
    rules = core.rule_cache.of(session)
    written = (rules.readings[""] if rules.is_read else core.rule_cache.read(rules, [""])).checked
    if not (written and (proposal := arrival.client.proposal(arrival.payload, session.project))):
        return None
    verdict = judge(core.sessions, session, Case(proposal, agent_id, written), core.config.watch)
    return verdict if verdict and verdict.is_told else None


def _consolidate(core: Core, session: Session) -> None:
    session.dreaming.due, session.ended = [], "learned"
    core.store.commit()  # The dream reads the log.
    core.dream(session, DreamRequest("learn", "Learned from a transcript"))
