"""The timelines and the audit of a report on files. Each file is played once, for both."""

import os
from collections import defaultdict
from typing import Any

import msgspec

from context_graph.daemon.audit.report import report
from context_graph.daemon.cgctl.auditing import Billing
from context_graph.daemon.cgctl.recordings import Unreadable, new_playback, with_progress
from context_graph.daemon.control.audit import Audit
from context_graph.daemon.engine.views import facet_legend, summarise
from context_graph.daemon.ledger.ledger import edits_of


class Replayed:
    def __init__(self, paths: tuple[str, ...]) -> None:
        self.timelines: list[dict[str, Any]] = []  # In the shape of the daemon's.
        self.refused = False
        self._playback, self._billing = new_playback(), Billing()
        for path in with_progress(paths, "Replaying"):
            try:
                self._take(path)
            except Unreadable as error:
                error.show()
                self.refused = True

    def audit(self) -> Audit:
        return report(self._billing.totals, {}, [], self._playback.redact, ())

    def _take(self, path: str) -> None:
        playback, moments, edits = self._playback.afresh(), defaultdict(list), defaultdict(list)
        for event, effects in self._billing.play(playback, path):
            if not (moment := effects.moment):
                continue
            name = event.session_id
            moments[name].append(moment)
            if moment.outcome and event.call and (paths := edits_of(event.call)):
                edits[name].append({"call": moment.call, "paths": paths})
        self.timelines += msgspec.to_builtins(
            [
                {
                    "file": os.path.basename(path),
                    "session": summarise(session),
                    "facets": facet_legend(),
                    "moments": moments[name],
                    "edits": edits[name],
                    "loops": [loop for loop in playback.loops.values() if loop.session_id == name],
                    "dreams": [dream for dream in playback.dreams if dream.session_id == name],
                }
                for name, session in playback.world.sessions.items()
            ]
        )
