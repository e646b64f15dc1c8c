"""Whether what was done between a failure and a pass has anything to do with the error."""

import re

from context_graph.daemon.lazy import lazy
from context_graph.daemon.shell.line import read_line
from context_graph.daemon.shell.parts import Program, names, split_arguments
from context_graph.daemon.shell.programs.purposes import prepares
from context_graph.daemon.shell.work import Work
from context_graph.daemon.text.paths import is_code

_NO_SERVICE = lazy(r"(?i)ECONN|\bconnect(?:ion)?\b|not running|unreachable|timed out")
_NOT_THERE = lazy(r"(?i)(?:not|n't|to) (?:find|open|load|resolve)|no such|no module|ENOENT|: not found")
_STALE = lazy(r"(?i)out of (?:date|sync)|outdated|stale|\bbuil[dt]|\bdist/")
_STARTS = frozenset({"up", "start", "serve", "dev", "runserver"})
_NAME_THEIR_FILE = ("mkdir", "touch", "chmod")
_BEFORE_TARGETS = _STARTS | names("install i add get require")
_VALUED = names("-r -e -f -C --extra --group --filter --prefix --cwd --dir --manifest-path --port --features")
_NAME = lazy(r"[a-z]{2,}|\d{4,5}")
_QUOTED = lazy(r"""['"`]@?([a-z]{3,})""")
_SAY_NOTHING = names("py python node js ts com org github dev cli lib server service module error types latest")
# What an error may call a service, and the roles that it may be started under.
_SERVICES = (
    ("5432|postgres|psql|psycopg|^pg", "db database"),
    ("3306|mysql|mariadb", "db database"),
    ("27017|mongo", "db database"),
    ("6379|redis|valkey", "cache queue broker"),
    ("5672|rabbit|amqp", "mq queue broker"),
    ("9092|kafka", "queue broker"),
    ("9200|elastic|opensearch", "es search"),
)


def command_bears_on(command: str, error: str) -> bool:
    programs = read_line(command).programs
    return any(_bears_on(program, error) and _aims_at(program, error.lower()) for program in programs)


def may_bear_on(command: str, error: str) -> bool:
    """By its kind of work alone, since a package or a service may go by a name that the error does not have."""
    return any(_bears_on(program, error) for program in read_line(command).programs)


def edit_bears_on(path: str, error: str) -> bool:
    """A service that does not answer is not mended in a file, unless the error names it."""
    return not _NO_SERVICE.search(error) or path.rpartition("/")[2].partition(".")[0].lower() in error.lower()


def _aims_at(program: Program, error: str) -> bool:
    """A step that names what it installs or starts must name something of the error."""
    if not (targets := _targets(program)):
        return True
    named, shown = {*_NAME.findall(targets)} - _SAY_NOTHING, {*_NAME.findall(error)}
    if named & shown or any(name in targets for name in {*_QUOTED.findall(error)} - _SAY_NOTHING):
        return True
    return program.work is not Work.INSTALL and any(
        any(re.search(service, word) for word in shown)
        and any(re.search(service, word) or word in roles.split() for word in named)
        for service, roles in _SERVICES
    )


def _targets(program: Program) -> str:
    operands = [word.text for word in split_arguments(program.args, _VALUED).operands]
    if program.name.endswith("-server"):
        return program.name
    if program.name == "service":
        return " ".join(operands[:1])
    verb = next((at for at, word in enumerate(operands) if word in _BEFORE_TARGETS), len(operands))
    return " ".join(word for word in operands[verb + 1 :] if not word.startswith((".", "/"))).lower()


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
