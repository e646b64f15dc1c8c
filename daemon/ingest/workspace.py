"""Facts from disk that events need: which project a folder is in, its branch, and the state of its files."""

import os
import stat
import zlib
from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

from msgspec.structs import replace

from context_graph.daemon.calls.facts import facts_of
from context_graph.daemon.calls.places import rename_files
from context_graph.daemon.clients.client import Client
from context_graph.daemon.clients.known import client_named
from context_graph.daemon.clients.recordings import first_prompt
from context_graph.daemon.events.event import Call, Workspace
from context_graph.daemon.events.proposal import Proposal
from context_graph.daemon.ingest.reftable import head_in
from context_graph.daemon.secrets.redactor import Redactor
from context_graph.daemon.text.paths import is_inside

MAX_STAMPS, MAX_ALIASES = 40, 100
_IN_REFTABLE = "ref: refs/heads/.invalid"
HASHED_SIZE = 256 << 10  # A larger file is stamped by its size and time.


class Place(NamedTuple):
    project: str  # The worktree's real path. Outside git, the folder itself.
    repository: str  # The main worktree. Of a submodule, that of its superproject.


def locate(folder: str) -> Place:
    start = os.path.realpath(folder) if folder and "\0" not in folder else ""
    root = _worktree_round(start)
    return Place(root, _repository_of(root)) if root else Place(start, start)


def with_aliases(proposal: Proposal) -> Proposal:
    """Adds what the project calls the paths that lie in its other worktrees, or behind links."""
    aliases: list[tuple[str, str]] = []
    for path, follows in islice(facts_of(proposal).named.items(), MAX_ALIASES):
        if (found := _own_names(path, proposal.project, follows)) != [path]:
            aliases += [(path, name) for name in found]
    return replace(proposal, aliases=tuple(aliases)) if aliases else proposal


def bring_home(call: Call, project: str) -> None:
    """An edit in another worktree, or through a link to the project, is recorded as one of the project's."""
    if not all(map(is_inside, call.writes)):
        rename_files(call, lambda path: path if is_inside(path) else _own_names(path, project)[-1])


def _own_names(path: str, project: str, follows: bool = True) -> list[str]:
    """The path from the root of its worktree as it is written, then as its links lead. Outside any, the path itself."""
    if path == "." or "\0" in path or not project:
        return [path]
    try:
        written = os.path.normpath(os.path.join(project, os.path.expanduser(path)))
        folder, name = os.path.split(written)
        real = os.path.realpath(written) if follows else os.path.join(os.path.realpath(folder), name)
    except ValueError:
        return [path]
    found = (_from_root(each, project) for each in dict.fromkeys((written, real)))
    return list(dict.fromkeys(filter(None, found))) or [path]


def _from_root(path: str, project: str) -> str:
    root = path
    while root and root != project:
        if os.access(f"{root}/.git", os.F_OK) and _common_folder(root) == _common_folder(project):
            break
        root = root.rpartition("/")[0]
    return root and (path[len(root) + 1 :] or ".")


def _common_folder(root: str) -> str:
    git = _git_folder(root)
    return os.path.realpath(os.path.join(git, _first_line(f"{git}/commondir")))


def survey(project: str, paths: Iterable[str], redact: Redactor) -> Workspace:
    head = ""
    if os.access(f"{project}/.git", os.F_OK):
        head = _first_line(f"{project}/.git/HEAD") or _first_line(f"{_git_folder(project)}/HEAD")
    if head == _IN_REFTABLE:
        head = _head_in_reftable(f"{_git_folder(project)}/reftable")
    branch = head.removeprefix("ref: refs/heads/") if head.startswith("ref: ") else head[:12]
    return Workspace(
        branch and redact(branch), {path: _stamp(os.path.join(project, path)) for path in islice(paths, MAX_STAMPS)}
    )


def subagent_prompt(transcript_path: str, agent_id: str, client: Client | None = None) -> str:
    path = (client or client_named()).subagent_file(transcript_path, agent_id)
    if "/" in agent_id or not os.path.isfile(path):
        return ""
    try:
        with open(path, "rb") as lines:
            return first_prompt(islice(lines, 50))
    except OSError:
        return ""


def _worktree_round(folder: str) -> str:
    # A home that is itself a repository, for dotfiles, must not make one project of all that lies in it.
    home = os.path.realpath(os.path.expanduser("~"))
    while folder and not os.path.exists(f"{folder}/.git"):
        folder = folder.rpartition("/")[0]
        if folder == home:
            return ""
    return folder


def _repository_of(root: str) -> str:
    git = _git_folder(root)
    if common := _first_line(f"{git}/commondir"):
        return os.path.realpath(os.path.join(git, common)).partition("/.git/modules/")[0].removesuffix("/.git")
    if outer := _worktree_round(root.rpartition("/")[0]):
        lines = _start_of(f"{outer}/.gitmodules", HASHED_SIZE).decode(errors="replace").splitlines()
        settings = (line.partition("=") for line in lines)
        paths = {value.strip().strip('"') for key, _, value in settings if key.strip() == "path"}
        if root.removeprefix(f"{outer}/") in paths:
            return _repository_of(outer)
    return root


def _head_in_reftable(folder: str) -> str:
    """The tables are listed oldest first, and the latest that sets HEAD holds."""
    names = _start_of(f"{folder}/tables.list", HASHED_SIZE).decode(errors="replace").split()
    heads = (head_in(_start_of(f"{folder}/{name}", HASHED_SIZE)) for name in reversed(names))
    return next((head for head in heads if head is not None), "")


def _git_folder(root: str) -> str:
    link = _first_line(f"{root}/.git")
    return os.path.join(root, link.removeprefix("gitdir: ")) if link else f"{root}/.git"


def _first_line(path: str) -> str:
    return _start_of(path, 4096).partition(b"\n")[0].decode(errors="replace").strip()


def _stamp(path: str) -> str:
    """By content where that is cheap, so that a checkout and back, or a touch, is no change."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return ""
    if not stat.S_ISREG(status.st_mode):
        return "other"
    if 0 < status.st_size <= HASHED_SIZE:
        return f"{status.st_size:x}-{zlib.crc32(_start_of(path, status.st_size)):x}"
    return f"{status.st_size:x}@{status.st_mtime_ns if status.st_size else 0:x}"


def _start_of(path: str, size: int) -> bytes:
    try:
        descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    except (OSError, ValueError):
        return b""
    try:
        return os.read(descriptor, size)
    except OSError:
        return b""
    finally:
        os.close(descriptor)
