"""What Copilot's process shows of a session, and its hooks do not."""

import os
import stat
from contextlib import suppress
from typing import NamedTuple

import psutil

from context_graph.daemon.clients.copilot.places import folder_under, user_folder

_HEADLESS = frozenset({"-p", "--prompt", "--acp", "--server", "--headless"})


class Launched(NamedTuple):
    folder: str  # The user's.
    attended: bool = False


def launch_of(pid: int) -> Launched:
    if pid:
        with suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            headless = any(word.partition("=")[0] in _HEADLESS for word in process.cmdline())
            attended = bool(process.terminal()) and not headless and not _is_fed(pid)
            return Launched(folder_under(process.environ()), attended)
    return Launched(user_folder())


def _is_fed(pid: int) -> bool:
    """Whether a pipe or a file gives it the prompt. Only Linux tells."""
    with suppress(OSError):
        return not stat.S_ISCHR(os.stat(f"/proc/{pid}/fd/0").st_mode)
    return False
