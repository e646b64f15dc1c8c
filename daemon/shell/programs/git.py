"""What a git command does, and which of its arguments are surely paths."""

from functools import lru_cache
from typing import NamedTuple

from context_graph.daemon.lazy import lazy
from context_graph.daemon.shell.parts import Arguments, Program, Word, names, split_arguments
from context_graph.daemon.shell.work import Work

_GLOBAL_OPTIONS = names("-C -c --git-dir --work-tree --namespace")
_VALUED = names(
    "-m -F -b -B -S -G -L -n -e -A -C --source --author --since --until --grep --message --file --max-count --onto"
)
_LOOKS = names(
    "status diff log show blame grep ls-files ls-tree ls-remote rev-parse rev-list describe shortlog cat-file reflog"
    " merge-base check-ignore show-ref for-each-ref name-rev diff-tree range-diff cherry count-objects help version"
)
_REVISIONS = names("checkout switch restore stash pull merge rebase reset apply am cherry-pick revert bisect")
# A branch or a tag may look like a file. These endings are those of releases and hosts.
_REVISION = lazy(r"\.\.(?!/)|[:^~@]|^(?:origin|upstream|refs)/|\d\.(?:x|\d\w*|[a-z]+\d+)$")


class Git(NamedTuple):
    verb: str
    given: Arguments
    args: list[Word]  # After the verb.
    folder: Word | None


@lru_cache(maxsize=16)
def read_git(program: Program) -> Git:
    before = split_arguments(program.args, _GLOBAL_OPTIONS, leading=True)
    verb, args = before.operands[0].text if before.operands else "", before.operands[1:]
    valued = _VALUED if verb not in ("push", "clean", "rm", "mv", "add", "commit") else ("-m", "-F")
    return Git(verb, split_arguments(args, valued), args, before.value("-C", "--work-tree"))


def git_work(git: Git) -> Work:
    verb, given = git.verb, git.given
    first = given.operands[0].text if given.operands else ""
    if verb in _LOOKS or not verb or given.has("--dry-run", "--help", "--show-current", "--list", "--get"):
        return Work.LOOK
    if verb in ("stash", "worktree", "remote", "submodule") and first in ("list", "show", "get-url", "status"):
        return Work.LOOK
    if verb in ("branch", "tag", "remote") and (not first or given.has("-l", "-a", "-r", "--contains", "--merged")):
        return Work.CHORE if verb == "tag" and given.has("-a") else Work.LOOK
    if verb == "clean":
        return Work.LOOK if given.has("-n") else Work.DESTROY
    if (verb == "reset" and given.has("--hard")) or (verb == "stash" and first in ("drop", "clear")):
        return Work.DESTROY
    if verb in ("commit", "push"):
        return Work(verb)
    if verb in ("rm", "mv") and not given.has("--cached"):
        return Work.EDIT
    return Work.REVISE if verb in _REVISIONS else Work.CHORE


def git_paths(git: Git) -> list[Word]:
    """After `--` every word is a path. Before it, one is where the verb takes nothing else, or by its ending."""
    texts = [word.text for word in git.args]
    if "--" in texts:
        return [word for word in git.args[texts.index("--") + 1 :] if not word.text.startswith(":")]
    if git.verb in ("restore", "rm", "mv"):
        return git.given.operands
    if git.given.has("-b", "-B", "--orphan", "--track", "--detach"):
        return []
    return [
        word
        for word in git.given.operands
        if word.text == "." or ((has_suffix(word.text) or word.text.endswith("/")) and not _REVISION.search(word.text))
    ]


def has_suffix(path: str) -> bool:
    stem, dot, suffix = path.rpartition("/")[2].rpartition(".")
    return bool(dot) and suffix[:1].isalpha() and suffix.isalnum() and (bool(stem) or suffix not in _DOT_FOLDERS)


_DOT_FOLDERS = names("git github claude venv cache next idea vscode config local turbo tox cursor")
