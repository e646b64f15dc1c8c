"""How much a check covers, as far as its command shows."""

from itertools import pairwise

from msgspec import Struct

from context_graph.daemon.shell.line import read_line
from context_graph.daemon.shell.parts import Program, names
from context_graph.daemon.shell.programs.purposes import is_code_tool
from context_graph.daemon.shell.programs.tasks import UMBRELLAS, names_of
from context_graph.daemon.shell.programs.usage import form_of
from context_graph.daemon.shell.work import CHECKS, Work
from context_graph.daemon.text.terms import terms_of

MAX_FILES = 10

_LEAVING_OUT = names("--ignore --ignore-glob --deselect --exclude --skip -skip --testPathIgnorePatterns --grep-invert")
_TOOLCHAINS = names("go cargo")  # Their verbs are their own, and no task of the project's.


class Reach(Struct, omit_defaults=True):
    may: list[Work] = []  # The kinds of check that it may have run. A task of the project's may run any.
    types: bool = False  # It checks types, and no style.
    files: list[str] = []  # The names of the only files whose tests it ran.
    leaves_out: bool = False  # An option takes some tests out.


def reach_of(command: str) -> Reach:
    line = read_line(command)
    checks = [program for program in line.programs if program.work in CHECKS]
    if not checks or Work.RUN in line.works or Work.UNKNOWN in line.works:
        return Reach(sorted(CHECKS))
    tasks = {name for program in checks for name in _tasks(program)}
    reach = Reach(sorted({work for program in checks for work in _may_run(program)}))
    reach.types = "types" in tasks and "lint" not in tasks
    tests = [program for program in checks if program.work is Work.TEST]
    if len(tests) == 1:
        form = form_of((tests[0].name, *tests[0].argv))
        reach.leaves_out = not _LEAVING_OUT.isdisjoint(form.flags)
        reach.files = [] if reach.leaves_out else _only_files(tests[0])
    return reach


def _tasks(program: Program) -> set[str]:
    return {name for task in names_of((program.name, *program.argv)) for name in task}


def _may_run(program: Program) -> frozenset[Work]:
    if is_code_tool(program.name) or program.name in _TOOLCHAINS:
        return frozenset({program.work, Work.BUILD} if program.work is Work.TEST else {Work.LINT, Work.BUILD})
    tasks = _tasks(program)
    only_lints = program.work is Work.LINT and tasks.isdisjoint(UMBRELLAS) and not tasks.isdisjoint({"lint", "types"})
    return CHECKS - {Work.TEST} if only_lints else CHECKS


def _only_files(program: Program) -> list[str]:
    """Empty if it is also given a folder or a pattern. A word after a long option may be that option's value."""
    found = []
    for before, word in pairwise(("", *program.argv)):
        if word.startswith("-") or not ("/" in word or "." in word):
            continue
        named = terms_of(word.partition("::")[0].rpartition("/")[2]).files
        if not named or "*" in word or (before.startswith("--") and before != "--" and "=" not in before):
            return []
        found += named
    return found if len(found) <= MAX_FILES and all(map(is_test_file, found)) else []


def is_test_file(name: str) -> bool:
    return "test" in name.lower() or "spec" in name.lower()
