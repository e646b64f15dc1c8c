"""A store that could not be opened for lack of space. Every use fails as a full disk does, until `reopen` succeeds."""

from typing import NoReturn

from context_graph.daemon.store.database import Database, StoreError
from context_graph.shm.space import is_lack_of_space


def remedy_for(fault: object) -> str:
    if is_lack_of_space(fault):
        return "The daemon is waiting for disk space, and carries on by itself once there is some."
    return "The daemon keeps trying. If this lasts, run `cgctl repair`."


class Unopened(Database):
    def __init__(self, cause: str) -> None:
        self._db = _Absent(cause)
        self._staged, self._failure = {}, cause
        self.keys = self.commits = self.written = 0

    def close(self) -> None:
        """There is nothing to close."""


class _Absent:
    def __init__(self, cause: str) -> None:
        self._cause = cause

    def __getattr__(self, name: str) -> NoReturn:
        raise StoreError(self._cause)
