"""Hearing of edits to instruction files and the config as they are saved."""

import logging
import os
import threading
from collections.abc import Callable

log = logging.getLogger(__name__)

STEP_MS = 200  # How often the thread looks up, and so how long a change may wait.


class FileWatch:
    """It watches folders, since editors replace a file, and a file may not exist yet."""

    def __init__(self, changed: Callable[[], object]) -> None:
        """`changed` is called from another thread."""
        self._changed = changed
        self._paths: set[str] = set()
        self._folders: set[str] = set()
        self._stop = threading.Event()
        self._threads: list[threading.Thread] = []

    def follow(self, paths: set[str]) -> None:
        parents = set(map(os.path.dirname, paths))
        self._paths, folders = paths | parents, set(filter(os.path.isdir, paths | parents))
        if folders != self._folders:
            self._stop.set()
            self._folders, self._stop = folders, threading.Event()
            thread = threading.Thread(target=self._watch, args=(folders, self._stop), daemon=True)
            self._threads = [*filter(threading.Thread.is_alive, self._threads), thread]
            thread.start()

    def close(self) -> None:
        self._stop.set()
        for thread in self._threads:
            thread.join()

    def _watch(self, folders: set[str], stop: threading.Event) -> None:
        from watchfiles import watch

        logging.getLogger("watchfiles").setLevel(logging.WARNING)
        self._changed()  # Something may have been saved while nothing was watching.
        try:
            for _ in watch(*folders, watch_filter=self._matters, step=STEP_MS, stop_event=stop, recursive=False):
                self._changed()
        except (OSError, RuntimeError, ValueError) as error:  # As when the user's inotify watches are used up.
            log.warning("Files are not watched, so an edit to one counts from the next prompt: %s", error)

    def _matters(self, _change: object, path: str) -> bool:
        return path in self._paths or path.endswith(".md")
