"""When two failures of different sessions have one cause. The ordinary course of work, as a red check, has none."""

import re
from collections.abc import Callable, Collection
from enum import StrEnum
from typing import NamedTuple

from context_graph.daemon.calls import variants
from context_graph.daemon.events.event import Call, Missing, Outcome
from context_graph.daemon.events.kinds import CallKind
from context_graph.daemon.lazy import lazy
from context_graph.daemon.shell.line import read_line
from context_graph.daemon.shell.parts import Program
from context_graph.daemon.shell.work import CHECKS, Work
from context_graph.daemon.text.excerpts import digest
from context_graph.daemon.text.normalise import normalise, without_positions

MAX_PROGRAMS, MAX_WORDS, MAX_SUSPECTS, KEY_CHARS = 12, 6, 3, 120

_FORM_WORD = lazy(r"(?:\./[\w./-]+|[\w@-][\w@:=-]*)")
_AFTER_A_NAME = lazy(r"""(['"`][^\s'"`/][^\s'"`]*['"`]).*?['"` ]/.*""")  # Where it was wanted from varies.
_UNMATCHED_GLOB = "no matches found"


class Blame(StrEnum):
    """What is at fault, which decides the fix."""

    ABSENCE = "absence"  # A script, skill, program or file does not exist.
    USAGE = "usage"  # The command cannot work as it is given.
    GLOB = "glob"  # zsh refuses a pattern that matches no file.
    FOLDER = "folder"  # The shell has stayed in a folder, and paths are given as from the root.
    CODE = "code"  # One test fails, or one file has one error.
    OTHER = "other"


class Cause(NamedTuple):
    key: str
    blame: Blame
    what: str  # The command without its arguments, the call, or the name of what is missing.
    line: str
    missing: Missing | None = None


def cause_of(call: Call, project: str, edited: Collection[str]) -> Cause | None:
    """`edited` are the session's own files, whose errors are its work in hand."""
    if call.outcome is Outcome.REFUSED or call.kind is CallKind.OWN:
        return None
    if call.missing:
        return _absence(call.missing, call.failure.line if call.failure else "")
    if not call.failure or call.kind is CallKind.EDIT:  # An edit that does not apply is the agent's own slip.
        return None
    line = call.failure.line
    if not call.command:
        what = call.summary if call.kind is CallKind.LOOKUP else call.tool
        is_ours = variants.is_telling(line) and not what.partition(" ")[2].startswith("/")
        return Cause(key_of(what, essence(line)), Blame.OTHER, what, line) if is_ours else None
    what = culprit(call, line, project)
    if _UNMATCHED_GLOB in line:
        return Cause(key_of(Blame.GLOB), Blame.GLOB, what, line)
    if call.folder and f" {call.folder}/" in call.command and f"{call.folder}/" in line and not call.check:
        return Cause(key_of(Blame.FOLDER), Blame.FOLDER, what, line)
    if variants.is_telling(line) and variants.blames_usage(line) and not (call.check or "no such file" in line):
        return Cause(key_of(essence(line)), Blame.USAGE, what, line)
    if {*call.works} <= {Work.LOOK} and "o such file" in line:
        return None  # It only asked whether something is there.
    # Before the first edit, a check that does not get as far as naming or counting anything is broken itself.
    checks = bool(call.faults or call.check or (call.verifies and edited))
    if variants.is_telling(line) and (variants.blames_surroundings(line) if checks else Work.REVISE not in call.works):
        return Cause(key_of(essence(line)), Blame.OTHER, what, line)
    if call.faults and not call.verifies and not (fault := call.faults[0]).test:
        # A commit's hook refuses the same slip in one file after another.
        return Cause(key_of(essence(fault.line.removeprefix(fault.path))), Blame.OTHER, what, fault.line)
    own = {path.rpartition("/")[2] for path in edited} if call.faults else ()
    old = next((fault.line for fault in call.faults if fault.path.rpartition("/")[2] not in own), "")
    return Cause(key_of(old), Blame.CODE, what, old) if old else None


def key_of(*parts: str) -> str:
    return f"{digest(repr(tuple(map(str, parts)))):08x}"


def culprit(call: Call, line: str, project: str) -> str:
    """The program that the error names, or the only one that does anything. In doubt, all that may be it."""
    programs = [each for each in read_line(call.command, "", project).programs[:MAX_PROGRAMS] if each.words]
    named = set(re.findall(r"[\w:.-]+", line))
    tests: tuple[Callable[[Program], bool], ...] = (
        lambda each: each.joint != "|" and not each.captured,
        lambda each: each.work is not Work.LOOK,
        lambda each: not named.isdisjoint(word.text for word in each.words[:MAX_WORDS]),
        lambda each: each.work in CHECKS,
    )
    for test in tests:
        programs = [*filter(test, programs)] or programs
    return " && ".join(list(dict.fromkeys(form_of(each, named) for each in programs))[:MAX_SUSPECTS]) or call.summary


def form_of(program: Program, named: Collection[str]) -> str:
    """Its words up to the first path or text, without any options at the end that are not among `named`."""
    words = [program.words[0].text]
    for word in program.words[1:MAX_WORDS]:
        if not _FORM_WORD.fullmatch(word.text) or word.text == "--" or word.text.startswith("./"):
            break
        words.append(word.text)
    while len(words) > 1 and words[-1].startswith("-") and words[-1] not in named:
        words.pop()
    return " ".join(words)[:KEY_CHARS]


def _absence(missing: Missing, line: str) -> Cause:
    what = missing.command or missing.what
    return Cause(key_of(missing.sought, missing.what, missing.folder), Blame.ABSENCE, what, line, missing)


def essence(line: str) -> str:
    return re.sub(r"\d+", "#", without_positions(normalise(_AFTER_A_NAME.sub(r"\1", line))))[:KEY_CHARS]
