"""From what any client reports of a call, whole and raw, to the small redacted record of it."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

from msgspec import Struct

from context_graph.daemon.calls.durations import stated_seconds
from context_graph.daemon.calls.failures import reason_in
from context_graph.daemon.calls.faults import faults_in
from context_graph.daemon.calls.losses import removed_by
from context_graph.daemon.calls.missing import missing_for_command, missing_for_tool
from context_graph.daemon.calls.record import MAX_PATHS, SUMMARY_LIMIT, fill_command, judge_output
from context_graph.daemon.calls.skipped_tests import switched
from context_graph.daemon.calls.withholding import shows_secrets, withhold
from context_graph.daemon.clients.extensions import PREFIX
from context_graph.daemon.clients.fields import NAME_LIMIT, PATH_LIMIT
from context_graph.daemon.events.event import Call, Change, Fate, Loss, Outcome, Task
from context_graph.daemon.events.kinds import CallKind
from context_graph.daemon.events.proposal import Proposal
from context_graph.daemon.secrets import forms, identifiers
from context_graph.daemon.secrets.files import values_in
from context_graph.daemon.secrets.names import is_public
from context_graph.daemon.secrets.redactor import Redactor
from context_graph.daemon.secrets.text import MARK
from context_graph.daemon.secrets.values import looks_random
from context_graph.daemon.shell.work import Work
from context_graph.daemon.text.excerpts import digest, excerpt, one_line
from context_graph.daemon.text.normalise import likeness, normalise
from context_graph.daemon.text.terms import FIRST_WORDS, Terms, terms_of

# Characters kept from each end of an input field, and of a result.
INPUT_END, RESULT_END = 4000, 3000
EXCERPT_LIMIT, NOTE_LIMIT, MAX_TASKS = 100, 2000, 50
DIFF_LINES, MAX_TYPED = 6, 20
NOISY_LIMIT = 3000  # A longer answer is compared only as it stands, which spares time.
_LOOKS = (CallKind.LOOKUP, CallKind.FETCH)
_PLAIN_INPUT = (CallKind.SHELL, CallKind.EDIT, CallKind.LOOKUP)  # Their fields are known, and none names a secret.
NEVER_RAN = (Outcome.REJECTED, Outcome.REFUSED)


class Result(Struct):
    """How a call ended by the client's account. The output of one that ran may yet show otherwise."""

    output: str = ""  # Without the client's own framing.
    outcome: Outcome = Outcome.OK
    code: int | None = None  # The exit code, where the client tells it.
    finished: bool = False  # It asked after a job, and this is the job's output.
    code_hidden: bool = False  # The client did not say whether the command failed.


class Report(Struct):
    tool: str
    id: str
    proposal: Proposal
    result: Result
    fields: list[tuple[str, str]] = []  # The input, as `leaves` gives it.
    incidental: frozenset[str] = frozenset()  # The fields that change nothing about what is asked.
    subject: str = ""  # What it is about, if that is no file or command.
    intent: str = ""  # The agent's own description of it.
    original: str = ""  # The file that it wrote over.
    note: str = ""
    tasks: list[Task] = []
    replaces_tasks: bool = False
    polls: bool = False
    presses_key: bool = False
    seconds: float = 0  # As in `Call`.
    waited: float = 0
    scored: bool = True  # If not, what only the facets read of its result is left out.


class _Excerpts(dict[str, str]):
    """Each text of a call's input, redacted and cut once however often it is asked for."""

    def __init__(self, redact: Redactor) -> None:
        self.redact = redact
        self._typed: list[str] = []  # The longest comes first, as one may hold another.

    def __missing__(self, text: str) -> str:
        self[text] = kept = text and excerpt(self.without_typed(text), self.redact, INPUT_END, INPUT_END)
        if MARK in kept:
            self.hide(text[start:end] for start, end in forms.typed_in(text[:INPUT_END]))
        return kept

    def hide(self, values: Iterable[str]) -> None:
        """A typed password may be a plain word, which no session can learn. It still goes from all of this call."""
        for value in islice(filter(None, values), MAX_TYPED):
            self._typed = sorted({*self._typed, value}, key=lambda each: (-len(each), each))
            self.redact.learn(value)

    def without_typed(self, text: str) -> str:
        for value in self._typed:
            text = re.sub(rf"(?<![^\W_]){re.escape(value)}(?![^\W_])", MARK, text) if value in text else text
        return text


def build_call(report: Report, redact: Redactor) -> Call:
    proposal, kept = report.proposal, _Excerpts(redact)
    tool = excerpt(report.tool, redact, NAME_LIMIT) or "unknown"
    call = Call(tool, report.id[:NAME_LIMIT], kind=proposal.kind, polls=report.polls, presses_key=report.presses_key)
    cwd = proposal.cwd if proposal.cwd == proposal.project else kept[proposal.cwd][:PATH_LIMIT]
    if not _is_plain(report):
        kept.hide(forms.secrets_among(report.tool, report.fields, redact.secrets_in))
    if proposal.command:
        fill_command(call, kept[proposal.command], cwd, proposal.project)
        call.seconds, call.waited, call.printed = report.seconds, report.waited, len(report.result.output)
    redact.meet(_names_in(call, report, kept))
    _read_input(call, report, cwd, kept)
    if not proposal.command:
        _read_files(call, report, kept)
    _read_result(call, report, cwd, kept)
    if shows_secrets(call):
        withhold(call)
        call.diff = ""
        _learn_secrets(report, redact)
    if call.outcome in NEVER_RAN or (call.outcome is Outcome.FAILED and call.kind is not CallKind.SHELL):
        call.reads, call.writes, call.changes = [], [], []
        call.changes_workspace = call.changes_revision = False
    else:
        call.tasks = [_task(task, redact) for task in report.tasks[:MAX_TASKS]]
        if proposal.rewrites or proposal.command:
            off, on = switched(proposal, report.original)
            call.tests_off, call.tests_on = ([kept[test][:PATH_LIMIT] for test in tests] for tests in (off, on))
        call.replaces_tasks = report.replaces_tasks
        call.note = report.note and excerpt(report.note, redact, NOTE_LIMIT)
    return call


def _is_plain(report: Report) -> bool:
    return report.proposal.kind in _PLAIN_INPUT and not report.tool.startswith(PREFIX)


def _names_in(call: Call, report: Report, kept: _Excerpts) -> Iterator[str]:
    """What the call shows to be names of code or of files. They are taken before its other texts are redacted."""
    proposal, output, is_known = report.proposal, report.result.output, kept.redact.is_name
    reads = call.reads or proposal.reads[:MAX_PATHS]
    for path in (*reads, *call.writes):
        yield from identifiers.names_in_path(path)
    for rewrite in proposal.rewrites[:MAX_PATHS]:
        yield from identifiers.names_in_path(rewrite.path)
        if identifiers.is_source(rewrite.path):
            yield from identifiers.names_in_source(f"{rewrite.after}\n{rewrite.before}", is_known)
    if call.runs or not (call.command or call.kind is CallKind.LOOKUP):
        return
    if call.command:
        yield from identifiers.names_searched_by(call.command)
    for key, text in report.fields:
        if key in ("pattern", "path", "glob"):
            yield from identifiers.names_in_path(kept[text])
    if reads and all(map(identifiers.is_source, reads)):
        yield from identifiers.names_in_source(output, is_known)
    elif call.command or not reads:
        yield from identifiers.names_in_listing(output, is_known)


def _read_input(call: Call, report: Report, cwd: str, kept: _Excerpts) -> None:
    texts, identity, room = [], [call.tool], 8 * INPUT_END
    for key, raw in report.fields:
        # Alone, a random value is taken for a key. Its name may show it to be an id.
        an_id = not _is_plain(report) and " " not in raw and looks_random(raw) and is_public(key)
        text = kept[f"{key}={raw}" if an_id else raw] if room > 0 else ""
        room -= len(text)
        texts.append(text)
        if key not in report.incidental:
            # What was cut out still tells two long inputs apart.
            identity.append(f"{key}={text}{digest(raw) if len(raw) > 2 * INPUT_END or not text else ''}")
    if call.kind is CallKind.SHELL and cwd != report.proposal.project:
        identity.append(cwd)  # In another folder it is another command.
    call.input_digest = digest("\0".join(sorted(identity)))
    call.input_terms = terms_of("\n".join(text for text in texts if not text.isdigit() and text != "True"))
    if not report.scored:  # Search reads an edit's symbols, and the reader of prompts the first words.
        symbols = call.input_terms.symbols if report.proposal.rewrites else []
        call.input_terms = Terms(call.input_terms.words[:FIRST_WORDS], symbols)
    call.intent_digest = digest(kept[report.intent]) if report.intent else 0


def _read_files(call: Call, report: Report, kept: _Excerpts) -> None:
    rewrites = report.proposal.rewrites[:MAX_PATHS]
    call.reads = [kept[path][:1000] for path in report.proposal.reads[:MAX_PATHS]]
    call.writes = list(dict.fromkeys(kept[rewrite.path][:1000] for rewrite in rewrites))
    subject = " ".join(call.writes or call.reads) or kept[report.subject]
    call.summary = one_line(f"{call.tool} {subject}", SUMMARY_LIMIT)
    for rewrite in rewrites:
        path, before, after = kept[rewrite.path][:1000], digest(kept[rewrite.before]), digest(kept[rewrite.after])
        if rewrite.whole and rewrite.after:
            known = 0 < len(report.original) <= 2 * INPUT_END
            call.changes.append(Change(path, digest(kept[report.original]) if known else 0, after, whole=True))
        elif before != after:
            call.changes.append(Change(path, before, after))
    call.losses = [Loss(kept[path][:1000], Fate.REMOVED) for path in removed_by(rewrites)]
    if len(rewrites) == 1:
        call.diff = _diff(kept[report.original if rewrites[0].whole else rewrites[0].before], kept[rewrites[0].after])


def _diff(before: str, after: str) -> str:
    """Empty if it would take more than a few lines."""
    old, new = (dict.fromkeys(filter(None, map(str.strip, text.split("\n")))) for text in (before, after))
    lines = [f"- {line}" for line in old if line not in new] + [f"+ {line}" for line in new if line not in old]
    return "\n".join(one_line(line, EXCERPT_LIMIT) for line in lines) if len(lines) <= DIFF_LINES else ""


def _read_result(call: Call, report: Report, cwd: str, kept: _Excerpts) -> None:
    result, proposal = report.result, report.proposal
    output = excerpt(kept.without_typed(result.output), kept.redact, RESULT_END, RESULT_END)
    if result.outcome in (Outcome.OK, Outcome.FAILED):
        if result.finished and call.polls:  # The job is judged as if it had run here.
            call.polls, call.runs, call.hides_exit_code = False, True, True
        call.hides_exit_code |= result.code_hidden
        failed = result.outcome is Outcome.FAILED
        judge_output(call, output, failed, kept[proposal.command], cwd, proposal.project, result.code)
    else:
        call.outcome = result.outcome
        if call.outcome is Outcome.REJECTED:
            call.failure = reason_in(output, "".join(call.writes))
    _read_names(call, report, output, cwd, kept)
    if call.outcome is Outcome.OK and (call.kind in _LOOKS or (call.reads and not call.runs)):
        call.excerpt = _size_of(result.output)  # How a file or a page starts is evidence of nothing.
    else:
        call.excerpt = one_line(output, EXCERPT_LIMIT) or (call.failure.line if call.failure else "")
    if report.scored or call.verifies or Work.COMMIT in call.works or Work.PUSH in call.works:
        call.result_terms = terms_of(output)
    if report.scored:
        _mark_answer(call, result, output)


def _mark_answer(call: Call, result: Result, output: str) -> None:
    """The digests by which a repeated answer is known."""
    if call.failure or call.check:
        call.result_digest = digest(f"{result.code or ''}{normalise(output)}")
    else:
        # In a result that went well a time may be the very answer, so it stays.
        call.result_digest = digest(output if len(result.output) <= 2 * RESULT_END else result.output)
        if len(result.output) <= NOISY_LIMIT and not (call.writes or (call.reads and not call.command)):
            call.likeness = digest(alike) if (alike := likeness(output)) else 0


def _read_names(call: Call, report: Report, output: str, cwd: str, kept: _Excerpts) -> None:
    """What the output names as failing, or as not there."""
    project = report.proposal.project
    if call.command and call.outcome in (Outcome.OK, Outcome.FAILED):
        call.missing = missing_for_command(call, output, cwd, project)
        call.stated = stated_seconds(output) if call.verifies and not (call.seconds or call.waited) else None
        may_have_failed = call.failure or (call.hides_exit_code and not call.check)
        if may_have_failed and (call.verifies or Work.COMMIT in call.works):
            call.faults = faults_in(output, project)
    elif call.failure and not call.command:
        fields = [(key, kept[text]) for key, text in report.fields if len(text) <= PATH_LIMIT]
        call.missing = missing_for_tool(fields, output, cwd, project)


def _size_of(output: str) -> str:
    lines = (output := output.strip()).count("\n") + 1
    return output and f"({lines:,} line{'s' if lines > 1 else ''})"


def _learn_secrets(report: Report, redact: Redactor) -> None:
    texts = [rewrite.after for rewrite in report.proposal.rewrites[:MAX_PATHS]] or [report.result.output]
    for text in texts:
        for value in values_in(text[: 8 * INPUT_END]):
            redact.learn(value)


def _task(task: Task, redact: Redactor) -> Task:
    number, subject = (one_line(excerpt(text, redact, NAME_LIMIT), NAME_LIMIT) for text in (task.id, task.subject))
    return Task(number, subject, task.open)
