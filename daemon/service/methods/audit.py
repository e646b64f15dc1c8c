"""The audit of the asker's repository, from the stored sessions."""

import asyncio
import time
from datetime import UTC, datetime

from context_graph.daemon.audit import notes
from context_graph.daemon.audit.report import report
from context_graph.daemon.audit.totals import Totals
from context_graph.daemon.bounded import note
from context_graph.daemon.control.audit import Audit, Finding
from context_graph.daemon.engine.guard import rules_in_force
from context_graph.daemon.engine.records import Loop
from context_graph.daemon.engine.state import Session
from context_graph.daemon.findings.kinds import Kind
from context_graph.daemon.ingest.guide import texts_of
from context_graph.daemon.loops import FeedbackLoopCycle
from context_graph.daemon.service.core import Core
from context_graph.daemon.service.methods.asking import Asking, RefusalError
from context_graph.daemon.service.methods.rules import stand_in_for
from context_graph.daemon.store.billing import bill_of

SLICE = 0.004  # Seconds for which hooks may have to wait.


async def audit(asking: Asking, dismiss: str = "", restore: str = "") -> Audit:
    core, asker = asking.core, stand_in_for(asking, None)
    if asking.where.confined and (dismiss or restore):
        raise RefusalError("Only the user dismisses a finding.")
    reading, totals = await core.rule_cache.read_everything(asker), await _totals(core, asker.repository)
    if dismiss or restore:
        _change_dismissed(core, asker, dismiss, restore)
    repository = core.sessions.repository(asker.repository)
    files = texts_of(reading, asker.project)
    found = report(
        totals, files, rules_in_force(repository, None, reading.rules), core.redact, repository.audit.dismissed
    )
    _follow_loops(core, asker, found)
    return found


async def _totals(core: Core, repository: str) -> Totals:
    totals, until = Totals(), time.monotonic() + SLICE
    for name in dict.fromkeys([*core.sessions.changed, *core.store.newest_first()]):
        if (summary := core.sessions.summary(name)) and summary.repository == repository:
            totals.add(bill_of(core.store, name, summary.events))
        if time.monotonic() > until:
            core.tidy()
            await asyncio.sleep(0)
            if not core.usable:
                raise RefusalError("The store is closed for upkeep. Ask again in a moment.")
            until = time.monotonic() + SLICE
    core.tidy()
    return totals


def _change_dismissed(core: Core, asker: Session, dismiss: str, restore: str) -> None:
    kept = core.sessions.repository(asker.repository).audit
    if restore and restore not in kept.dismissed:
        raise RefusalError(f"No finding {restore[:20]!r} has been dismissed here.")
    with core.remembering(asker.project, asker.repository):
        kept.dismissed.pop(restore, None)
        if dismiss:
            note(kept.dismissed, dismiss, None, notes.MAX_KEPT)


def _follow_loops(core: Core, asker: Session, found: Audit) -> None:
    """A finding that the user has had, and that has stopped since, is a loop that closed."""
    kept, now = core.sessions.repository(asker.repository).audit, core.clock.wall()
    news = [each["id"] for each in found["findings"] if each["id"] not in kept.shown]
    loops = [_closed(each, now) for each in found["mended"] if each["id"] in kept.shown]
    if news or loops:
        with core.remembering(asker.project, asker.repository):
            for each in found["mended"]:
                kept.shown.pop(each["id"], None)
            for key in news:
                notes.show(kept, key, now)
            for loop in loops:
                core.store.save_loop(loop)
        core.components.record(loops)


def _closed(finding: Finding, at: float) -> Loop:
    """It is recorded whole as it closes, so that the weeks it took stay out of the figures of latency."""
    now, session_id = datetime.fromtimestamp(at, UTC), finding["evidence"][0].rpartition(":")[0]
    cycle = FeedbackLoopCycle.begin(f"audit#{finding['id']}#{at:.0f}", "audit", finding["kind"], now)
    before = f"{finding['sessions']} of {finding['sessions_before']} sessions had finding {finding['id']}."
    cycle = cycle.recognized(Kind.RECURRING.value, now).decided("tell the user", before, now)
    cycle = cycle.adapted(f"none of {finding['sessions_since']} later sessions had finding {finding['id']}", now)
    return Loop(cycle, session_id, Kind.RECURRING.value, nudges=1, recovered=True)
