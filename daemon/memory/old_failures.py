"""Failures that were there before a session's edits.

A repository keeps each test or error that was seen to fail and that nothing blames on the session that saw it. It goes
as soon as a run that may have included it passes. Every doubt is settled for silence.
"""

import re
from collections.abc import Iterable

from msgspec import Struct

from context_graph.daemon.bounded import latest, note
from context_graph.daemon.calls.faults import MAX_FAULTS
from context_graph.daemon.calls.footprint import ASKERS
from context_graph.daemon.calls.missing import folder_of
from context_graph.daemon.events.event import Call, Event, Fault, Outcome
from context_graph.daemon.findings.drift.lexicon import shipped_table
from context_graph.daemon.lazy import lazy
from context_graph.daemon.shell.line import read_line
from context_graph.daemon.shell.programs.tasks import names_of
from context_graph.daemon.shell.work import CHECKS, Work
from context_graph.daemon.text.excerpts import digest
from context_graph.daemon.text.paths import is_code, is_document, is_inside
from context_graph.daemon.text.quoting import PREFIX, code, counted, quote

MAX_KEPT, MAX_PASSED, MAX_EDITED, MAX_ASKED, MAX_PARTS, MAX_QUOTED = 60, 16, 200, 400, 6, 2
KEPT_FOR = 14 * 86_400.0  # Since it was last seen.
NOTED_EVERY = 3600.0
REQUEST_CHARS = 400  # A request stands at the start of a prompt. What follows is detail.
RARE = 0.3  # One word of this weight is enough to tie a test to a request.

_KINDS = frozenset({"test", "lint", "types", "build"})
_UNSEEN = frozenset({Work.RUN, Work.UNKNOWN, Work.FORMAT, Work.LINT, Work.INSTALL, Work.REVISE})
_SELECTING = ("-k", "-t", "-run", "--filter", "--grep")
_WORD = lazy(r"[A-Z][a-z]{2,}|[a-z]{3,}|[A-Z]{3,}(?![a-z])")
_OF_ANY_TEST = frozenset({"test", "tests", "spec", "fail", "should", "index", "main", "the"})
_CHECK = r"\b(?:tests?|specs?|suite|lint\w*|ci|build|checks?|typecheck|type errors?|pipeline)\b"
_TROUBLE = r"\b(?:fix\w*|repair|debug|fail\w*|broken?|red|green|flaky)\b"
_NEAR = r"(?:\W+\w+){0,3}\W+"
_ABOUT_CHECKS = lazy(rf"(?i){_TROUBLE}{_NEAR}{_CHECK}|{_CHECK}{_NEAR}{_TROUBLE}|\bmake .{{0,30}}pass")


class Scope(Struct, frozen=True, omit_defaults=True):
    """What one program of a line checks."""

    command: str
    kinds: tuple[str, ...] = ()  # Empty if its name does not say.
    folder: str = ""
    parts: tuple[str, ...] = ()  # The paths and names that narrow it.


class OldFailure(Struct, omit_defaults=True):
    fault: Fault
    scope: Scope
    project: str
    session_id: str  # The one that saw it first.
    since: float
    at: float
    unedited: bool = False  # That session had edited nothing.

    @property
    def key(self) -> tuple[str, str]:
        return self.project, self.fault.line


class Baseline(Struct, omit_defaults=True):
    """What a session has done and been asked that bears on whose a failure is. The numbers are digests."""

    edited_at: float = 0  # When it first changed code.
    touched: bool = False  # It may have changed code, if only by a script or an install.
    edited: dict[int, None] = {}  # The subjects of the files that it has changed.
    passed: list[Scope] = []
    asked: dict[int, None] = {}  # The words of its requests, and the names and files in its prompts.
    mends_checks: bool = False  # A request was to get checks to pass.


def hear(baseline: Baseline, event: Event) -> None:
    request, terms = event.prompt[:REQUEST_CHARS], event.prompt_terms
    baseline.mends_checks |= bool(_ABOUT_CHECKS.search(request))
    for word in (*map(_subject, terms.files), *terms.symbols, *_words(request)):
        note(baseline.asked, digest(word.lower()), None, MAX_ASKED)


def take(kept: list[OldFailure], baseline: Baseline, call: Call, event: Event) -> tuple[list[OldFailure], bool]:
    """The call's failures that are worth telling of, and whether `kept` has changed."""
    _note_edits(baseline, call, event.at)
    if not (call.verifies or call.faults) or call.outcome not in (Outcome.OK, Outcome.FAILED):
        return [], False
    scopes = _scopes(call, event.project)
    failing = [_failing_scope(scopes, fault, call) for fault in call.faults]
    passed = _passed(scopes, failing, call)
    lines, before = {fault.line for fault in call.faults}, len(kept)

    def is_over(old: OldFailure) -> bool:
        if event.at - old.at > KEPT_FOR:
            return True
        if old.project != event.project or old.fault.line in lines:
            return False
        unlisted = old.scope in failing and _lists_all(call)
        return unlisted or any(_includes(scope, old.fault, old.scope) for scope in passed)

    kept[:] = [old for old in kept if not is_over(old)]
    changed, found = len(kept) < before, []
    # Beside a stash or a checkout, nobody knows which state of the files was checked.
    for fault, scope in zip(call.faults, failing, strict=True) if Work.REVISE not in call.works else ():
        if old := next((each for each in kept if each.key == (event.project, fault.line)), None):
            if event.at - old.at > NOTED_EVERY:  # Each change stores the repository.
                old.at, changed = event.at, True
            if _is_news(old, baseline, scope, event.session_id):
                found.append(old)
        elif not _is_own(fault, scope, baseline):
            unedited, changed = not baseline.touched, True
            kept.append(OldFailure(fault, scope, event.project, event.session_id, event.at, event.at, unedited))
    if len(kept) > MAX_KEPT:
        kept[:] = sorted(kept, key=lambda old: old.at)[-MAX_KEPT:]
    baseline.passed = latest(baseline.passed, passed, MAX_PASSED)
    return found, changed


def forget(kept: list[OldFailure], session_id: str) -> None:
    kept[:] = [old for old in kept if old.session_id != session_id]


def hint(found: list[OldFailure], call: Call, event: Event) -> str:
    newest = max(found, key=lambda old: old.since)
    if len(found) == 1 == len(call.faults) and not (call.check and call.check.failed > 1):
        which = "This failure was"
    else:  # The output may be cut, and runners count differently.
        which = f"{len(found)} of the failures shown {'was' if len(found) == 1 else 'were'}"
    named = ", ".join(quote(old.fault.line, 130) for old in found[:MAX_QUOTED])
    more = f" and {len(found) - MAX_QUOTED} more" if len(found) > MAX_QUOTED else ""
    where = "this session" if newest.session_id == event.session_id else "an earlier session here"
    return (
        f"{PREFIX} {which} there before this session's edits: {named}{more}. {code(newest.scope.command, 80)} gave"
        f" the same {_ago(event.at - newest.since)} in {where}, and no pass has been seen since."
    )


def _note_edits(baseline: Baseline, call: Call, at: float) -> None:
    paths = [*filter(is_code, call.writes)] if Work.EDIT in call.works or not call.runs else []
    if paths or (Work.EDIT in call.works and call.changes_workspace):
        baseline.edited_at = baseline.edited_at or at
    baseline.touched |= bool(baseline.edited_at) or _may_change_files(call)
    for path in paths:
        note(baseline.edited, digest(_subject(path)), None, MAX_EDITED)


def _may_change_files(call: Call) -> bool:
    """Any program that is not known may be a codemod, and a linter may be told to mend what it finds."""
    if any(is_inside(path) and not is_document(path) for path in call.writes):
        return True
    unknown = Work.RUN in call.works and not call.verifies
    return unknown or (call.changes_unnamed_files and not _UNSEEN.isdisjoint(call.works))


def _scopes(call: Call, project: str) -> list[Scope]:
    programs = [each for each in read_line(call.command, "", project).programs if each.joint != "|" and each.words]
    checks = [each for each in programs if each.work in CHECKS] or [each for each in programs if each.work is Work.RUN]
    scopes = []
    for program in checks[:MAX_PARTS]:
        words = tuple(word.text.replace(f"{project}/", "") for word in program.words)
        kinds = _KINDS.intersection(name for names in names_of(words) for name in names)
        parts = [
            word.removeprefix("./").rstrip("./*")[:120]
            for previous, word in zip(("", *program.argv), words[len(words) - len(program.argv) :], strict=False)
            if not word.startswith("-") and (previous in _SELECTING or "/" in word or "." in word)
        ]
        folder = folder_of(program, call, project)
        scopes.append(Scope(" ".join(words)[:120], tuple(sorted(kinds)), folder, tuple(parts[:MAX_PARTS])))
    return scopes


def _failing_scope(scopes: list[Scope], fault: Fault, call: Call) -> Scope:
    """Where several programs may have printed a fault, it is put down to them all. A commit's hooks are not named."""
    fitting = [scope for scope in scopes if ("test" in scope.kinds) == fault.test] or scopes
    if len(fitting) == 1:
        return fitting[0]
    command = " && ".join(scope.command for scope in fitting)[:120] or call.summary.partition(" -")[0]
    kinds = {"test"} if fault.test else {kind for scope in fitting for kind in scope.kinds}
    return Scope(command, tuple(sorted(kinds)), fitting[0].folder if fitting else "")


def _passed(scopes: list[Scope], failing: list[Scope], call: Call) -> list[Scope]:
    """A line stops at the check that fails, so those before it have passed."""
    if failing:
        return scopes[: min((scopes.index(scope) for scope in failing if scope in scopes), default=0)]
    # Some lines that a search has picked out say nothing of the rest.
    searched = any(each.joint == "|" and each.name in ASKERS for each in read_line(call.command).programs)
    unknown = searched and call.excerpt and not (call.check or call.reports_success)
    return scopes if call.outcome is Outcome.OK and not unknown else []


def _lists_all(call: Call) -> bool:
    """Whether no failure can have been cut from the output."""
    check, shown = call.check, len(call.faults)
    whole = not call.hides_exit_code or bool(check and check.passed)
    return whole and shown < MAX_FAULTS and (check is None or check.failed <= shown)


def _includes(run: Scope, fault: Fault, seen_in: Scope) -> bool:
    """Whether a run may have met this fault, had it been there."""
    if run.kinds and seen_in.kinds and set(run.kinds).isdisjoint(seen_in.kinds):
        return False
    shorter, longer = sorted((run.folder, seen_in.folder), key=len)
    if not longer.startswith(shorter):
        return False
    known = f"{seen_in.folder}/{fault.path} {fault.line} {seen_in.command}"
    names = (name for part in run.parts for name in _or(part))
    return not run.parts or any(name in known or ("/" in name and not fault.path) for name in names)


def _is_own(fault: Fault, scope: Scope, baseline: Baseline) -> bool:
    """Whether the session has worked on what fails, or has seen the same check pass."""
    if not baseline.edited_at:
        return False
    edited = bool(fault.path) and digest(_subject(fault.path)) in baseline.edited
    whole = (run for run in baseline.passed if not run.parts and scope.folder.startswith(run.folder))
    passed = scope in baseline.passed or any({*run.kinds} >= {*scope.kinds} != set() for run in whole)
    return edited or passed or _is_singled_out(fault, scope)


def _is_news(old: OldFailure, baseline: Baseline, scope: Scope, session_id: str) -> bool:
    earlier = old.unedited if old.session_id == session_id else old.since < baseline.edited_at
    if not (earlier and baseline.edited_at):
        return False
    # A path holds only within its folder, and a bare name only within what was run.
    if scope.folder != old.scope.folder or (not old.fault.path and scope.parts != old.scope.parts):
        return False
    return not (_is_own(old.fault, scope, baseline) or _is_the_task(old.fault, baseline))


def _is_singled_out(fault: Fault, scope: Scope) -> bool:
    """Whoever runs one test or one file by name is at work on it."""
    names = (name.rpartition("/")[2] for part in scope.parts if "/" not in part or "." in part for name in _or(part))
    return any(len(name) > 3 and name in fault.line for name in names)


def _or(part: str) -> list[str]:
    return [name.strip("^$()") for name in part.replace(" or ", "|").split("|")]


def _is_the_task(fault: Fault, baseline: Baseline) -> bool:
    def asked(words: Iterable[str]) -> int:
        return sum(digest(word.lower()) in baseline.asked for word in words)

    title = fault.line.partition(" - ")[0].replace(fault.path or "\0", " ") if fault.test else ""
    words = {*_words(title), *_words(_subject(fault.path))} - _OF_ANY_TEST
    names = [name for name in re.findall(r"\w+", title) if "_" in name or len(_words(name)) > 1]
    names += [word for word in words if shipped_table().get(word, 1) > RARE]
    return baseline.mends_checks or bool(asked([_subject(fault.path), *names])) or 0 < len(words) <= 2 * asked(words)


def _subject(path: str) -> str:
    """The same for a file and for its tests."""
    return re.sub(r"^test_|_(?:test|spec)$|Tests?$", "", path.rpartition("/")[2].lstrip(".").partition(".")[0]).lower()


def _words(text: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(text)]


def _ago(seconds: float) -> str:
    for unit, size in (("day", 86_400), ("hour", 3600), ("minute", 60)):
        if seconds >= 2 * size:
            return f"{counted(int(seconds // size), unit)} ago"
    return "moments ago"
