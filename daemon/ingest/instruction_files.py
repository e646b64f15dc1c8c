"""Reading a project's instruction files from disk, as its client would load them."""

import os
import stat
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice, takewhile
from pathlib import PurePath
from typing import NamedTuple

from msgspec.structs import replace

from context_graph.daemon.clients.client import Places
from context_graph.daemon.rules.checks.command import Command
from context_graph.daemon.rules.checks.content import Content
from context_graph.daemon.rules.instructions import MAX_FILE_BYTES, Instructions, read_instructions
from context_graph.daemon.rules.rule import Rule
from context_graph.daemon.rules.source import Origin, RulesError
from context_graph.daemon.rules.team import TEAM_FILE, read_team_rules
from context_graph.daemon.text.paths import DOCUMENTS

MAX_FILES, MAX_BYTES, MAX_DEPTH = 200, 1_000_000, 5
MAX_FOLDERS = 3_000  # That are searched up front. Others are looked at when the agent gets there.
OTHERS_CODE = frozenset({"node_modules", "vendor", "third_party", "site-packages", "target", "dist", "__pycache__"})

Stamp = tuple[int, ...]


class Site(NamedTuple):
    project: str
    repository: str
    user_folder: str


@dataclass(slots=True)
class Reading:
    rules: list[Rule] = field(default_factory=list)
    refusals: list[str] = field(default_factory=list)  # Of files that are malformed or over a limit.
    remarks: list[str] = field(default_factory=list)  # On links and imports that are not followed.
    stamps: dict[str, Stamp] = field(default_factory=dict)  # Of all that was looked for, whether or not it is there.

    @property
    def is_stale(self) -> bool:
        return any(stamp_of(path) != stamp for path, stamp in self.stamps.items())


class _Scope(NamedTuple):
    origin: Origin
    bounds: tuple[str, ...]  # Links and imports are followed only under these. With none, anywhere.
    folder: str = ""
    above: bool = False  # Its paths are relative to a folder above the project.


def stamp_of(path: str) -> Stamp:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return ()
    return status.st_mode, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def contents(path: str) -> bytes | None:
    """A little more than the limit, so that too much shows. None for what is no regular file."""
    with suppress(OSError, ValueError):
        if stat.S_ISREG(os.stat(path).st_mode):
            with open(path, "rb") as file:
                return file.read(MAX_FILE_BYTES + 1)
    return None


def has_instructions(folder: str, places: Places) -> bool:
    return any(os.path.lexists(f"{folder}/{name}") for name in places.instructions)


def nested_folders(project: str, places: Places) -> list[str]:
    """Those with instructions, the shallowest first. Outside git a project may be a whole home, and is not searched."""
    firsts = {name.partition("/")[0] for name in places.instructions}
    queue, found = [""] if os.path.exists(f"{project}/.git") else [], []
    for folder in islice(queue, MAX_FOLDERS):
        with suppress(OSError), os.scandir(f"{project}/{folder}") as listing:
            entries = sorted(islice(listing, 1000), key=lambda entry: entry.name)
            if folder and any(entry.name in firsts for entry in entries):
                found.append(folder)
            own = (entry for entry in entries if entry.name[0] != "." and entry.name not in OTHERS_CODE)
            queue += [os.path.join(folder, entry.name) for entry in own if entry.is_dir(follow_symlinks=False)]
    return found


def read_all(
    site: Site,
    places: Places,
    folders: Iterable[str],
    redact: Callable[[str], str],
    instead: Mapping[str, bytes | None] | None = None,
) -> Reading:
    """`instead` stands in for files on disk, by their real paths. None there is a file or folder that is gone."""
    reader, inside = _Reader(site, instead or {}), (site.project, site.repository)
    reader.folder(site.user_folder, places.user_instructions, _Scope(Origin.USER, ()))
    reader.file(f"{site.project}/{TEAM_FILE}", _Scope(Origin.PROJECT, inside))
    reader.folder(site.project, places.instructions, _Scope(Origin.PROJECT, inside))
    for above in _above(site.project) if places.reads_above else ():
        reader.folder(above, places.instructions, _Scope(Origin.PROJECT, (above,), above=True))
    for folder in folders:
        reader.folder(f"{site.project}/{folder}", places.instructions, _Scope(Origin.PROJECT, inside, folder))
    unique: dict[tuple[object, ...], Rule] = {}
    for rule in reader.reading.rules:
        unique.setdefault((rule.key, rule.lead, rule.globs), rule)
    reader.reading.rules = [replace(rule, text=redact(rule.text), lead=redact(rule.lead)) for rule in unique.values()]
    return reader.reading


def _above(project: str) -> Iterator[str]:
    """Up to a folder that anyone can write to, as /tmp is."""
    parents = map(str, PurePath(project).parents)
    return takewhile(lambda folder: folder != "/" and not (*stamp_of(folder), stat.S_IWOTH)[0] & stat.S_IWOTH, parents)


class _Reader:
    def __init__(self, site: Site, instead: Mapping[str, bytes | None]) -> None:
        self.reading = Reading()
        self._site, self._instead = site, instead
        self._seen: set[tuple[str, str]] = set()
        self._bytes = 0

    def folder(self, folder: str, names: Mapping[str, tuple[str, ...]], scope: _Scope) -> None:
        for name, rivals in names.items():
            if name.endswith("/"):
                self._tree(f"{folder}/{name[:-1]}", scope)
            elif all(self._contents(f"{folder}/{rival}") is None for rival in rivals):
                self.file(f"{folder}/{name}", scope)

    def file(self, path: str, scope: _Scope, depth: int = 0) -> None:
        self.reading.stamps[path] = stamp_of(path)
        if not (self.reading.stamps[path] or self._instead):
            return
        real = os.path.realpath(path)
        if (real, scope.folder) in self._seen or not self._may_follow(path, scope):
            return
        if (data := self._contents(real)) is None:
            return
        self.reading.stamps[real] = stamp_of(real)
        self._seen.add((real, scope.folder))
        try:
            found = self._compile(data, self._name(real), scope, depth)
        except RulesError as error:
            if str(error) not in self.reading.refusals:
                self.reading.refusals.append(str(error))
            return
        self.reading.rules += map(_portable, found.rules) if scope.above else found.rules
        for name in found.imports:
            if PurePath(name).suffix.lower() in ("", *DOCUMENTS):
                self.file(os.path.join(os.path.dirname(real), os.path.expanduser(name)), scope, depth + 1)

    def _compile(self, data: bytes, name: str, scope: _Scope, depth: int) -> Instructions:
        self._bytes += len(data) * (len(data) <= MAX_FILE_BYTES)
        if len(self._seen) > MAX_FILES or self._bytes > MAX_BYTES:
            raise RulesError(f"Only {MAX_FILES} instruction files and {MAX_BYTES:,} bytes are read, and there is more.")
        if depth > MAX_DEPTH:
            raise RulesError(f"{name} is over {MAX_DEPTH} imports deep, the most that are followed")
        return _compiled(data, name, scope.origin, scope.folder)

    def _tree(self, top: str, scope: _Scope) -> None:
        self.reading.stamps[top] = stamp_of(top)
        if self.reading.stamps[top] and self._may_follow(top, scope):
            for folder, folders, names in islice(os.walk(top, followlinks=True), MAX_FILES):
                self.reading.stamps[folder] = stamp_of(folder)
                folders[:] = sorted(name for name in folders if self._may_follow(f"{folder}/{name}", scope))
                for name in sorted(name for name in names if name.endswith(".md"))[: MAX_FILES + 1]:
                    self.file(f"{folder}/{name}", scope)

    def _may_follow(self, path: str, scope: _Scope) -> bool:
        if not scope.bounds or any(PurePath(os.path.realpath(path)).is_relative_to(bound) for bound in scope.bounds):
            return True
        self.reading.remarks.append(
            f"{self._name(os.path.normpath(path))} leads outside the repository, and is not read."
        )
        return False

    def _contents(self, path: str) -> bytes | None:
        if self._instead:
            real = PurePath(os.path.realpath(path))
            if changed := next((name for name in map(str, (real, *real.parents)) if name in self._instead), None):
                return self._instead[changed]
        return contents(path)

    def _name(self, path: str) -> str:
        home = os.path.realpath(os.path.expanduser("~"))
        name = path.removeprefix(f"{self._site.project}/")
        return f"~{name[len(home) :]}" if name.startswith(f"{home}/") else name


@lru_cache(maxsize=64)
def _compiled(data: bytes, name: str, origin: Origin, folder: str) -> Instructions:
    if name.endswith(os.path.basename(TEAM_FILE)):
        return Instructions(read_team_rules(data, name), [])
    return read_instructions(data, name, origin, folder)


def _portable(rule: Rule) -> Rule:
    """Without the checks that depend on the folder in which it was written."""
    kept = [c for c in rule.checks if isinstance(c, Command) or (isinstance(c, Content) and not c.globs)]
    return replace(rule, checks=() if rule.globs else tuple(kept))
