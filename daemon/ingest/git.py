"""What only git can say: what its index holds, and what is not yet committed or pushed."""

import os
import subprocess
import time
from collections.abc import Callable, Collection
from pathlib import Path

from context_graph.daemon.events.event import Standing
from context_graph.daemon.secrets.redactor import Redactor
from context_graph.daemon.text.paths import holds_any

PATIENCE, BRIEFLY = 0.5, 0.01  # Seconds.
MAX_PATHS, PATH_CHARS = 8, 160


def is_untracked(path: str) -> bool:
    """False in any doubt, and outside git, where the file may have come in an archive."""
    top = next((folder for folder in Path(path).parents if os.path.exists(folder / ".git")), None)
    return top is not None and _ask(str(top), ["ls-files", "--", f":(icase,literal){os.path.relpath(path, top)}"]) == ""


def index_entries(top: str, paths: list[str]) -> list[str]:
    """Each as `git ls-files --stage` prints it."""
    words = ["--literal-pathspecs", "ls-files", "--stage", "-z", "--", *paths]
    return [*filter(None, (_ask(top, words) or "").split("\0"))] if os.path.exists(f"{top}/.git") else []


def standing_of(top: str, edited: Collection[str], redact: Redactor, meanwhile: Callable[[], None]) -> Standing | None:
    """None outside git, or if git is slow. The paths that hold an edited file come first."""
    if not os.path.exists(f"{top}/.git"):
        return None
    status = _ask(
        top, ["status", "--porcelain", "-z", "--no-renames", "--ignore-submodules=dirty", "-unormal"], meanwhile
    )
    if status is None:
        return None
    paths = [entry[3:] for entry in status.split("\0") if entry]
    first = sorted(paths, key=lambda path: not holds_any(path, edited))[:MAX_PATHS]
    has_remote = _ask(top, ["for-each-ref", "--count=1", "refs/remotes"], meanwhile)
    ahead = has_remote and _ask(top, ["rev-list", "--count", "HEAD", "--not", "--remotes"], meanwhile)
    return Standing([redact(path)[-PATH_CHARS:] for path in first], len(paths), int(ahead or 0))


def _ask(top: str, words: list[str], meanwhile: Callable[[], None] = lambda: None) -> str | None:
    # Git would also take a committed folder that looks like a repository for one. No commit can bring a .git.
    command = ["git", "-C", top, "--git-dir=.git", "--no-optional-locks", "-c", "core.fsmonitor=", *words]
    environment = {key: value for key, value in os.environ.items() if not key.startswith("GIT_")}
    try:
        git = subprocess.Popen(
            command, env=environment, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        )
    except (OSError, ValueError):
        return None
    with git:
        deadline = time.monotonic() + PATIENCE
        while time.monotonic() < deadline:
            try:
                answer = git.communicate(timeout=BRIEFLY)[0]
            except subprocess.TimeoutExpired:
                meanwhile()
            else:
                return None if git.returncode else answer.decode(errors="replace")
        git.kill()
    return None
