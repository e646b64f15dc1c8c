"""The rules of each project's instruction files, kept in memory and read again when a file changes."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import accumulate, takewhile

from context_graph.daemon.clients.client import Places
from context_graph.daemon.clients.known import client_named
from context_graph.daemon.engine.state import Session
from context_graph.daemon.ingest.instruction_files import (
    OTHERS_CODE,
    Reading,
    Site,
    has_instructions,
    nested_folders,
    read_all,
)
from context_graph.daemon.text.paths import is_inside

MAX_PROJECTS, MAX_VISITED = 48, 5_000
_OURS = (".md", ".toml")  # Only a file with such an ending can hold rules.


class ProjectRules:
    """One project's files, as one client loads them."""

    def __init__(self, site: Site, places: Places, redact: Callable[[str], str]) -> None:
        self.site, self.places, self._redact = site, places, redact
        self._folders = dict.fromkeys(nested_folders(site.project, places))
        self._visited: set[str] = set()
        self._read()

    def refresh(self, paths: Iterable[str] = (), thorough: bool = True) -> bool:
        """Whether it had to be read again. `paths` are where the agent is at work, and may be all that is looked at."""
        inside = [path for path in paths if is_inside(path)]
        if not thorough and all(
            path.rpartition("/")[0] in self._visited and not path.endswith(_OURS) for path in inside
        ):
            return False
        if len(self._visited) > MAX_VISITED or any(path.endswith(_OURS) for path in inside):
            self._visited, thorough = set(), True
        folders = {folder for path in inside for folder in _folders_above(path)}
        unknown = sorted(folders - self._visited - self._folders.keys())
        new = [folder for folder in unknown if has_instructions(f"{self.site.project}/{folder}", self.places)]
        self._visited.update(unknown)
        self._folders.update(dict.fromkeys(new))
        if changed := bool(new) or (thorough and self.reading.is_stale):
            self._read()
        return changed

    def reading_with(self, instead: Mapping[str, bytes | None]) -> Reading:
        return read_all(self.site, self.places, self._folders, self._redact, instead)

    def _read(self) -> None:
        self.reading = self.reading_with({})
        self.checked = [rule for rule in self.reading.rules if rule.checks]


class RuleCache:
    def __init__(self, redact: Callable[[str], str], changed: Callable[[], None]) -> None:
        self._redact, self._changed = redact, changed
        self._projects: dict[tuple[Site, str], ProjectRules] = {}  # The longest unused first.
        self._wanted: dict[tuple[Site, str], None] = {}
        self._site = lru_cache(maxsize=512)(_site)
        self.edition = 0  # It goes up whenever something is read.

    def rules_of(self, session: Session, paths: Iterable[str] = ()) -> ProjectRules:
        """Up to date."""
        key = self._key(session)
        rules = self._projects[key] = self._projects.pop(key) if key in self._projects else self._open(key)
        self._refresh(rules, paths)
        return rules

    def may_check(self, session: Session) -> bool:
        """From memory alone. Files that have not been read may hold anything."""
        rules = self._projects.get(self._key(session))
        return rules is None or bool(rules.checked)

    def follow(self, session: Session, paths: Iterable[str] = (), afresh: bool = False) -> None:
        """Keep up with a session. What takes long is left to `work`."""
        key = self._key(session)
        if afresh and key in self._projects:
            del self._projects[key]
            self._changed()
        if rules := self._projects.get(key):
            self._refresh(rules, paths, thorough=not paths)
        else:
            self._wanted[key] = None

    @property
    def is_behind(self) -> bool:
        return bool(self._wanted)

    def work(self) -> bool:
        if not self._wanted:
            return False
        key, _ = self._wanted.popitem()
        self._projects[key] = self._projects.get(key) or self._open(key)
        return True

    def refresh(self) -> None:
        for rules in self._projects.values():
            self._refresh(rules)

    def refusals(self) -> list[str]:
        told = (f"In {each.site.project}: {text}" for each in self._projects.values() for text in each.reading.refusals)
        return list(dict.fromkeys(told))

    def paths(self) -> set[str]:
        """All that a change of rules would touch. Above a project, only what is there."""
        return {
            path
            for rules in self._projects.values()
            for path, stamp in rules.reading.stamps.items()
            if stamp or path.startswith((f"{rules.site.project}/", f"{rules.site.user_folder}/"))
        }

    def _key(self, session: Session) -> tuple[Site, str]:
        return self._site(session.project, session.repository, session.client, session.transcript_path)

    def _open(self, key: tuple[Site, str]) -> ProjectRules:
        if len(self._projects) >= MAX_PROJECTS:
            del self._projects[next(iter(self._projects))]
            self._changed()  # Nothing watches its files any more.
        self.edition += 1
        return ProjectRules(key[0], client_named(key[1]).places, self._redact)

    def _refresh(self, rules: ProjectRules, paths: Iterable[str] = (), thorough: bool = True) -> None:
        if rules.refresh(paths, thorough):
            self.edition += 1
            self._changed()


def _folders_above(path: str) -> Iterator[str]:
    """Down to the first that holds other people's code."""
    own = takewhile(lambda name: name not in OTHERS_CODE and name != ".", path.split("/")[:-1])
    return accumulate(own, "{}/{}".format)


def _site(project: str, repository: str, client: str, transcript_path: str) -> tuple[Site, str]:
    user_folder = client_named(client).places.user_folder(transcript_path)
    return Site(project, repository, os.path.abspath(user_folder)), client
