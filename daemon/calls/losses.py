"""The earlier work that a call surely takes back: files that it removes or restores, and commits that it reverts."""

from collections.abc import Sequence

from context_graph.daemon.events.event import Fate, Loss
from context_graph.daemon.events.proposal import Rewrite
from context_graph.daemon.lazy import lazy
from context_graph.daemon.shell.line import Line, Path
from context_graph.daemon.shell.parts import Program
from context_graph.daemon.shell.programs.git import git_paths, read_git
from context_graph.daemon.shell.work import CHECKS, Work
from context_graph.daemon.text.paths import is_inside

MAX_LOSSES = 20
_REMOVERS = ("rm", "unlink")
_QUIET = frozenset({"-q", "--quiet", "-f", "--force"})
_HARMLESS = CHECKS | {Work.LOOK, Work.COMMIT, Work.PUSH}
_REVERT = lazy(r'(?m)^\[[^\]\n]{1,300} [0-9a-f]{7,40}\] (Revert|Reapply) "(.{1,300})"\r?$')


def losses_in(line: Line, at_home: bool) -> list[Loss]:
    """`at_home` says that the line starts in the project."""
    acting = [
        (index, program)
        for index, program in enumerate(line.programs)
        if (program.name in _REMOVERS or program.name == "git") and program.work is not Work.LOOK
    ]
    if not acting:
        return []
    losses, sure = [], not line.unknown and _leaves_it_so(line)
    for index, program in acting:
        if (fate := _fate(program)) is None:
            losses.append(Loss("", Fate.SAVED))
        elif sure and _surely_runs(line, index):
            own = [path for path in line.paths if path.by == index and not path.mention.redirected]
            losses += [_loss(path, fate) for path in own if is_inside(path.text) and not path.glob]
            if at_home and program.folder == "" and program.name == "git" and _resets(program):
                losses.append(Loss("./", fate))
    written = {path.text for path in line.writes if not _fate(line.programs[path.by])}
    return [loss for loss in dict.fromkeys(losses) if loss.path not in written][:MAX_LOSSES]


def reverts_in(line: Line, output: str) -> list[Loss]:
    """By what git prints of each commit that `git revert` makes."""
    if Work.REVISE not in line.works or not any(
        program.name == "git" and read_git(program).verb == "revert" for program in line.programs
    ):
        return []
    losses = []
    for verb, subject in _REVERT.findall(output)[:MAX_LOSSES]:
        if verb == "Revert" and subject.startswith('Revert "'):  # Git before 2.43 has no other word for it.
            verb, subject = "Reapply", subject.removeprefix('Revert "').removesuffix('"')
        losses.append(Loss(subject, Fate.REVERTED if verb == "Revert" else Fate.REAPPLIED))
    return losses


def removed_by(rewrites: Sequence[Rewrite]) -> list[str]:
    """Beside a file that is written, a removal may be half of a move."""
    return [rewrite.path for rewrite in rewrites] if all(rewrite.removes for rewrite in rewrites) else []


def _loss(path: Path, fate: Fate) -> Loss:
    return Loss(f"{path.text}/" if path.tree else path.text, fate)


def _fate(program: Program) -> Fate | None:
    if program.name != "git":
        return Fate.REMOVED if program.name in _REMOVERS else None
    git = read_git(program)
    if git.verb == "rm" and program.work is Work.EDIT:
        return Fate.REMOVED
    if git.verb in ("checkout", "restore") and (named := git_paths(git)):
        # With another source or other options, the file may keep its changes.
        rest = {word.text for word in git.args if word not in named}
        if rest <= _QUIET | {"--", "HEAD", "--source=HEAD", "--worktree", "-W"} or rest == {"--staged", "--worktree"}:
            return Fate.RESTORED
    return Fate.RESTORED if _resets(program) else None


def _resets(program: Program) -> bool:
    git = read_git(program)
    return git.verb == "reset" and not git.folder and {word.text for word in git.args} - _QUIET - {"HEAD"} == {"--hard"}


def _surely_runs(line: Line, index: int) -> bool:
    """Whether it did its work, if the line went well. To remove a file seldom fails, and to restore one may."""
    program, later = line.programs[index], [each.joint for each in line.programs[index + 1 :]]
    if program.conditional or program.captured or program.elsewhere or program.joint == "||":
        return False
    if later[:1] != ["|"] and {"&&", "|"}.issuperset(later):
        return True
    return program.name in _REMOVERS and program.joint in ("", ";")


def _leaves_it_so(line: Line) -> bool:
    """Whether nothing else on the line may bring a file back, as an install does a lock file."""
    return all(
        program.work in _HARMLESS
        or program.name == "cd"
        or _fate(program)
        or (program.name == "git" and read_git(program).verb in ("add", "clean"))
        for program in line.programs
    )
