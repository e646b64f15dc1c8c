"""How far a line got: which of its programs failed or never ran, as its output and exit code show."""

import re
from collections.abc import Callable

from context_graph.daemon.calls.counts import failing_work
from context_graph.daemon.calls.footprint import ASKERS, runs
from context_graph.daemon.lazy import lazy
from context_graph.daemon.shell.line import Line, Path
from context_graph.daemon.shell.parts import Program
from context_graph.daemon.shell.work import CHECKS, Work

# The second is pkill's, when its pattern also matches the shell that runs it.
SILENT_NO = (1, 144)

# These ask whether a path is there, so that "no" is an answer.
_PROBES = frozenset({"ls", "stat", "find"})
# These fail only with a complaint.
_SURE = frozenset({"echo", "printf", "cd", "head", "tail", "wc", "sort", "sleep", "pwd", "true"})
_COMPLAINT = lazy(
    r"^(?:\S{1,60}: |\(eval\):\S{1,20} ).{0,400}?"
    r"(?:[Nn]o such file or directory|Is a directory|Permission denied|did not match any|no matches found).*",
    re.MULTILINE,
)
_STATUS = lazy(r"\$\?|\$\{(?:PIPESTATUS\[0\]|pipestatus\[1\])\}")


def only_said_no(line: Line, output: str, code: int | None) -> bool:
    """Whether an exit code is that of a search that found nothing, or of a comparison that found a difference."""
    if code not in SILENT_NO or not line.programs or Work.UNKNOWN in line.works:
        return False
    if not output.strip():
        last = line.programs[-1].name
        return last in ASKERS or not (last == "false" or any(map(runs, line.programs)))
    suspects = [line.programs[index] for index in _suspects(line)]
    asked = any(program.name in ASKERS for program in suspects) and not complaints(output)
    return asked and all(program.name in ASKERS or program.name in _SURE for program in suspects)


def echoed_failure(line: Line, output: str) -> bool:
    """Whether the line itself prints that a check failed: `; echo "exit $?"`, or `|| echo failed`."""
    checked = False
    for program in line.programs:
        if program.name != "echo":
            checked = program.work in CHECKS or (checked and program.joint == "|" and program.name not in ASKERS)
            continue
        text = " ".join(program.argv)
        if checked and len(parts := _STATUS.split(text)) == 2 and len(text) < 200:
            if re.search(rf"^{re.escape(parts[0])}[1-9]\d{{0,2}}{re.escape(parts[1])}$", output, re.MULTILINE):
                return True
        elif checked and program.joint == "||" and text and text in output.split("\n"):
            return True
        checked &= program.joint == "&&"
    return False


def expected_failure(line: Line, output: str) -> bool:
    """Whether it ends in a look that was allowed to find nothing: `ls gone || echo removed`."""
    if len(line.programs) < 2:
        return False
    look, last = line.programs[-2:]
    said = output.rstrip().rpartition("\n")[2] == " ".join(last.argv)
    return last.joint == "||" and last.name == "echo" and look.work is Work.LOOK and look.joint != "|" and said


def only_complained(line: Line, output: str) -> bool:
    """Whether a look that a pipe let pass ends in git's fatal error, or shows nothing but paths that are not there."""
    lines = output.strip().split("\n")
    if lines[-1].startswith(("(eval):", "zsh:")) and complaints(lines[-1]):
        return True
    if lines[-1].startswith("fatal: "):
        return any(program.name == "git" for program in line.programs[-2:])
    if line.programs[0].name in _PROBES:
        return False
    return (
        len(lines) < 10
        and lines == complaints(output)
        and not any(program.name in ASKERS for program in line.programs[1:])
    )


def complaints(output: str) -> list[str]:
    """The lines in which a program says that it could not get at a path."""
    hints = ("o such file", "Is a directory", "Permission denied", "not match any", "no matches found")
    return _COMPLAINT.findall(output) if any(hint in output for hint in hints) else []


def reached(line: Line, output: str, exited_badly: bool, checked: bool) -> tuple[list[Path], set[int]]:
    """The paths that a line did touch, and the programs that it skipped. In doubt, a program did not run.

    `checked` says that the output holds the results of a check.
    """
    refusals = complaints(output)
    skipped: set[int] = set()
    culprit = _culprit(line, output, refusals, checked) if exited_badly else None
    if culprit is not None:
        skipped.update(_after(line, culprit))
    for index, program in enumerate(line.programs):
        if refusals and program.name == "cd" and program.argv and _is_refused(program.argv[-1], refusals):
            skipped.update(_after(line, index))
    missed = _missed(line, output)
    crashed = "Traceback (most" in output and not checked
    paths = []
    for path in line.paths:
        program = line.programs[path.by]
        if path.by in skipped or path.by in missed or (refusals and _is_refused(path.mention.word.text, refusals)):
            continue
        broke = _spoke(program, output) if path.by == culprit or refusals else False
        if program.work is Work.RUN and not path.mention.redirected:  # A script writes last.
            broke = path.by == culprit or (crashed and 'File "<std' in output)
        if path.mention.redirected or not broke or (refusals and program.name not in ("cp", "mv", "git")):
            paths.append(path)
    return paths, skipped


def _missed(line: Line, output: str) -> set[int]:
    """The small tools in a list whose `|| echo` has printed: one of them failed, perhaps in silence."""
    missed: set[int] = set()
    chain: list[int] = []
    for index, program in enumerate(line.programs):
        if program.joint == "||" and program.name == "echo" and " ".join(program.argv) in output.split("\n"):
            missed.update(at for at in chain if line.programs[at].name not in ASKERS)
        chain = [*chain, index] if program.joint == "&&" else [index]
        if runs(program):
            chain = []
    return missed


def _is_refused(text: str, refusals: list[str]) -> bool:
    forms = (f" {text}:", f"'{text}'", f"‘{text}’")
    return any(refusal.endswith(f": {text}") or any(form in refusal for form in forms) for refusal in refusals)


def _spoke(program: Program, output: str) -> bool:
    """Whether a program that is silent on success has printed an error under its own name."""
    openings = ("fatal: ", "error: ") if program.name == "git" else (f"{program.name}: ",)
    return output.startswith(openings) or any(f"\n{opening}" in output for opening in openings)


def _suspects(line: Line) -> list[int]:
    """The programs whose exit code can be the line's: the last of each pipeline in its last list."""
    suspects: list[int] = []
    for index, program in enumerate(line.programs):
        if not program.captured:
            suspects = [*(suspects if program.joint == "&&" else suspects[:-1] if program.joint == "|" else []), index]
    return suspects


def _culprit(line: Line, output: str, refusals: list[str], checked: bool) -> int | None:
    suspects = {index: line.programs[index] for index in _suspects(line)}
    counted = failing_work(output) if checked else None
    tests: tuple[Callable[[Program], bool], ...] = (
        lambda program: not runs(program) and program.name != "git" and _spoke(program, output),
        lambda program: any(_is_refused(text, refusals) for text in program.argv) if refusals else False,
        lambda program: program.work is counted,
        lambda program: counted is Work.LINT and program.work is Work.BUILD,
        lambda program: checked and program.work in CHECKS,
        lambda program: runs(program) and not checked and program.work not in (Work.CHORE, Work.FORMAT),
        lambda program: program.work not in (Work.LOOK, Work.EDIT) and not checked,
    )
    for test in tests:
        if found := [index for index, program in suspects.items() if test(program)]:
            return found[0]
    return max(suspects, default=None)


def _after(line: Line, index: int) -> list[int]:
    """The programs that run only if this one succeeds."""
    later: list[int] = []
    for at in range(index + 1, len(line.programs)):
        joint = line.programs[at].joint
        if joint not in ("&&", "|") and not line.programs[at - 1].captured:
            break
        if later or joint == "&&":
            later.append(at)
    return later
