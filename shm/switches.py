"""The projects that are off, in a file that hooks read, so that nothing of them is spooled with or without a daemon.

It holds a path and a mark for each, all ended by NUL.
"""

import posix

from context_graph.shm.home import Home, real_path, setting

_LARGEST = 1 << 20


def mark_of(repository: str) -> str:
    """What a move keeps and a clone does not: when git wrote a file that nothing changes afterwards."""
    for name in ("description", "info/exclude"):
        try:
            status = posix.stat(f"{repository}/.git/{name}")
        except (OSError, ValueError):
            continue
        # Whole seconds could be another's too.
        return str(status.st_mtime_ns) if status.st_mtime_ns % 10**9 else f"{status.st_mtime_ns}:{status.st_ino}"
    return ""


def encode(marks: dict[str, str]) -> bytes:
    return "".join(f"{path}\0{mark}\0" for path, mark in sorted(marks.items())).encode("utf-8", "surrogateescape")


def is_off(home: Home, folder: str) -> bool:
    words = _text_of(home.off).split("\0")
    if not (words[0] and folder.startswith("/")):
        return False
    marks = dict(zip(words[::2], words[1::2], strict=False))
    project = _worktree_round(folder := real_path(folder)) or folder
    link = _text_of(f"{project}/.git").strip().removeprefix("gitdir: ")
    repository = real_path(link if link.startswith("/") else f"{project}/{link}").partition("/.git/")[0]
    if project in marks or repository in marks:
        return True
    mark = mark_of(repository)
    return bool(mark) and any(mark == known != mark_of(path) for path, known in marks.items())


def _worktree_round(folder: str) -> str:
    home = real_path(setting(b"HOME") or "/")
    while folder and not posix.access(f"{folder}/.git", posix.F_OK):
        if (folder := folder.rpartition("/")[0]) == home:
            return ""
    return folder


def _text_of(path: str) -> str:
    try:
        descriptor = posix.open(path, posix.O_RDONLY | posix.O_NONBLOCK)
        try:
            return posix.read(descriptor, _LARGEST).decode("utf-8", "surrogateescape")
        finally:
            posix.close(descriptor)
    except OSError:
        return ""
