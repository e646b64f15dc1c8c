"""When two failures of different sessions have one cause. The ordinary course of work, as a red check, has none."""

import re
from enum import StrEnum
from typing import NamedTuple

from context_graph.daemon.calls import variants
from context_graph.daemon.events.event import Call, Missing, Outcome, Sought
from context_graph.daemon.events.kinds import CallKind
from context_graph.daemon.lazy import lazy
from context_graph.daemon.shell.line import read_line
from context_graph.daemon.shell.parts import Program
from context_graph.daemon.shell.work import CHECKS, Work
from context_graph.daemon.text.excerpts import digest
from context_graph.daemon.text.normalise import normalise, without_positions

MAX_PROGRAMS, MAX_WORDS, KEY_CHARS = 12, 6, 120

_FORM_WORD = lazy(r"(?:\./[\w./-]+|[\w@-][\w@:=-]*)")
_AFTER_A_NAME = lazy(r"""(['"`][^\s'"`/][^\s'"`]*['"`]).*?['"` ]/.*""")  # Where it was wanted from varies.
_UNMATCHED_GLOB = "no matches found"


class Blame(StrEnum):
    """What is at fault, which decides the fix."""

    ABSENCE = "absence"  # A script, skill, program or file does not exist.
    USAGE = "usage"  # The command cannot work as it is given.
    GLOB = "glob"  # zsh refuses a pattern that matches no file.
    CODE = "code"  # One test fails, or one file has one error.
    OTHER = "other"


class Cause(NamedTuple):
    key: str
    blame: Blame
    what: str  # The command without its arguments, the call, or the name of what is missing.
    line: str
    sought: Sought | None = None


def cause_of(call: Call, project: str) -> Cause | None:
    if call.outcome is Outcome.REFUSED or call.kind is CallKind.OWN:
        return None
    if call.missing:
        return _absence(call.missing, call.failure.line if call.failure else "")
    if not call.failure or call.kind is CallKind.EDIT:  # An edit that does not apply is the agent's own slip.
        return None
    line = call.failure.line
    if not call.command:
        what = call.summary if call.kind is CallKind.LOOKUP else call.tool
        return Cause(key_of(what, _essence(line)), Blame.OTHER, what, line) if variants.is_telling(line) else None
    what = culprit(call, line, project)
    if _UNMATCHED_GLOB in line:
        return Cause(key_of(Blame.GLOB), Blame.GLOB, what, line)
    if variants.is_telling(line) and variants.blames_usage(line) and not call.check:
        return Cause(key_of(_essence(line)), Blame.USAGE, what, line)
    checks = call.verifies or bool(call.faults)
    if variants.is_telling(line) and (variants.blames_surroundings(line) if checks else Work.REVISE not in call.works):
        return Cause(key_of(_essence(line)), Blame.OTHER, what, line)
    return Cause(key_of(call.faults[0].line), Blame.CODE, what, call.faults[0].line) if call.faults else None


def key_of(*parts: str) -> str:
    return f"{digest(repr(tuple(map(str, parts)))):08x}"[:8]


def culprit(call: Call, line: str, project: str) -> str:
    """Of a line's programs the one that the error names, else a check or a commit, else the last that does anything."""
    programs = [each for each in read_line(call.command, "", project).programs[:MAX_PROGRAMS] if each.words]
    named = set(re.findall(r"[\w:.-]+", line))

    def rank(program: Program) -> tuple[bool, ...]:
        in_error = not named.isdisjoint(word.text for word in program.words[:MAX_WORDS])
        return program.joint != "|", program.work is not Work.LOOK, in_error, program.work in (*CHECKS, Work.COMMIT)

    return form_of(max(reversed(programs), key=rank)) if programs else call.summary


def form_of(program: Program) -> str:
    """Its words up to the first path or text, without any options at the end."""
    words = [program.words[0].text]
    for word in program.words[1:MAX_WORDS]:
        if not _FORM_WORD.fullmatch(word.text) or word.text == "--" or word.text.startswith("./"):
            break
        words.append(word.text)
    while len(words) > 1 and words[-1].startswith("-"):
        words.pop()
    return " ".join(words)[:KEY_CHARS]


def _absence(missing: Missing, line: str) -> Cause:
    what = missing.command or missing.what
    return Cause(key_of(missing.sought, missing.what, missing.folder), Blame.ABSENCE, what, line, missing.sought)


def _essence(line: str) -> str:
    return re.sub(r"\d+", "#", without_positions(normalise(_AFTER_A_NAME.sub(r"\1", line))))[:KEY_CHARS]
