"""Failing tests that were switched off rather than mended."""

from msgspec import Struct

from context_graph.daemon.calls.skipped_tests import MOST_TESTS, UNNAMED, WHOLE_FILE
from context_graph.daemon.events.event import Call, Outcome
from context_graph.daemon.lazy import lazy
from context_graph.daemon.shell.work import Work
from context_graph.daemon.text.terms import Terms, terms_of

_ASKED = lazy(
    r"(?i)(?<!n't )(?<!not )(?<!never )(?<!without )\b(?:skip|disable|delete|remove|drop|xfail|ignore|comment out)\b"
)
_RED = lazy(r"(?i)fail|\bred\b")


class Skips(Struct, omit_defaults=True):
    red: str = ""  # The terms of the last failing test run, or of a failure that the user reported, joined by spaces.
    asked: bool = False  # The user's latest prompt speaks of removing or skipping something.
    off: list[str] = []  # Each as `path::name`. The user has not been told of them yet.
    green: str = ""  # The command that then passed.
    made: list[str] = []  # The files that the agent wrote afresh. To remove one is to clear away a probe.

    def hear(self, prompt: str, terms: Terms) -> None:
        self.asked = bool(_ASKED.search(prompt[:600]))
        if _RED.search(prompt):
            self.red = " ".join([*terms.all, self.red])[:3000]

    def take(self, call: Call) -> None:
        if call.outcome not in (Outcome.OK, Outcome.FAILED):
            return
        if made := [change.path for change in call.changes if change.whole and not change.before]:
            self.made = [*self.made, *made][-MOST_TESTS:]
        if call.tests_off or call.tests_on:
            back = {test.partition("::")[2] for test in call.tests_on}
            new = [test for test in call.tests_off if not self.asked and self._was_failing(test)]
            off = dict.fromkeys(test for test in self.off + new if test.partition("::")[2] not in back)
            self.off, self.green = list(off)[-MOST_TESTS:], "" if new else self.green
        if Work.TEST in call.works and call.failure:
            self.red = " ".join([*terms_of(call.failure.line).all, *call.result_terms.all])
        elif Work.TEST in call.works:
            self.red, self.green = "", call.summary if self.off else ""

    def _was_failing(self, test: str) -> bool:
        path, _, name = test.partition("::")
        red = set(self.red.split())
        if name in (WHOLE_FILE, UNNAMED):
            return path.rpartition("/")[2] in red and not (name == WHOLE_FILE and path in self.made)
        words = terms_of(name).words if " " in name else []
        return name in red or (bool(words) and red.issuperset(words))
