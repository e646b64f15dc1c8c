"""What a session has edited, and which checks it has run since. Its subagents' calls count as its own."""

import shlex
from functools import lru_cache

from msgspec import Struct, field

from context_graph.daemon.bounded import note
from context_graph.daemon.calls.facts import Act, Facts, Gate, facts_of
from context_graph.daemon.events.event import Call, Check, Outcome
from context_graph.daemon.events.kinds import CallKind
from context_graph.daemon.events.proposal import Proposal
from context_graph.daemon.lazy import lazy
from context_graph.daemon.ledger.reach import MAX_FILES, Reach, is_test_file, reach_of
from context_graph.daemon.ledger.reproduction import Reproduction, reproduction_in
from context_graph.daemon.shell.line import read_line
from context_graph.daemon.shell.parts import names
from context_graph.daemon.shell.programs.git import read_git
from context_graph.daemon.shell.work import CHECKS, Work
from context_graph.daemon.text.excerpts import one_line
from context_graph.daemon.text.paths import is_code, is_document, is_inside
from context_graph.daemon.text.terms import terms_of

MAX_EDITS, MAX_TASKS, PATH_CHARS = 50, 60, 160
STYLE_KINDS = frozenset({"lint", "format", "types"})
MAX_COMMANDS, COMMAND_CHARS = 30, 200
MAX_RUNS = 12

_OPAQUE = (CallKind.DELEGATE, CallKind.EXTENSION, CallKind.FETCH)
_REPORTS = lazy(r"\b(?:gh|glab) |\.(?:log|output|out|xml|tap)\b|/tmp/")
_GIT_CHORES = names("add branch tag fetch remote config init clone worktree submodule rm mv gc prune update-index")
_HOOK_OUTPUT = frozenset({"test", "tests", "passed", "pass", "lint", "hook", "hooks", "checks"})


class Run(Struct, omit_defaults=True):
    command: str
    at: float = 0
    step: int = 0
    error: str = ""  # Empty if it went well.
    check: Check | None = None
    works: list[Work] = []
    asked: int = 0  # The digest of its input.
    reach: Reach = field(default_factory=Reach)
    blamed: list[Work] = []  # One of these is sure to have failed. Whatever else it may have run may have passed.
    named: list[str] = []  # The files of tests that its failure names.
    empty: bool = False  # It ran no test.


class Edit(Struct, array_like=True, gc=False):
    """When a file was changed."""

    last: int
    typed: int = 0  # The agent first wrote code into it, since the last commit. To move or remove it is not that.


class Ledger(Struct, omit_defaults=True):
    """Times are numbers of calls, and zero is never."""

    step: int = 0
    prompted: int = 0  # The calls before the latest prompt.
    edits: dict[str, Edit] = {}  # By path, oldest first.
    edited: int = 0  # When code last changed: documents do not count.
    checked: int = 0  # When a check last passed.
    tasks: dict[str, int] = {}  # When each last passed, by the names that `names_of` gives.
    commands: dict[str, int] = {}  # The same for each program, with its arguments.
    gates: dict[Gate, int] = {}  # When each was last passed.
    branch: str = ""  # As the agent's own commands left it, since the latest prompt.
    revised: int = 0  # When version control last changed the files.
    unseen: int = 0  # When checks may last have run, or been reported, out of our sight.
    delegated: int = 0
    passed: dict[Work, Run] = {}  # The last check of each kind that passed.
    latest: dict[Work, Run] = {}  # The last check of each kind, however it went.
    runs: list[Run] = []  # The latest checks, oldest first.
    formatted: int = 0  # When a formatter last ran.
    tried: dict[Work, int] = {}  # When a commit and a push may last have gone through.
    refusals: dict[Work, Run] = {}  # The last of each that surely did not.
    reproduction: Reproduction | None = None
    extended: bool = False  # The turn has been extended since the latest prompt.

    @property
    def last_passed(self) -> Run | None:
        return max(self.passed.values(), key=lambda run: run.step, default=None)

    @property
    def last_check(self) -> Run | None:
        return max(self.latest.values(), key=lambda run: run.step, default=None)

    @property
    def unchecked(self) -> list[str]:
        """The files edited since a check last passed, oldest first."""
        return self.edited_after(self.checked)

    @property
    def unchecked_code(self) -> list[str]:
        return [path for path in self.unchecked if not is_document(path)]

    @property
    def recent(self) -> list[str]:
        """The code that was edited since the latest prompt."""
        return [path for path in self.edited_after(self.prompted) if not is_document(path)]

    @property
    def typed(self) -> list[str]:
        return [path for path, edit in self.edits.items() if edit.typed]

    def edited_after(self, step: int) -> list[str]:
        if not self.edits or self.edits[next(reversed(self.edits))].last <= step:
            return []
        return [path for path, edit in self.edits.items() if edit.last > step]

    def hear(self, prompt: str, *, new_task: bool, again: bool) -> None:
        """The user's command still stands if the failure is back, or if nothing has been done about it yet."""
        standing = self.reproduction if again or not (new_task or self.recent) else None
        given = reproduction_in(prompt)
        self.reproduction = given if given and not (standing and standing.marks == given.marks) else standing
        self.prompted, self.branch, self.extended = self.step, "", False

    def take(self, call: Call, at: float, project: str) -> None:
        """It reads only the redacted record, so a replayed log gives the same ledger."""
        self.step += 1
        if call.outcome is Outcome.REJECTED:
            return
        if self.reproduction and self.reproduction.is_run_by(call):
            self.reproduction.ran, self.reproduction.failed = self.step, call.failure is not None
        if _may_hide_checks(call):
            self.unseen = self.step
        self._note_deeds(call, at)
        if call.outcome is Outcome.REFUSED:
            return
        if Work.FORMAT in call.works:
            self.formatted = self.step
        if call.kind is CallKind.DELEGATE:
            self.delegated = self.step
        if Work.REVISE in call.works:
            self.revised = self.step
        if not (call.writes or call.command or call.verifies):
            return
        typed = call.kind is CallKind.EDIT and call.outcome is Outcome.OK
        facts = _facts_of(call.command, project, call.folder, self.branch) if call.command else None
        if facts:
            typed |= any(touch.by_hand and touch.act in (Act.EDIT, Act.CREATE) for touch in facts.touches)
        for path in edits_of(call):
            self._note_edit(path, typed)
        if facts:
            self._note_runs(facts, call)
        if call.verifies and call.outcome is not Outcome.PENDING:
            self._note_check(run_of(call, at, self.step), call, facts)

    def _note_deeds(self, call: Call, at: float) -> None:
        works = read_line(call.command).works if call.failure and call.command else call.works
        for work in (Work.COMMIT, Work.PUSH):
            if work in call.blamed or (work in call.works and Work.COMMIT in call.blamed):
                self.refusals[work] = run_of(call, at, self.step)
            elif work in works or Work.RUN in works:  # A script may do either.
                self.tried[work] = self.step

    def _note_edit(self, path: str, typed: bool) -> None:
        first = self.edits[path].typed if path in self.edits else 0
        if not is_document(path):
            self.edited = self.step
            if typed and first <= self.gates.get(Gate.COMMIT, 0) and is_code(path):
                first = self.step
        note(self.edits, path, Edit(self.step, first), MAX_EDITS)

    def _note_runs(self, facts: Facts, call: Call) -> None:
        went_well = call.outcome is Outcome.OK
        for run in facts.runs:
            if run.gate and went_well:
                self.gates[run.gate] = self.step
        runs = [run for run in facts.runs if not (run.looks or run.form.name in ("git", "cd") or run.gate)]
        for run in facts.runs if went_well else ():
            if run.gate or (run.form.name == "git" and not run.looks):  # Their further words are messages and files.
                verb = run.form.operands[: 1 + (run.form.name != "git")]
                note(self.commands, shlex.join([run.form.name, *verb])[:COMMAND_CHARS], self.step, MAX_COMMANDS)
        if call.outcome is Outcome.FAILED:  # Only the counts of a check show how far the line got.
            runs = [] if call.check is None else runs[:-1] if call.check.failed else runs
        for run in runs:
            note(self.commands, shlex.join(run.words)[:COMMAND_CHARS], self.step, MAX_COMMANDS)
            for name in (*run.tasks, *in_package(run.tasks, run.folder)):
                note(self.tasks, name, self.step, MAX_TASKS)
        if facts.branch != self.branch:
            self.branch = facts.branch if went_well else ""

    def _note_check(self, run: Run, call: Call, facts: Facts | None) -> None:
        run.reach, run.empty = reach_of(call.command), call.ran_no_test
        # What fails in a scratch folder or on another machine need not be the project's code.
        places = [each for each in facts.runs if each.tasks] if facts else []
        if all(each.folder is not None and is_inside(each.folder) and not each.elsewhere for each in places):
            run.blamed = [work for work in call.blamed if work in CHECKS]
        if run.blamed == [Work.TEST]:
            named = [*filter(is_test_file, call.result_terms.files)]
            run.named = named if len(named) <= MAX_FILES else []
        if len(self.runs) >= MAX_RUNS:  # What is forgotten is out of sight.
            self.unseen = max(self.unseen, self.runs.pop(0).step)
        self.runs.append(run)
        self.latest.update(dict.fromkeys(run.works, run))
        if not run.error:
            self.passed.update(dict.fromkeys(run.works, run))
            self.checked = self.step


@lru_cache(maxsize=64)
def _facts_of(command: str, project: str, folder: str, branch: str) -> Facts:
    return facts_of(Proposal(CallKind.SHELL, project, f"{project}/{folder}" if folder else project, command), branch)


def in_package(tasks: list[str], folder: str | None) -> list[str]:
    """A linter, formatter or type checker that is run inside a folder is that package's own."""
    if folder in (None, ".") or not is_inside(f"{folder}"):
        return []
    return [f"{name}@{folder}" for name in tasks if name in STYLE_KINDS]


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


def _has_git_alias(command: str) -> bool:
    """A verb that we do not know may commit, push or run anything."""
    chores = (each for each in read_line(command).programs if each.name == "git" and each.work is Work.CHORE)
    return any(read_git(program).verb not in _GIT_CHORES for program in chores)


def _may_hide_checks(call: Call) -> bool:
    """A script, a subagent, a job in the background, a commit's hooks, a log or the CI."""
    if call.kind in _OPAQUE or call.polls or call.outcome is Outcome.PENDING:
        return True
    if call.outcome is Outcome.REFUSED:
        return False
    if call.kind is CallKind.SHELL and not call.command:  # The client may have run an earlier one again.
        return True
    if Work.CHORE in call.works and _has_git_alias(call.command):
        return True
    if call.verifies:
        return Work.UNKNOWN in call.works
    if Work.COMMIT in call.works or Work.PUSH in call.works:
        return not _HOOK_OUTPUT.isdisjoint(call.result_terms.words)
    ran = Work.RUN in call.works or Work.UNKNOWN in call.works or (call.runs and not call.command)
    return ran or bool(_REPORTS.search(" ".join(call.reads) or call.command))
