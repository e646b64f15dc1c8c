"""Methods that only look."""

import asyncio
import os
from collections.abc import AsyncIterator
from itertools import islice, takewhile
from typing import Any, cast

import msgspec
import psutil

from context_graph.daemon.control import replies
from context_graph.daemon.engine.records import Moment
from context_graph.daemon.engine.state import is_off
from context_graph.daemon.engine.views import Summary, explain, facet_legend, summarise
from context_graph.daemon.ledger.ledger import edits_of
from context_graph.daemon.memory.graph import describe
from context_graph.daemon.service import health
from context_graph.daemon.service.core import Core, News
from context_graph.daemon.service.methods.asking import Asking
from context_graph.daemon.store import STORE_VERSION, folder, schema
from context_graph.shm import VERSION
from context_graph.shm.control import PROTOCOL
from context_graph.shm.space import is_lack_of_space

RECENT_SECONDS, RECENT_SESSIONS = 86400, 10  # Which ended sessions status still shows.
RECENT_DREAMS = 5
STREAM_BACKLOG, KEEPALIVE_SECONDS = 1000, 5


def status(asking: Asking) -> replies.Status:
    core, rows = asking.core, []
    if core.usable:
        since = core.clock.wall() - RECENT_SECONDS
        ended = (each for each in core.store.summaries() if each.session_id not in core.live and not each.learned)
        recent = islice(takewhile(lambda each: each.listed_at > since, ended), RECENT_SESSIONS)
        live = (each for name in reversed(core.live) if (each := core.sessions.summary(name)))
        rows = [_row(core, each) for each in (*live, *recent) if asking.may_see(each.project)]
    process, tally, breaches = psutil.Process(), core.store.tally, health.breaches(core)
    problems = health.problems(core) + [("rules", text) for text in core.rule_cache.refusals()] + breaches
    daemon: replies.Daemon = {
        "running": True,
        "pid": os.getpid(),
        "version": VERSION,
        "protocol": PROTOCOL,
        "hook_version": core.hook_release or None,
        "home": core.home.state,
        "started": core.started,
        "bell": asking.daemon.bell,
        "mode": core.config.watch.mode,
        "memory_bytes": process.memory_info().rss,
        "cpu_seconds": sum(process.cpu_times()[:2]),
        "events": tally.events,
        "calls": tally.calls,
        "nudges": tally.nudges,
        "dreams": tally.dreams,
        "set_aside": tally.set_aside,
        "dropped": health.dropped(core)[0],
        "unchecked": os.path.getsize(core.home.unchecked) if os.path.exists(core.home.unchecked) else 0,
        "store": {
            "version": STORE_VERSION,
            "ok": not core.fault,
            "full": is_lack_of_space(core.fault),
            "bytes": folder.size_of(core.store.path),
            "records": core.store.database.keys,
            "commits": core.store.database.commits,
        },
        "spool": {"waiting": len(asking.daemon.intake.inbox.tickets()), "newer": len(core.newer_entries)},
        "slo_breached": bool(breaches),
        # A sentence may speak of another project.
        "problems": [subsystem if asking.where.confined else text for subsystem, text in problems],
    }
    place = asking.place() if core.usable and asking.where.folder else None
    here: replies.Switch | None = {"project": place.project, "off": is_off(core.sessions, *place)} if place else None
    return {"daemon": daemon, "sessions": rows, "here": here}


def sessions(asking: Asking, everywhere: bool = False, limit: int = 20) -> list[replies.SessionRow]:
    found = asking.core.sessions.summaries(None if everywhere else asking.place().project)
    return sorted((_row(asking.core, each) for each in islice(found, max(0, limit))), key=lambda row: -row["listed_at"])


def why(asking: Asking) -> replies.Why:
    core, session = asking.core, asking.session()
    return {
        "session": _row(core, summarise(session)),
        "agents": [cast(replies.Agent, explain(session, agent)) for agent in session.agents.values()],
        "interventions": session.said.interventions,
        "dreams": list(islice(core.store.records(schema.DREAM, session.id, reverse=True), RECENT_DREAMS))[::-1],
        "graph": cast(replies.GraphSize, describe(core.sessions.repository(session.repository).graph)),
    }


def timeline(asking: Asking, limit: int = 20_000) -> replies.Timeline:
    """A stored session's last `limit` events, with the files that they changed, and its loops and dreams."""
    core, session = asking.core, asking.session()
    moments: list[Moment] = []
    edits: list[replies.Edit] = []
    confirmed: set[str] = set()
    for entry in core.store.records(schema.EVENT, session.id, reverse=True):
        if len(moments) >= limit:
            break
        confirmed.update(receipt.intervention_id for receipt in entry.receipts)
        if sent := entry.moment.intervention:
            sent.delivered = sent.id in confirmed
            confirmed.discard(sent.id)
        moments.append(entry.moment)
        call = entry.request.event.call if entry.moment.outcome else None
        # A thinned entry has no kinds of work, and no longer tells a command's edits from its saved output.
        if call and (call.works or not call.command) and (paths := edits_of(call)):
            edits.append({"call": entry.moment.call, "paths": paths})
    return {
        "session": _row(core, summarise(session)),
        "facets": facet_legend(),
        "moments": moments[::-1],
        "edits": edits[::-1],
        "loops": list(core.store.records(schema.LOOP, session.id)),
        "dreams": list(core.store.records(schema.DREAM, session.id)),
    }


async def events(asking: Asking) -> AsyncIterator[dict[str, Any]]:
    """Moments, loops and dreams as they happen. `alive` opens the stream, and shows when its reader has gone."""
    only = asking.session().id if asking.where.session_id else None
    queue: asyncio.Queue[dict[str, Any]] = asyncio.Queue(STREAM_BACKLOG)
    missed = 0

    def listen(news: News) -> None:
        nonlocal missed
        if queue.full():
            missed += 1
        elif only in (None, news.session_id):
            queue.put_nowait({"type": type(news).__name__.lower(), **msgspec.to_builtins(news)})

    asking.core.listeners.append(listen)
    try:
        yield {"type": "alive"}
        while True:
            if missed and queue.empty():
                count, missed = missed, 0
                yield {"type": "missed", "count": count}
            try:
                yield await asyncio.wait_for(queue.get(), KEEPALIVE_SECONDS)
            except TimeoutError:
                yield {"type": "alive"}
    finally:
        asking.core.listeners.remove(listen)


def _row(core: Core, summary: Summary) -> replies.SessionRow:
    presence = core.live.get(summary.session_id)
    main = core.components.monitor.get(summary.session_id)
    row = msgspec.structs.asdict(summary) | {
        "live": presence is not None,
        "health": main.get_consciousness_status() if main else None,
    }
    # The numbers stand still while the agent works on, or were never worked out.
    if (presence and presence.silent) or (summary.learned and not summary.trend):
        row |= {"ic": None, "r": None, "status": "Unknown", "state": "Unknown"}
    del row["undreamt"]
    return cast(replies.SessionRow, row)
