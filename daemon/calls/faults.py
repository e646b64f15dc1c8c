"""The single tests and errors that the output of a check names, so that each can be known again in another run."""

import posixpath

from context_graph.daemon.events.event import Fault
from context_graph.daemon.lazy import lazy
from context_graph.daemon.text.excerpts import one_line
from context_graph.daemon.text.normalise import normalise, without_positions

MAX_FAULTS, LINE_LIMIT, LONGEST_LINE = 12, 160, 400

_FILE = r"[\w@./\[\]-]{1,200}\.[A-Za-z]{1,6}"
# A task runner puts the task's name before each line.
_LABEL = lazy(r"^(?:\[[\w:. -]{1,40}\] |[\w@/.-]{1,60}[: ](?:test|lint|build|type)[\w:-]{0,30}: )")
_TEST = lazy(
    r"(?:FAILED|ERROR) \S+(?:::|\.py)|--- FAIL: |\(fail\) \S|● .* › |FAIL +\S.* > |(?:FAIL|ERROR): \w+ \("
    r"|test \S+ \.\.\. FAILED|rspec \./|\d+\) (?:\[\w+\] › |\S+::\w)|not ok \d+ "
    r"|[A-Z]\w*(?:Tests?|IT)\.\w+(?::\d+| »)|\w[\w.$]* > .* FAILED$"
    r"|Failed \w+(?:\.\w+)+.* \[[^\]]*s\]$|\d+\) test .* \([\w.]+\)$"
)
_PACKAGE = lazy(r"FAIL\t(\S{1,200})\s")  # Go names it after its tests, whose names are unique only within it.
_PLACED = lazy(rf"({_FILE})(?:\(\d+,\d+\):|:\d+:\d+:?|:\d+:(?= error)) +(?:- )?(?!warning|note|info)[A-Za-z`\"']")
_ERROR = lazy(r"(?:error(?:\[\w+\])?|\w*Error): ")
_ARROW = lazy(rf"--> ({_FILE}):\d")
_UNDER_HEADING = lazy(r"\d+:\d+ +(error .*)")
_HEADING = lazy(_FILE)
_NAMED_FILE = lazy(rf"(?<![\w@./-])(?=\S*/|\S*::|\S*\.(?:test|spec)\.)({_FILE})(?![\w/])")
_TRIMMINGS = lazy(r"^\d+\) | ?[(\[]#[)\]]$| ?[━─]+$")


def faults_in(output: str, project: str) -> list[Fault]:
    """The output is already redacted. A line that names neither a test nor a file could be any failure's."""
    found: dict[Fault, None] = {}
    heading = error = ""
    for raw in output.replace(f"{project}/" if project else "\0", "").split("\n"):
        line = _LABEL.sub("", raw[:LONGEST_LINE]).strip()
        if _TEST.match(line):
            named = _NAMED_FILE.search(line)
            found[_fault(line, named[1] if named else "", test=True)] = None
        elif package := _PACKAGE.match(line):
            found = dict.fromkeys(_in_package(fault, package[1]) for fault in found)
        elif placed := _PLACED.match(line):
            found[_fault(line, placed[1])] = None
        elif error and (arrow := _ARROW.match(line)):
            found[_fault(f"{arrow[1]}: {error}", arrow[1])] = None
        elif heading and (listed := _UNDER_HEADING.match(line)):
            found[_fault(f"{heading}: {listed[1]}", heading)] = None
        elif _HEADING.fullmatch(line):
            heading = line
        error = line if _ERROR.match(line) else ""
        if error and (files := _NAMED_FILE.findall(line)):
            found[_fault(line, files[-1])] = None
        if len(found) > 10 * MAX_FAULTS:
            break
    return list(found)[:MAX_FAULTS]


def _in_package(fault: Fault, package: str) -> Fault:
    if fault.path or not fault.test:
        return fault
    return Fault(one_line(f"{fault.line} in {'/'.join(package.split('/')[-2:])}", LINE_LIMIT), package, True)


def _fault(line: str, path: str, test: bool = False) -> Fault:
    text = _TRIMMINGS.sub("", without_positions(normalise(line)).replace("): ", ": ", not test))
    return Fault(one_line(text, LINE_LIMIT), path and posixpath.normpath(path), test)
