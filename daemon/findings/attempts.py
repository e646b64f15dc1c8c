"""What was tried after each of the user's latest prompts. The history of calls starts afresh at each; this does not."""

from collections.abc import Iterable
from functools import lru_cache

from msgspec import Struct
from msgspec.structs import replace

from context_graph.daemon.bounded import note
from context_graph.daemon.events.event import Call, Outcome
from context_graph.daemon.ledger.ledger import Run, edits_of, run_of
from context_graph.daemon.ledger.reproduction import is_launch
from context_graph.daemon.shell.line import read_line
from context_graph.daemon.shell.work import CHECKS, Work
from context_graph.daemon.text.excerpts import digest, one_line
from context_graph.daemon.text.paths import is_document

MAX_ATTEMPTS, MAX_FILES, MAX_CHANGES, MAX_FAILURES, PROMPT_CHARS = 8, 12, 12, 4, 60
MAX_SUBJECTS, MAX_ERRORS, MAX_MET, WORDS_OF_A_CALL = 40, 8, 120, 24
RECURRENCES = 3  # So many attempts that end in one failure, or that move one edit to and fro, are a loop.


class Attempt(Struct, omit_defaults=True):
    prompt: str = ""
    opens: bool = False  # Its prompt set a task or reported a fault, so what came before is another matter.
    complained: bool = False
    files: list[str] = []
    changes: list[tuple[int, int]] = []  # Digests of each edit's path with the text before, and with the text after.
    undid: str = ""  # A file in which it took back an earlier attempt's edit.
    reproduced: Run | None = None  # A run that failed before anything was edited.
    after: Run | None = None  # The most telling run since the last edit.
    failures: dict[str, int] = {}  # Those that came after an edit and still stand: the signature, and the call's input.
    problem: int = 0  # The same for attempts whose prompts are about one thing.
    reports: bool = False  # Its prompt reported a fault, as a task may too.
    subjects: list[int] = []  # Digests of what its prompt is about.
    errors: list[int] = []  # And of the error lines that were pasted in it.
    answer: list[int] = []  # And of what the agent's closing message is about.
    ended: bool = False  # The agent finished its turn.
    told: bool = False  # A repeated complaint has brought it up.
    worded: list[int] = []  # The `marks` of all the words of its prompt and closing message,
    met: dict[int, None] = {}  # and of the latest in its edits, runs and failures.

    @property
    def is_empty(self) -> bool:
        return not (self.files or self.after)


def marks(words: Iterable[str]) -> list[int]:
    """Digests that are the same for most forms of a word."""
    return list(dict.fromkeys(digest(word.removesuffix("s")[:5]) for word in words))


class Attempts(Struct, omit_defaults=True):
    all: list[Attempt] = []

    def begin(self, attempt: Attempt) -> None:
        """Talk in between is no attempt, and pushes none out."""
        if self.all and self.all[-1].is_empty:
            idle = self.all.pop()
            attempt.opens |= idle.opens
            if idle.problem == attempt.problem:
                attempt.prompt = attempt.prompt if attempt.reports or attempt.subjects else idle.prompt
                attempt.complained |= idle.complained
                attempt.reports |= idle.reports
                attempt.subjects = [*dict.fromkeys(idle.subjects + attempt.subjects)][:MAX_SUBJECTS]
                attempt.worded = [*dict.fromkeys(idle.worded + attempt.worded)][:MAX_MET]
                attempt.errors = attempt.errors or idle.errors
        self.all = [*self.all[1 - MAX_ATTEMPTS :], attempt]

    def at_this_problem(self) -> list[Attempt]:
        """Those at the problem of the latest prompt, oldest first."""
        return [attempt for attempt in self.all if attempt.problem == self.all[-1].problem and not attempt.is_empty]

    def take(self, call: Call, at: float) -> None:
        if not self.all or call.outcome not in (Outcome.OK, Outcome.FAILED):
            return
        now = self.all[-1]
        if call.writes and (files := [path for path in edits_of(call) if not is_document(path)]):
            now.files, now.after = list(dict.fromkeys(now.files + files))[:MAX_FILES], None
            self._note_changes(now, call)
            _meet(now, call)
        if call.verifies or (call.runs and Work.RUN in call.works):
            self._note_run(now, call, replace(run_of(call, at, 0), command=_gist(call.command) or call.summary))
            _meet(now, call)

    def thread(self) -> list[Attempt]:
        """The attempts since the user last brought up something new, oldest first."""
        start = max((at for at, attempt in enumerate(self.all) if attempt.opens), default=0)
        while start and self.all[start].complained and self.all[start - 1].complained:
            start -= 1  # A failure may be reported in other words each time.
        return [attempt for attempt in self.all[start:] if not attempt.is_empty]

    def stuck_on(self, call: Call) -> list[Attempt]:
        """The attempts whose failure or edit this call has brought back, if that is once too often."""
        if not (self.all and self.all[-1].files and (call.failure or call.changes)):
            return []
        thread, alike = self.thread(), []
        if call.failure:
            alike = [attempt for attempt in thread[-RECURRENCES:] if call.failure.signature in attempt.failures]
        # To go back and forth is a matter of taste unless something is failing.
        elif self.all[-1].undid and any(attempt.complained or attempt.failures for attempt in thread):
            pair = set(self.all[-1].changes[-1])
            alike = [attempt for attempt in thread if pair in map(set, attempt.changes)]
        return alike if len(alike) >= RECURRENCES else []

    def _note_changes(self, now: Attempt, call: Call) -> None:
        for change in call.changes:
            before, after = (digest(f"{change.path} {text}") for text in (change.before, change.after))
            if change.after and any((after, before) in attempt.changes for attempt in self.all[:-1]):
                now.undid = change.path
            now.changes = [*now.changes[1 - MAX_CHANGES :], (before, after)]

    def _note_run(self, now: Attempt, call: Call, run: Run) -> None:
        if call.failure and not now.files:
            now.reproduced = now.reproduced or (run if Work.TEST in call.works or is_launch(run.command) else None)
        elif call.failure and len(now.failures) < MAX_FAILURES:
            now.failures[call.failure.signature] = call.input_digest
        elif not call.failure:
            for attempt in self.all:
                attempt.failures = {
                    sign: asked for sign, asked in attempt.failures.items() if asked != call.input_digest
                }
        # A test says more than a linter, and any check more than a restart.
        if now.after is None or _rank(run) >= _rank(now.after):
            now.after = run


def _meet(attempt: Attempt, call: Call) -> None:
    shown = call.result_terms.words if call.failure else []
    for mark in marks(call.input_terms.words[:WORDS_OF_A_CALL] + shown[:WORDS_OF_A_CALL]):
        note(attempt.met, mark, None, MAX_MET)


@lru_cache(maxsize=64)
def _gist(command: str) -> str:
    """The checks or else the program that a line is about, without its housekeeping and filters."""
    programs = [each for each in read_line(command).programs if each.joint != "|" and not each.captured]
    chosen = [each for each in programs if each.work in CHECKS] or [each for each in programs if each.work is Work.RUN][
        -1:
    ]
    texts = [command[each.words[0].start : each.words[-1].end] for each in chosen if each.words]
    return one_line(" && ".join(texts), 80)


def _rank(run: Run) -> int:
    return (Work.TEST in run.works) + (not CHECKS.isdisjoint(run.works))
