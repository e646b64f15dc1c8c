"""Facts from disk that events need: which project a folder is in, its branch, and the state of its files."""

import os
import stat
import zlib
from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

from context_graph.daemon.clients.claude._transcripts import first_prompt
from context_graph.daemon.events._event import Workspace
from context_graph.daemon.events._redact import Redactor

MAX_STAMPS = 40
HASHED_SIZE = 256 << 10  # A larger file is stamped by its size and time.


class Place(NamedTuple):
    project: str  # The worktree's real path. Outside git, the folder itself.
    repository: str  # The main worktree.


def locate(folder: str) -> Place:
    start = root = os.path.realpath(folder) if folder and "\0" not in folder else ""
    # A home that is itself a repository, for dotfiles, must not make one project of all that lies in it.
    home = os.path.realpath(os.path.expanduser("~"))
    while root and not os.path.exists(f"{root}/.git"):
        root = root.rpartition("/")[0]
        if root == home:
            root = ""
    if not root:
        return Place(start, start)
    git = _git_folder(root)
    common = _first_line(f"{git}/commondir")
    return Place(root, os.path.realpath(os.path.join(git, common)).removesuffix("/.git") if common else root)


def survey(project: str, paths: Iterable[str], redact: Redactor) -> Workspace:
    head = ""
    if os.access(f"{project}/.git", os.F_OK):
        head = _first_line(f"{project}/.git/HEAD") or _first_line(f"{_git_folder(project)}/HEAD")
    branch = head.removeprefix("ref: refs/heads/") if head.startswith("ref: ") else head[:12]
    return Workspace(
        branch and redact(branch), {path: _stamp(os.path.join(project, path)) for path in islice(paths, MAX_STAMPS)}
    )


def subagent_prompt(transcript_path: str, agent_id: str) -> str:
    path = f"{transcript_path.removesuffix('.jsonl')}/subagents/agent-{agent_id}.jsonl"
    if "/" in agent_id or not os.path.isfile(path):
        return ""
    try:
        with open(path, "rb") as lines:
            return first_prompt(islice(lines, 50))
    except OSError:
        return ""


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
