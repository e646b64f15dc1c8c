"""Telling a wait from a loop: an agent that checks on a slow job repeats itself for a good reason."""

from msgspec import Struct

from context_graph.daemon.events.event import Call, Outcome
from context_graph.daemon.events.kinds import CallKind
from context_graph.daemon.findings.history import SUMMARY_LIMIT
from context_graph.daemon.findings.kinds import Kind
from context_graph.daemon.findings.reading import Finding
from context_graph.daemon.lazy import lazy
from context_graph.daemon.text.excerpts import one_line

# A check may fail while a server starts. After this many, its failures count like any others.
FAILED_CHECKS = 10
# The same look at the outside world, this many seconds later, is a check even without a `sleep`.
SPACING = 20.0
# So many other calls end a wait.
INTERLUDE = 4


PROMPT_CHARS = 600  # A request stands at the start. Further down is pasted text.
OPEN_ENDED_RERUNS, MOST_RERUNS = 25, 200
_ASKS_FOR_RERUNS = lazy(
    r"\b(?:re-?run|run|repeat|retry|execute)\b[^\n]{0,80}?"
    r"\b(?:(?:(\d{1,4})|five|six|seven|eight|nine|ten|twenty|dozen|few|several|many|multiple) (?:more )?times"
    r"|(\d{1,4})x\b|repeatedly|until it (?:fails|breaks|flakes))"
)


def reruns_in(prompt: str) -> int:
    """How often the user wants one command to be run."""
    asked = _ASKS_FOR_RERUNS.search(prompt[:PROMPT_CHARS].lower())
    return min(int(asked[1] or asked[2] or OPEN_ENDED_RERUNS), MOST_RERUNS) if asked else 0


class Polling(Struct):
    checks: int = 0
    failed: int = 0
    began: float = 0.0
    others: int = 0  # Calls since the last check.
    slept: bool = False  # The call before did nothing but wait.
    edited: bool = False  # A file was written since a program last ran.
    last_asked: int = 0
    last_at: float = 0.0
    reruns: int = 0  # How many more the user has asked for.

    def was_asked_for(self, call: Call) -> bool:
        """Whether the call is one of the reruns that the user wanted, which it then uses up."""
        wanted = self.reruns > 0 and call.runs and call.input_digest == self.last_asked
        self.reruns -= wanted
        return wanted

    def takes(self, call: Call, at: float) -> bool:
        """Note a call, and say whether it is part of a wait."""
        waits = self._is_check(call, at)
        self.slept = call.polls and not call.excerpt
        self.edited = not call.runs and (self.edited or bool(call.writes))
        self.last_asked, self.last_at = call.input_digest, at
        if waits:
            self.began = self.began if self.checks else at
            self.checks, self.failed, self.others = self.checks + 1, self.failed + bool(call.failure), 0
        elif not call.polls:
            self.others += 1
            if self.others >= INTERLUDE:
                self.checks = self.failed = 0
        return waits

    def _is_check(self, call: Call, at: float) -> bool:
        if call.outcome is Outcome.PENDING:
            return True
        if call.writes or call.check or call.outcome is Outcome.REJECTED:
            return False
        if call.failure:
            # After an edit, a command with a `sleep` in it is another attempt and not a wait.
            return (call.polls or self.slept) and self.failed < FAILED_CHECKS and not self.edited
        outward = call.runs or call.kind in (CallKind.FETCH, CallKind.EXTENSION, CallKind.OWN)
        spaced = outward and call.input_digest == self.last_asked and at - self.last_at >= SPACING
        return call.polls or self.slept or spaced

    def finding(self, call: Call, at: float) -> Finding | None:
        if self.checks < 2 and call.outcome is not Outcome.PENDING:
            return None
        summary = one_line(call.summary, SUMMARY_LIMIT)
        seconds = max(0.0, at - self.began)
        return Finding(
            Kind.WAITING, f"Waiting on a job for {seconds:.0f} s; call {self.checks} of the wait is `{summary}`."
        )
