"""What the user has set for every repository and project, in memory: rules, mutes and `off`.

With it the guard needs no store. It also knows each repository's mark, and tells the hooks what is off.
"""

from contextlib import suppress
from pathlib import Path

import msgspec

from context_graph.daemon.engine.state import Project, Repository
from context_graph.daemon.rules.stored_rules import StoredRules
from context_graph.daemon.store import Store, schema
from context_graph.shm import switches


class _Settings(msgspec.Struct):
    """The fields that count here, of a repository or a project. The rest is skipped unread."""

    pins: list[str] = []
    rules: StoredRules = msgspec.field(default_factory=StoredRules)
    mark: str = ""
    replaced: dict[str, float] = {}
    off: bool = False
    muted: list[str] = []


class Rulebook:
    def __init__(self, off_file: str) -> None:
        self._off_file = Path(off_file)
        self.repositories: dict[str, Repository] = {}
        self.projects: dict[str, Project] = {}  # Only those with a switch set.

    def read(self, store: Store) -> None:
        repositories, projects, decode = {}, {}, msgspec.msgpack.Decoder(_Settings).decode
        for kind in (schema.REPOSITORY, schema.PROJECT):
            for key, data in store.database.scan(kind.prefix):
                with suppress(ValueError, RecursionError):
                    name, found = kind.name_in(key), decode(data)
                    if kind is schema.REPOSITORY:
                        repositories[name] = _bare(name, found)
                    elif found.off or found.muted:
                        projects[name] = Project(name, off=found.off, muted=found.muted)
        self.repositories, self.projects = repositories, projects

    def take(self, project: Project, shared: Repository) -> None:
        self.repositories[shared.name] = _bare(shared.name, shared)
        before = self.projects.pop(project.root, None)
        if project.off or project.muted:
            self.projects[project.root] = Project(project.root, off=project.off, muted=project.muted)
        if project.off or (before and before.off):
            self.post()

    def moved_from(self, repository: str) -> str:
        """Where this repository was before, if it has moved. The original of a copy still has its mark."""
        mark = switches.mark_of(repository)
        if not mark or ((known := self.repositories.get(repository)) and known.mark == mark):
            return ""
        same = (name for name, each in self.repositories.items() if mark == each.mark or mark in each.replaced)
        return next((name for name in same if name != repository and switches.mark_of(name) != mark), "")

    def post(self) -> None:
        off = [root for root, project in self.projects.items() if project.off]
        marks = {root: shared.mark if (shared := self.repositories.get(root)) else "" for root in off}
        if not marks:
            self._off_file.unlink(missing_ok=True)
            return
        draft = self._off_file.with_suffix(".new")
        draft.write_bytes(switches.encode(marks))
        draft.replace(self._off_file)


def _bare(name: str, shared: Repository | _Settings) -> Repository:
    return Repository(name, shared.pins, rules=shared.rules, mark=shared.mark, replaced=shared.replaced)
