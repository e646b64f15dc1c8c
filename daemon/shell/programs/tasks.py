"""The names of the tasks that a command runs, by which a rule can demand one."""

from functools import lru_cache

from context_graph.daemon.lazy import lazy
from context_graph.daemon.shell.parts import Word, names
from context_graph.daemon.shell.programs.purposes import work_named
from context_graph.daemon.shell.programs.usage import form_of, usage_of
from context_graph.daemon.shell.programs.wrappers import SHELLS, unwrap
from context_graph.daemon.shell.work import CHECKS, Work

# A task with such a name commonly runs all the others.
UMBRELLAS = names("check checks ci all validate verify precommit pre-commit prek qa")
# Rules tell a type checker from a linter, and `Work` does not.
_TYPE_CHECKERS = names("typecheck typechecker typechecking type types tsc mypy pyright basedpyright pyrefly ty")
_NO_TASK = names("git gh cd ls cat echo grep rg export source head tail sed")
_NO_CHECK = names("install sync add changeset dev start")
_TASK = lazy(r":?[a-z][\w:-]{0,30}")
_MOST_TARGETS = 4


@lru_cache(maxsize=128)
def names_of(words: tuple[str, ...]) -> list[frozenset[str]]:
    """For each task that a command runs, its own name and its kind: `pnpm test:unit` is also a `test`."""
    while inner := unwrap([*map(Word, words)]):
        words = tuple(word.text for word in inner.words)
    form = form_of(words)
    parts = [form.name, *form.operands]
    if form.operands and (form.name == "python" or form.name in SHELLS):
        del parts[0]
    program, *operands = (_stem(part) for part in parts)
    operands = [word for listed in operands for word in listed.split(",") if word not in ("run", "exec")]
    operands = [*filter(_TASK.fullmatch, operands)]
    if program in _NO_TASK or not _NO_CHECK.isdisjoint(operands[:1]):
        return []
    if (program, *operands[:1]) == ("cargo", "check"):
        return [frozenset({"build", "types"})]
    if kinds_of(program) or program in UMBRELLAS or not operands:
        tasks = [operands[0] if operands[:1] in (["format"], ["fmt"]) else program]
    else:
        tasks = operands[: _MOST_TARGETS if usage_of(program).targets else 1]
    return [frozenset({task, *kinds_of(task)}) for task in tasks if len(task) <= 32]


def kinds_of(task: str) -> set[str]:
    """Any of test, lint, format, build and types."""
    parts = {task, *task.replace(":", "-").replace("_", "-").split("-")} - UMBRELLAS
    works = {work_named(part) for part in parts - _TYPE_CHECKERS}
    kinds = {str(work) for work in works if work in CHECKS or work is Work.FORMAT}
    if "biome" in parts:
        kinds.add("format")
    return kinds if parts.isdisjoint(_TYPE_CHECKERS) else kinds | {"types"}


def _stem(word: str) -> str:
    return word.rpartition("/")[2].removesuffix(".sh").removesuffix(".py").removesuffix(".js").lower()
