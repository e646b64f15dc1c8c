"""What the programs of a line mean for the record of a call: its files, and the sort of call that it is."""

from collections.abc import Collection

from msgspec import Struct

from context_graph.daemon.events.event import Change
from context_graph.daemon.lazy import lazy
from context_graph.daemon.shell.line import Line, Path
from context_graph.daemon.shell.parts import Program, names
from context_graph.daemon.shell.programs.files import Access
from context_graph.daemon.shell.programs.git import git_paths, read_git
from context_graph.daemon.shell.programs.purposes import is_utility
from context_graph.daemon.shell.script import read_script
from context_graph.daemon.shell.work import Work
from context_graph.daemon.text.excerpts import digest

# These say "no" by an exit code of 1.
ASKERS = names("grep egrep fgrep rg test [ [[ which type command pgrep pkill lsof diff cmp")

_POLLERS = names("sleep wait watch jobs ps pgrep squeue qstat nvidia-smi journalctl")
_POLLING_VERBS: dict[str, list[tuple[str, ...]]] = {
    "gh": [(noun, verb) for noun in ("run", "pr") for verb in names("view list watch checks status")],
    "glab": [("ci",)],
    "kubectl": [("get",), ("rollout",), ("wait",), ("logs",)],
    "docker": [("ps",), ("logs",), ("compose", "ps"), ("compose", "logs")],
    "systemctl": [("status",), ("is-active",)],
}
_ALTERING_VERBS = names("commit merge pull cherry-pick revert apply am stash tag")
_TRAVELLING_VERBS = names("bisect checkout switch rebase")
_REWRITING = frozenset({Work.REVISE, Work.FORMAT, Work.INSTALL, Work.COMMIT, Work.DESTROY, Work.UNKNOWN})
_REWRITING_WORDS = ("fix", "write", "update", "generate", "format", "fmt")
_SUBSTITUTION = lazy(r"\d{0,7}s([/|#])((?:(?!\1).)+)\1((?:(?!\1).)*)\1g?")


class Footprint(Struct):
    reads: list[str] = []
    writes: list[str] = []
    changes: list[Change] = []
    runs: bool = False  # It runs a program, beyond looking at files and writing them.
    polls: bool = False
    hides_exit_code: bool = (
        False  # Something comes after a program that can hide its exit code: a pipe, a `;` or an `||`.
    )
    changes_workspace: bool = False
    changes_revision: bool = False
    answers_by_exit_code: bool = False  # Its last program answers by its exit code.


def effects_in(line: Line, paths: Collection[Path], skipped: Collection[int] = ()) -> Footprint:
    """`skipped` holds the indices of the programs that never ran."""
    effects = Footprint()
    for path in paths:
        if path.glob or path.tree:
            effects.changes_workspace |= path.access is not Access.READ and line.programs[path.by].name != "mkdir"
        elif path.access is Access.READ:
            effects.reads.append(path.text)
            watched = line.programs[path.by].name in ("tail", "cat")
            effects.polls |= watched and path.text.endswith((".log", ".out", ".output"))
        else:
            effects.writes.append(path.text)
            if change := _change(line.programs[path.by], path):
                effects.changes.append(change)
    for index, program in enumerate(line.programs):
        if index in skipped:
            continue
        effects.hides_exit_code |= effects.runs and program.joint != "&&"
        effects.runs |= runs(program)
        effects.answers_by_exit_code = program.name in ASKERS
        effects.polls |= _polls(program)
        effects.changes_workspace |= program.work is Work.INSTALL
        if program.name == "git" and program.work is not Work.LOOK:
            git = read_git(program)
            effects.changes_workspace |= git.verb in _ALTERING_VERBS
            stays = git.given.has("-b", "-B", "-c") or program.argv[-1] in ("log", "visualize") or git_paths(git)
            effects.changes_revision |= git.verb in _TRAVELLING_VERBS and not stays
    effects.runs |= Work.UNKNOWN in line.works
    effects.polls &= not effects.writes
    return effects


def runs(program: Program) -> bool:
    """The output of any other program is data, so an error message in it is not a failure of the call."""
    if program.name == "git":
        git = read_git(program)
        restores = git.verb in ("checkout", "restore") and git_paths(git)
        return not (program.work in (Work.LOOK, Work.EDIT, Work.COMMIT) or git.verb in ("add", "branch") or restores)
    return not is_utility(program)


def may_change_unnamed_files(line: Line) -> bool:
    """Whether it may change the branch, or files that it does not name."""
    if line.unknown or not _REWRITING.isdisjoint(line.works):
        return True
    if any(path.access is not Access.READ and (path.glob or path.tree) for path in line.paths):
        return True
    return any(
        program.stdin
        or program.name in ("git", "gh", "jj", "patch")
        or any(word in text for text in program.argv if len(text) < 40 for word in _REWRITING_WORDS)
        for program in line.programs
        if program.work is not Work.LOOK
    )


def headline(command: str) -> str:
    """The command without the comments and the `cd` before it, which would fill a line and say nothing."""
    start = 0
    if command.lstrip().startswith(("#", "cd ")):
        for program in read_script(command).programs:
            if not (program.name == "cd" and program.argv and program.argv[0].startswith(("/", "~"))):
                break
            start = program.words[-1].end
    lines = command[start:].replace("\\\n", " ").lstrip("&; \t\n" if start else None).split("\n")
    first = next((at for at, text in enumerate(lines) if text.strip() and not text.lstrip().startswith("#")), 0)
    rest = " ; ".join(lines[first:]).strip(" ;")
    return rest if rest and not rest.startswith(("|", "2>", ">")) else command.replace("\n", " ; ")


def _polls(program: Program) -> bool:
    verbs = _POLLING_VERBS.get(program.name, ())
    return program.name in _POLLERS or any(program.argv[: len(verb)] == verb for verb in verbs)


def _change(program: Program, path: Path) -> Change | None:
    """The digests of the text that goes and the text that comes, where the command shows them."""
    if path.mention.redirected:
        whole = program.name == "cat" and not program.args and (">", path.mention.word) in program.redirects
        return Change(path.text, after=digest(program.stdin.text), whole=True) if whole and program.stdin else None
    if program.name == "git" and read_git(program).verb in ("checkout", "restore"):
        return Change(path.text)
    if program.name == "sed" and (swap := next(filter(None, map(_SUBSTITUTION.fullmatch, program.argv)), None)):
        return Change(path.text, digest(swap[2].replace("\\", "")), digest(swap[3].replace("\\", "")))
    return None
