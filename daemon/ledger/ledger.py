"""What a session has edited, and which checks it has run since. Its subagents' calls count as its own."""

import re

from msgspec import Struct

from context_graph.daemon.events.event import Call, Check, Outcome
from context_graph.daemon.events.kinds import CallKind
from context_graph.daemon.findings.drift.scopes import DOCUMENTS
from context_graph.daemon.ledger.reproduction import Reproduction, reproduction_in
from context_graph.daemon.shell.work import CHECKS, Work
from context_graph.daemon.text.excerpts import one_line
from context_graph.daemon.text.terms import terms_of

MAX_UNCHECKED, PATH_CHARS = 50, 160

_OPAQUE = (CallKind.DELEGATE, CallKind.EXTENSION, CallKind.FETCH)
_REPORTS = re.compile(r"\b(?:gh|glab) |\.(?:log|output|out|xml|tap)\b|/tmp/")
_HOOK_OUTPUT = frozenset({"test", "tests", "passed", "pass", "lint", "hook", "hooks", "checks"})


class Run(Struct, omit_defaults=True):
    command: str
    at: float = 0
    step: int = 0
    error: str = ""  # Empty if it went well.
    check: Check | None = None
    works: list[Work] = []
    asked: int = 0  # The digest of its input.


class Ledger(Struct, omit_defaults=True):
    """Times are numbers of calls, and zero is never."""

    step: int = 0
    prompted: int = 0  # The calls before the latest prompt.
    unchecked: dict[str, int] = {}  # The files edited since a check last passed, oldest first, with when.
    edited: int = 0  # When code last changed: documents do not count.
    recent: list[str] = []  # The code that was edited since the latest prompt.
    revised: int = 0  # When version control last changed the files.
    unseen: int = 0  # When checks may last have run, or been reported, out of our sight.
    delegated: int = 0
    passed: dict[Work, Run] = {}  # The last check of each kind that passed.
    latest: dict[Work, Run] = {}  # And the last, however it went.
    reproduction: Reproduction | None = None
    extended: bool = False  # The turn has been, since the latest prompt.

    @property
    def last_passed(self) -> Run | None:
        return max(self.passed.values(), key=lambda run: run.step, default=None)

    @property
    def last_check(self) -> Run | None:
        return max(self.latest.values(), key=lambda run: run.step, default=None)

    @property
    def unchecked_code(self) -> list[str]:
        return [path for path in self.unchecked if not path.endswith(DOCUMENTS)]

    def hear(self, prompt: str, *, new_task: bool, again: bool) -> None:
        """The user's command still stands if the failure is back, or if nothing has been done about it yet."""
        standing = self.reproduction if again or not (new_task or self.recent) else None
        given = reproduction_in(prompt)
        self.reproduction = given if given and not (standing and standing.marks == given.marks) else standing
        self.prompted, self.recent, self.extended = self.step, [], False

    def take(self, call: Call, at: float) -> None:
        self.step += 1
        if call.outcome is Outcome.REJECTED:
            return
        if self.reproduction and self.reproduction.is_run_by(call):
            self.reproduction.ran, self.reproduction.failed = self.step, call.failure is not None
        if _may_hide_checks(call):
            self.unseen = self.step
        if call.outcome is Outcome.REFUSED:
            return
        if call.kind is CallKind.DELEGATE:
            self.delegated = self.step
        if Work.REVISE in call.works:
            self.revised = self.step
        for path in edits_of(call):
            self._note_edit(path)
        if call.verifies and call.outcome is not Outcome.PENDING:
            self._note_check(run_of(call, at, self.step))

    def _note_edit(self, path: str) -> None:
        self.unchecked.pop(path, None)
        self.unchecked[path] = self.step
        if len(self.unchecked) > MAX_UNCHECKED:
            del self.unchecked[next(iter(self.unchecked))]
        if not path.endswith(DOCUMENTS):
            self.edited = self.step
            self.recent = [*(old for old in self.recent if old != path), path][-MAX_UNCHECKED:]

    def _note_check(self, run: Run) -> None:
        self.latest.update(dict.fromkeys(run.works, run))
        if not run.error:
            self.passed.update(dict.fromkeys(run.works, run))
            self.unchecked = {}


def edits_of(call: Call) -> list[str]:
    """The project's files that a call changed. Scratch files elsewhere and a program's saved output are none."""
    if call.runs and Work.EDIT not in call.works:
        return []
    paths = [path[-PATH_CHARS:] for path in call.writes if not path.startswith(("/", "~"))]
    # A command also clears away databases, logs and build output.
    known = {change.path for change in call.changes}
    return [path for path in paths if not call.command or path in known or terms_of(path).files]


def run_of(call: Call, at: float, step: int) -> Run:
    error = one_line(call.failure.line or "failed", 160) if call.failure else ""
    counted = [Work.TEST] if call.check and call.check.passed else []  # Whatever the script is called.
    works = sorted(CHECKS.intersection([*call.works, *counted]))
    return Run(call.summary, at, step, error, call.check, works, call.input_digest)


def _may_hide_checks(call: Call) -> bool:
    """A script, a subagent, a job in the background, a commit's hooks, a log or the CI."""
    if call.kind in _OPAQUE or call.polls or call.outcome is Outcome.PENDING:
        return True
    if call.outcome is Outcome.REFUSED:
        return False
    if call.verifies:
        return Work.UNKNOWN in call.works
    if Work.COMMIT in call.works or Work.PUSH in call.works:
        return not _HOOK_OUTPUT.isdisjoint(call.result_terms.words)
    ran = Work.RUN in call.works or Work.UNKNOWN in call.works or (call.runs and not call.command)
    return ran or bool(_REPORTS.search(" ".join(call.reads) or call.command))
