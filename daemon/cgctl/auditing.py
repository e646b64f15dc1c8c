"""An audit straight from transcripts, which needs no daemon and writes nothing."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

from context_graph.daemon.audit.bill import Bill, take
from context_graph.daemon.audit.report import report
from context_graph.daemon.audit.totals import Totals
from context_graph.daemon.audit.wording import Files
from context_graph.daemon.bounded import note
from context_graph.daemon.cgctl.recordings import Unreadable, new_playback, play, with_progress
from context_graph.daemon.control.audit import Audit
from context_graph.daemon.engine.records import Effects
from context_graph.daemon.events.event import Event
from context_graph.daemon.ingest.playback import Playback
from context_graph.daemon.rules.rule import Rule

MAX_RECORDS = 30_000  # The latest, by which to know those that a resumed session repeats.


class Billing:
    """A record that a resumed session repeats is played all the same, but costs only once."""

    def __init__(self) -> None:
        self.totals = Totals()
        self._counted: dict[int, None] = {}
        self._is_repeat = False

    def play(self, playback: Playback, path: str) -> Iterator[tuple[Event, Effects]]:
        bills: dict[str, Bill] = {}
        for event, effects in play(playback, path, self._note):
            if effects.moment and not self._is_repeat:
                bill = bills.get(event.session_id) or bills.setdefault(event.session_id, Bill(event.session_id))
                # `learn` numbers a subagent's events after the session's own.
                take(bill, event, bill.step + (not event.agent_id), playback.verdict)
            yield event, effects
        for bill in bills.values():
            self.totals.add(bill)

    def _note(self, payload: dict[str, Any]) -> None:
        mark = hash((payload.get("record_id"), payload.get("hook_event_name"), payload.get("tool_use_id")))
        self._is_repeat = "record_id" in payload and mark in self._counted
        note(self._counted, mark, None, MAX_RECORDS)


def audit_of(
    paths: Sequence[str], files: Files, rules: Sequence[Rule], dismissed: Collection[str] = ()
) -> tuple[Audit, int]:
    """Also the number of files that could not be read."""
    playback, billing, refused = new_playback(), Billing(), 0
    playback.written, playback.audited = [rule for rule in rules if rule.checks], True
    for path in with_progress(paths, "Reading sessions"):
        try:
            for _ in billing.play(playback, path):
                pass
        except Unreadable as error:
            error.show()
            refused += 1
        playback.let_go()
    return report(billing.totals, files, rules, playback.redact, dismissed), refused
