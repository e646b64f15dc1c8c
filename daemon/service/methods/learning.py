"""Filling a project's memory from old transcripts, which `cgctl learn` reads and sends in batches."""

import asyncio
from collections import Counter
from typing import Any

from context_graph.daemon.clients.claude._payloads import PayloadError, read_events
from context_graph.daemon.engine.records import DreamRequest, Request
from context_graph.daemon.engine.state import Session
from context_graph.daemon.service import workspace
from context_graph.daemon.service._playback import time_of
from context_graph.daemon.service.core import Core
from context_graph.daemon.service.methods.asking import Asking
from context_graph.daemon.store.retention import DAY, counted_key


async def learn(asking: Asking, payloads: list[dict[str, Any]], into: str = "") -> dict[str, int]:
    """Each payload has a `record_id`. A session goes to the project of its folder, unless `into` names another."""
    core, counts = asking.core, Counter[str]()
    touched: dict[str, None] = {}
    async with asking.daemon.maintenance:
        for payload in payloads:
            outcome = _learn_one(core, payload, into)
            counts[outcome] += 1
            age = core.clock.wall() - time_of(payload, core.clock.wall())
            counts["old"] += outcome == "calls" and age > core.config.retention.days * DAY
            if outcome in ("calls", "other"):
                touched[payload["session_id"]] = None
            await asyncio.sleep(0)
        for session in filter(None, map(core.sessions.session, touched)):
            if session.learned:
                _consolidate(core, session)
    return {name: counts[name] for name in ("calls", "other", "known", "unreadable", "old")}


def _learn_one(core: Core, payload: dict[str, Any], into: str) -> str:
    session_id = payload.get("session_id")
    if not isinstance(session_id, str) or not session_id.isprintable():
        return "unreadable"
    session, cwd = core.sessions.session(session_id), str(payload.get("cwd") or "")
    place = workspace.Place(session.project, session.repository) if session else workspace.locate(into or cwd)
    # A resumed transcript repeats the records of its parent, so records are known by id and not by position.
    record = counted_key(place.project, str(payload.get("record_id")))
    marks = (record, counted_key(place.project, session_id))
    if (session and not session.learned) or any(core.store.database.get(mark) is not None for mark in marks):
        return "known"
    if session and payload.get("hook_event_name") == "SessionStart":
        payload["source"] = "compact"  # Any other would start the session again.
    at = time_of(payload, session.last_at if session else core.clock.wall())
    try:
        # In a project that has moved, paths are relative to where it was.
        root = cwd if into and not f"{cwd}/".startswith(f"{place.project}/") else place.project
        events = read_events(payload, at, root, core.redact, session.seen if session else ())
    except PayloadError:
        return "unreadable"
    for event in events:
        event.project = place.project
    calls = core.learn([Request(event, place.repository, late=True, learned=True) for event in events], record)
    session = core.sessions.session(session_id)
    if session and session.dreams_due:
        _consolidate(core, session)
    return "calls" if calls else "other"


def _consolidate(core: Core, session: Session) -> None:
    session.dreams_due, session.ended = [], "learned"
    core.dream(session, DreamRequest("learn", "Learned from a transcript"))
