"""Reading a project's instruction files from disk, as its client would load them."""

import errno
import os
import stat
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice, takewhile
from pathlib import PurePath
from typing import NamedTuple

from msgspec.structs import replace

from context_graph.daemon.clients.client import Places
from context_graph.daemon.ingest.compiler import Compiler
from context_graph.daemon.ingest.git import is_untracked
from context_graph.daemon.rules.checks.command import Command
from context_graph.daemon.rules.checks.content import Content
from context_graph.daemon.rules.globs import MAX_GLOBS, fits, is_simple
from context_graph.daemon.rules.instructions import MAX_FILE_BYTES, Instructions
from context_graph.daemon.rules.rule import Rule, why_unchecked
from context_graph.daemon.rules.sentences import without_replaced
from context_graph.daemon.rules.source import Origin, RulesError
from context_graph.daemon.rules.team import TEAM_FILE, USER_FILE

MAX_FILES, MAX_BYTES, MAX_DEPTH = 200, 1_000_000, 4
MAX_FOLDERS = 3_000  # That are searched for instruction files. Others are looked at when the agent gets there.
OTHERS_CODE = frozenset({"node_modules", "vendor", "third_party", "site-packages", "target", "dist", "__pycache__"})

Stamp = tuple[int, ...]


class Site(NamedTuple):
    project: str
    repository: str
    user_folder: str
    added: tuple[str, ...] = ()  # Other folders that the client was given.


@dataclass(slots=True)
class Reading:
    rules: list[Rule] = field(default_factory=list)
    checked: list[Rule] = field(default_factory=list)  # Those of the rules that have a check.
    refusals: list[str] = field(default_factory=list)  # Why a file or a rule is not checked. The user must hear.
    remarks: list[str] = field(default_factory=list)  # On links and imports that are not followed.
    stamps: dict[str, Stamp] = field(default_factory=dict)  # Of all that was looked for, whether or not it is there.
    pending: bool = False  # A file was still being compiled, and its rules are missing.
    places: Places | None = None  # As the client's settings made them.

    @property
    def is_stale(self) -> bool:
        return self.pending or any(stamp_of(path) != stamp for path, stamp in self.stamps.items())


class _Scope(NamedTuple):
    origin: Origin
    bounds: tuple[str, ...]  # Links and imports are followed only under these. With none, anywhere.
    folder: str = ""
    elsewhere: bool = False  # Its paths are relative to another folder than the project.
    has_paths: bool = False  # `paths:` counts only in a folder of rules.
    excludable: bool = True


def stamp_of(path: str) -> Stamp:
    try:
        status = os.stat(path)
    except OSError as error:  # Behind a closed folder or a loop of links there may well be a file.
        return (stat.S_IWOTH,) if error.errno in (errno.EACCES, errno.EPERM, errno.ELOOP) else ()
    except ValueError:
        return ()
    return status.st_mode, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def contents(path: str) -> bytes | None:
    """A little more than the limit, so that too much shows. None for what is no regular file. May raise OSError."""
    with suppress(FileNotFoundError, NotADirectoryError, ValueError):
        if stat.S_ISREG(os.stat(path).st_mode):
            with open(path, "rb") as file:
                return file.read(MAX_FILE_BYTES + 1)
    return None


def has_instructions(folder: str, places: Places) -> bool:
    return any(os.path.lexists(f"{folder}/{name}") for name in places.instructions)


def nested_folders(project: str, places: Places) -> Iterator[str]:
    """For each folder, the shallowest first, its path if it has instructions and else "", so that a caller can pause.

    Outside git a project may be a whole home, and is not searched.
    """
    queue = [""] if os.path.exists(f"{project}/.git") else []
    firsts = {name.partition("/")[0] for name in places.instructions}
    for folder in islice(queue, MAX_FOLDERS):
        entries = []
        with suppress(OSError), os.scandir(f"{project}/{folder}") as listing:
            entries = sorted(islice(listing, 1000), key=lambda entry: entry.name)
            own = (entry for entry in entries if entry.name[0] != "." and entry.name not in OTHERS_CODE)
            queue += [os.path.join(folder, entry.name) for entry in own if entry.is_dir(follow_symlinks=False)]
        yield folder if any(entry.name in firsts for entry in entries) else ""


def read_folder(
    site: Site,
    places: Places,
    folder: str,
    compiler: Compiler,
    patience: float | None,
    instead: Mapping[str, bytes | None] | None = None,
) -> Reading:
    """The files of a nested folder or, for "", all that hold throughout the project.

    `patience` is the seconds to wait for the compiler in all. `instead` stands in for files on disk, by their real
    paths. None there is a file or folder that is gone.
    """
    reader = _Reader(site, places, compiler, patience, instead or {})
    places, project = reader.places, _Scope(Origin.PROJECT, (site.project, site.repository), folder)
    above = list(_above(site.project)) if places.reads_above else []
    tops = [site.project, *above] if places.top_rivals_count else []
    if folder:
        reader.folder(f"{site.project}/{folder}", places.instructions, project, tops)
    else:
        user = _Scope(Origin.USER, ())
        for path in places.managed:
            reader.entry(path, user._replace(excludable=False))
        reader.folder(site.user_folder, places.user_instructions, user)
        reader.file(f"{site.user_folder}/{USER_FILE}", user._replace(excludable=False))
        reader.file(f"{site.project}/{TEAM_FILE}", project._replace(excludable=False))
        reader.folder(site.project, places.instructions, project, tops)
        for other in above:
            reader.folder(other, places.instructions, _Scope(Origin.PROJECT, (other,), elsewhere=True), tops)
        for other in site.added:
            names = dict.fromkeys(places.added_instructions, ())
            reader.folder(other, names, _Scope(Origin.PROJECT, (other,), elsewhere=True))
    unique: dict[tuple[object, ...], Rule] = {}
    for rule in reader.reading.rules:
        unique.setdefault((rule.key, rule.lead, rule.globs, rule.compiles is not None and rule.origin), rule)
    reader.reading.rules = without_replaced(list(unique.values()))
    reader.reading.checked = [rule for rule in reader.reading.rules if rule.checks]
    reader.reading.refusals += filter(None, map(why_unchecked, unique.values()))
    return reader.reading


def joined(readings: Sequence[Reading]) -> Reading:
    if len(readings) == 1:
        return readings[0]
    nested = [rule for each in readings[1:] for rule in each.rules]
    nested = without_replaced(nested, readings[0].checked)
    return Reading(
        [*readings[0].rules, *nested],
        [*readings[0].checked, *(rule for rule in nested if rule.checks)],
        list(dict.fromkeys(text for each in readings for text in each.refusals)),
        [text for each in readings for text in each.remarks],
        {path: stamp for each in readings for path, stamp in each.stamps.items()},
        any(each.pending for each in readings),
    )


def _above(project: str) -> Iterator[str]:
    """Up to a folder that anyone can write to, as /tmp is."""
    parents = map(str, PurePath(project).parents)
    return takewhile(lambda folder: folder != "/" and not (*stamp_of(folder), stat.S_IWOTH)[0] & stat.S_IWOTH, parents)


class _Reader:
    def __init__(
        self,
        site: Site,
        places: Places,
        compiler: Compiler,
        patience: float | None,
        instead: Mapping[str, bytes | None],
    ) -> None:
        self.reading = Reading()
        self._compiler, self._deadline = compiler, None if patience is None else time.monotonic() + patience
        self._site, self._instead = site, instead
        self._seen: set[tuple[str, str]] = set()
        self._bytes = 0
        configured = places.configured(self._peek, site.user_folder, site.project) if places.configured else places
        self.places = self.reading.places = configured
        self._excluded = tuple(filter(is_simple, configured.excluded))[: 4 * MAX_GLOBS]

    def folder(
        self, folder: str, names: Mapping[str, tuple[str, ...]], scope: _Scope, tops: Sequence[str] = ()
    ) -> None:
        """A rival counts in this folder and in `tops`."""
        for name, rivals in names.items():
            path = f"{folder}/{name}"
            rivals_at = (f"{each}/{rival}" for each in (folder, *tops) for rival in rivals)
            if not (rivals and self._peek(path) and any(map(self._is_rival, rivals_at))):
                self.entry(path, scope)

    def entry(self, path: str, scope: _Scope) -> None:
        if path.endswith("/"):
            self._tree(path[:-1], scope._replace(has_paths=True))
        else:
            self.file(path, scope)

    def file(self, path: str, scope: _Scope, depth: int = 0) -> None:
        self.reading.stamps[path] = stamp_of(path)
        if not (self.reading.stamps[path] or self._instead):
            self._tell_of_dead_link(path)
            return
        if scope.excludable and self._is_excluded(path):
            return
        real = os.path.realpath(path)
        if (real, scope.folder) in self._seen or not self._may_follow(path, scope):
            return
        if (data := self._contents(real)) is None:
            return
        if depth > MAX_DEPTH:
            self._refuse(f"{self._name(real)} is over {MAX_DEPTH} imports deep, and the client does not load it")
            return
        self.reading.stamps[real] = stamp_of(real)
        self._seen.add((real, scope.folder))
        try:
            found = self._compile(data, self._name(real), scope)
        except RulesError as error:
            self._refuse(str(error))
            return
        if found is None:
            self.reading.pending = True
            return
        rules = (replace(rule, globs=()) if rule.globs and not scope.has_paths else rule for rule in found.rules)
        self.reading.rules += map(_portable, rules) if scope.elsewhere else rules
        self._follow_imports(real, found.imports, scope, depth + 1)

    def _follow_imports(self, importer: str, names: list[str], scope: _Scope, depth: int) -> None:
        """Only a personal file that no commit brought may name one outside the repository."""
        paths = [os.path.normpath(os.path.join(os.path.dirname(importer), os.path.expanduser(name))) for name in names]
        is_personal = scope.bounds and os.path.basename(importer) in self.places.personal
        outside = [path for path in paths if is_personal and not _is_under(path, scope.bounds)]
        freed = outside if outside and is_untracked(importer) else []
        for path in paths:
            self.file(path, scope._replace(origin=Origin.USER, bounds=()) if path in freed else scope, depth)

    def _is_excluded(self, path: str) -> bool:
        return bool(self._excluded) and (fits(path, self._excluded) or fits(os.path.realpath(path), self._excluded))

    def _is_rival(self, path: str) -> bool:
        """Not an empty file, nor the user's own, which may lie in a folder above the project."""
        if not self._peek(path).strip() or self._is_excluded(path):
            return False
        return self._site.user_folder != os.path.dirname(path) or not self.places.top_rivals_count

    def _peek(self, path: str) -> bytes:
        """A file that decides which others are read."""
        self.reading.stamps[path] = stamp_of(path)
        with suppress(OSError):
            return self._bytes_of(path) or b""
        return b""

    def _compile(self, data: bytes, name: str, scope: _Scope) -> Instructions | None:
        self._bytes += len(data) if len(data) <= MAX_FILE_BYTES else 0
        if len(self._seen) > MAX_FILES or self._bytes > MAX_BYTES:
            raise RulesError(
                f"Only {MAX_FILES} instruction files and {MAX_BYTES:,} bytes are read for one folder, and there is more"
            )
        patience = None if self._deadline is None else max(0.0, self._deadline - time.monotonic())
        return self._compiler.compile((data, name, scope.origin, scope.folder), patience)

    def _refuse(self, cause: str) -> None:
        if (text := f"{cause.rstrip('.')}. Its rules are not checked.") not in self.reading.refusals:
            self.reading.refusals.append(text)

    def _tell_of_dead_link(self, path: str) -> None:
        if os.path.islink(path) and not self._is_excluded(path):
            self._refuse(f"{self._name(path)} is a link to something that is not there")

    def _tree(self, top: str, scope: _Scope) -> None:
        self.reading.stamps[top] = stamp_of(top)
        if not self.reading.stamps[top]:
            self._tell_of_dead_link(top)
        elif self._may_follow(top, scope):
            for folder, folders, names in islice(os.walk(top, onerror=self._unreadable, followlinks=True), MAX_FILES):
                self.reading.stamps[folder] = stamp_of(folder)
                folders[:] = sorted(name for name in folders if self._may_follow(f"{folder}/{name}", scope))
                for name in sorted(name for name in names if name.endswith(".md"))[: MAX_FILES + 1]:
                    self.file(f"{folder}/{name}", scope)

    def _may_follow(self, path: str, scope: _Scope) -> bool:
        if not scope.bounds or _is_under(os.path.realpath(path), scope.bounds):
            return True
        self.reading.remarks.append(
            f"{self._name(os.path.normpath(path))} leads outside the repository, and is not read."
        )
        return False

    def _bytes_of(self, path: str) -> bytes | None:
        if self._instead:
            real = PurePath(os.path.realpath(path))
            if changed := next((name for name in map(str, (real, *real.parents)) if name in self._instead), None):
                return self._instead[changed]
        return contents(path)

    def _contents(self, path: str) -> bytes | None:
        try:
            return self._bytes_of(path)
        except OSError as error:
            self._unreadable(error, path)
            return None

    def _unreadable(self, error: OSError, path: str = "") -> None:
        if not isinstance(error, FileNotFoundError | NotADirectoryError):
            name = self._name(path or error.filename)
            self._refuse(f"{name} cannot be read: {error.strerror}. Give the daemon access to it")

    def _name(self, path: str) -> str:
        home = os.path.realpath(os.path.expanduser("~"))
        name = path.removeprefix(f"{self._site.project}/")
        return f"~{name[len(home) :]}" if name.startswith(f"{home}/") else name


def _is_under(path: str, folders: tuple[str, ...]) -> bool:
    return any(map(PurePath(path).is_relative_to, folders))


def _portable(rule: Rule) -> Rule:
    """Without the checks that depend on the folder in which it was written."""
    kept = [c for c in rule.checks if isinstance(c, Command) or (isinstance(c, Content) and not c.globs)]
    return replace(rule, checks=() if rule.globs else tuple(kept))
