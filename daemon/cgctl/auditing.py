"""An audit straight from transcripts, which needs no daemon and writes nothing."""

from collections.abc import Collection, Sequence
from typing import Any

from context_graph.daemon.audit.bill import Bill, take
from context_graph.daemon.audit.report import report
from context_graph.daemon.audit.totals import Totals
from context_graph.daemon.audit.wording import Files
from context_graph.daemon.bounded import note
from context_graph.daemon.cgctl.recordings import Unreadable, new_playback, play, with_progress
from context_graph.daemon.control.audit import Audit
from context_graph.daemon.rules.rule import Rule

MAX_RECORDS = 30_000  # The latest, by which to know those that a resumed session repeats.


def audit_of(
    paths: Sequence[str], files: Files, rules: Sequence[Rule], dismissed: Collection[str] = ()
) -> tuple[Audit, int]:
    """Also the number of files that could not be read."""
    playback, totals, refused = new_playback(), Totals(), 0
    playback.written = [rule for rule in rules if rule.checks]
    playback.audited = True
    counted: dict[int, None] = {}

    def is_new(payload: dict[str, Any]) -> bool:
        mark = hash((payload.get("record_id"), payload.get("hook_event_name"), payload.get("tool_use_id")))
        if is_news := "record_id" not in payload or mark not in counted:
            note(counted, mark, None, MAX_RECORDS)
        return is_news

    for path in with_progress(paths, "Reading sessions"):
        bills: dict[str, Bill] = {}
        try:
            for event, effects in play(playback, path, is_new):
                if effects.moment:
                    bill = bills.get(event.session_id) or bills.setdefault(event.session_id, Bill(event.session_id))
                    # `learn` numbers a subagent's events after the session's own.
                    take(bill, event, bill.step + (not event.agent_id), playback.verdict)
        except Unreadable as error:
            error.show()
            refused += 1
        for bill in bills.values():
            totals.add(bill)
        playback.let_go()
    return report(totals, files, rules, playback.redact, dismissed), refused
