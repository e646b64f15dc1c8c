"""The one reader of shell commands: what a line runs, which paths it touches, and what kind of work that is.

It reads the text alone, and never the disk. What the text does not show is left out, and `Line.unknown` says so.
"""

import posixpath
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from context_graph.daemon.lazy import lazy
from context_graph.daemon.shell.parts import Assignment, Program
from context_graph.daemon.shell.programs.files import Access, Mention, mentions
from context_graph.daemon.shell.script import read_script
from context_graph.daemon.shell.work import Work

MAX_PATH_CHARS, MAX_PATHS = 300, 400

_NO_NAME = frozenset("\n\t\0$<>|`")
_HOME = lazy(r"/(?:(?:home|Users)/[^/]+|root)(?=/)")  # Of the user whose project it is.
_DEVICES = ("/dev/", "/proc/")


class Path(NamedTuple):
    text: str  # Relative to the project where it lies inside it ("." for the project itself), else absolute.
    access: Access
    tree: bool  # It is a folder or may be one, and the program then reaches what is inside.
    glob: bool  # It is a pattern. The program touches some or all of what matches.
    by: int  # The index of the program.
    mention: Mention


@dataclass(slots=True, frozen=True)
class Line:
    programs: tuple[Program, ...]  # In the order in which they start. A shell comes before what it is given to run.
    assignments: tuple[Assignment, ...]  # Before a program, alone or exported.
    paths: tuple[Path, ...]
    works: frozenset[Work]
    unknown: bool  # It may run or change more than is listed. What is listed still holds.
    doubtful: tuple[Program, ...]  # The grammar's guesses from a syntax error on. Good only for finding secrets.

    @property
    def reads(self) -> list[Path]:
        return [path for path in self.paths if path.access is Access.READ]

    @property
    def writes(self) -> list[Path]:
        return [path for path in self.paths if path.access is Access.WRITE]

    @property
    def removes(self) -> list[Path]:
        return [path for path in self.paths if path.access is Access.REMOVE]


@lru_cache(maxsize=64)
def read_line(command: str, cwd: str = "", project: str = "") -> Line:
    """Every reader of one command shares one parse. Past the limits of `grammar` a line is simply unknown."""
    script = read_script(command)
    start, unknown = _starting_folder(script.programs, cwd or project), script.unknown
    paths: list[Path] = []
    for index, program in enumerate(script.programs):
        for mention in mentions(program):
            word = mention.word
            if word.text in ("", "-") or word.text.startswith(_DEVICES):
                continue
            placed = program.folder is not None or word.text.startswith(("/", "~"))
            plain = len(word.text) <= MAX_PATH_CHARS and _NO_NAME.isdisjoint(word.text)
            if not (word.known and placed and plain) or len(paths) >= MAX_PATHS:
                unknown |= mention.access is not Access.READ
            elif not (program.elsewhere and program.via and program.via[-1] in ("ssh", "sh", "bash")):
                text = locate(word.text, locate(program.folder, start, "") if program.folder else start, project)
                tree = mention.tree or word.text.endswith(("/", "."))
                paths.append(Path(text, mention.access, tree, word.glob, index, mention))
    works = {program.work for program in script.programs}
    if any(
        path.mention.redirected and path.access is Access.WRITE and script.programs[path.by].work is Work.LOOK
        for path in paths
    ):
        works.add(Work.EDIT)
    if script.unknown:
        works.add(Work.UNKNOWN)
    return Line(
        tuple(script.programs),
        tuple(script.assignments),
        tuple(paths),
        frozenset(works),
        unknown,
        tuple(script.doubtful),
    )


def locate(path: str, cwd: str, project: str) -> str:
    """Relative to the project where it lies inside it, else absolute."""
    full = posixpath.normpath(path if path.startswith("~") else posixpath.join(cwd or project, path))
    root = project.rstrip("/")
    if full.startswith("~/") and (home := _HOME.match(root)) and f"{home[0]}{full[1:]}/".startswith(root + "/"):
        full = home[0] + full[1:]
    return full if not project else "." if full == root else full.removeprefix(root + "/")


def _starting_folder(programs: list[Program], cwd: str) -> str:
    """After a call, a client reports the folder that the command ended in. Its `cd` must not be taken twice."""
    for program in reversed(programs):
        if program.folder and cwd.endswith(ending := "/" + posixpath.normpath(program.folder)):
            return cwd.removesuffix(ending) or "/"
    return cwd
