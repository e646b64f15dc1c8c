"""Whether what was done between a failure and a pass has anything to do with the error."""

from context_graph.daemon.lazy import lazy
from context_graph.daemon.shell.line import read_line
from context_graph.daemon.shell.parts import Program
from context_graph.daemon.shell.programs.purposes import prepares
from context_graph.daemon.shell.work import Work
from context_graph.daemon.text.paths import is_code

_NO_SERVICE = lazy(r"(?i)ECONN|\bconnect(?:ion)?\b|not running|unreachable|timed out")
_NOT_THERE = lazy(r"(?i)(?:not|n't|to) (?:find|open|load|resolve)|no such|no module|ENOENT|: not found")
_STALE = lazy(r"(?i)out of (?:date|sync)|outdated|stale|\bbuil[dt]|\bdist/")
_STARTS = frozenset({"up", "start", "serve", "dev", "runserver"})
_NAME_THEIR_FILE = ("mkdir", "touch", "chmod")


def command_bears_on(command: str, error: str) -> bool:
    return any(_bears_on(program, error) for program in read_line(command).programs)


def edit_bears_on(path: str, error: str) -> bool:
    """A service that does not answer is not mended in a file, unless the error names it."""
    return not _NO_SERVICE.search(error) or path.rpartition("/")[2].partition(".")[0].lower() in error.lower()


def _bears_on(program: Program, error: str) -> bool:
    operands = [word for word in program.argv if not word.startswith(("-", "+"))]
    starts = program.name.endswith("-server") or not _STARTS.isdisjoint(operands)
    if _NO_SERVICE.search(error):
        return starts
    if starts:
        return not _NOT_THERE.search(error)
    if program.name in _NAME_THEIR_FILE:
        return any(word.rstrip("/").rpartition("/")[2] in error for word in operands)
    if prepares(program):
        return True
    if program.work is Work.BUILD:  # To build one file shows whether it compiles, and leaves nothing that others use.
        one_file = any("." in word.strip("./") and is_code(word) for word in operands)
        return not one_file and bool(_NOT_THERE.search(error) or _STALE.search(error))
    return program.work not in (Work.LOOK, Work.TEST, Work.LINT, Work.COMMIT, Work.PUSH)
