"""The rules of instruction files, in memory. A folder's are read when they change or are first needed."""

import asyncio
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from itertools import accumulate, islice, takewhile

import psutil

from context_graph.daemon.bounded import note
from context_graph.daemon.clients.client import Launch, Places
from context_graph.daemon.clients.known import client_named
from context_graph.daemon.engine.state import Session
from context_graph.daemon.ingest.compiler import Compiler
from context_graph.daemon.ingest.instruction_files import (
    OTHERS_CODE,
    Reading,
    Site,
    contents,
    has_instructions,
    joined,
    nested_folders,
    read_folder,
)
from context_graph.daemon.rules.rule import Rule, with_reminders
from context_graph.daemon.text.paths import is_inside

MAX_PROJECTS, MAX_FOLDERS, MAX_VISITED = 48, 300, 5_000
# Seconds to wait for the compiler: between events; for a call, if the rules before can serve; and if there are none.
BRIEFLY, WITH_OLD_RULES, WITH_NO_RULES = 0.005, 0.05, 0.3
AT_A_START = 0.7
FOLDERS_A_SLICE = 100
_OURS = (".md", ".toml")  # The endings of most files that can bring new rules.

Patience = Callable[[float], float | None]  # From seconds that may pass to a timeout.


class ProjectRules:
    """One project's files, as one client loads them. The folder "" stands for all that hold throughout."""

    def __init__(self, site: Site, places: Places, compiler: Compiler, patience: Patience) -> None:
        self.site, self.places, self._compiler, self._patience = site, places, compiler, patience
        self.readings: dict[str, Reading] = {}  # By folder, the longest unused first.
        self.search: Iterator[str] | None = None  # For any nested file, while it is under way.
        self.has_nested = False
        self.reminders: list[Rule] = []  # Only the files that hold throughout can have any.
        self.edition = 0  # It goes up whenever something is read.
        self._visited: set[str] = set()

    @property
    def is_read(self) -> bool:
        root = self.readings.get("")
        return root is not None and bool(root.rules or not root.pending)

    @property
    def may_check(self) -> bool:
        """Files that have not been read may hold anything."""
        root = self.readings.get("")
        return root is None or root.pending or bool(root.checked or self.has_nested or self.search)

    def folders_for(self, paths: Iterable[str]) -> list[str]:
        """The folders whose instructions bear on these paths."""
        above = {folder for path in paths if is_inside(path) for folder in _folders_above(path)}
        return ["", *sorted(each for each in above if has_instructions(f"{self.site.project}/{each}", self.places))]

    def new_folders(self, paths: list[str]) -> list[str]:
        """The same, but only those in which the agent has not been, or whose files it may have changed."""
        if len(self._visited) > MAX_VISITED or any(
            path.endswith((*_OURS, *self.places.instructions)) for path in paths
        ):
            self._visited = set()
        paths = [path for path in paths if path.rpartition("/")[0] not in self._visited]
        self._visited.update(path.rpartition("/")[0] for path in paths)
        return self.folders_for(paths) if paths else []

    def read(self, folder: str, seconds: float | None = None) -> Reading:
        """Up to date, unless the compiler takes longer than `seconds`. The rules before then serve."""
        old = reading = self.readings.get(folder)
        if reading is None or reading.is_stale:
            seconds = seconds or (WITH_OLD_RULES if old and old.rules else WITH_NO_RULES)
            reading = read_folder(self.site, self.places, folder, self._compiler, self._patience(seconds))
            if reading.pending and old and old.rules:
                reading.rules, reading.checked = old.rules, old.checked
            self.edition += 1
            self.has_nested |= bool(folder)
            self.reminders = self.reminders if folder else with_reminders(reading.checked)
            if reading.places and reading.places.instructions != self.places.instructions:
                self.places = reading.places
                self.start_afresh()
        note(self.readings, folder, reading, MAX_FOLDERS)
        return reading

    def read_with(self, folders: list[str], instead: Mapping[str, bytes | None]) -> Reading:
        """As it would be, were these the contents of some files."""
        patience = self._patience(WITH_NO_RULES / len(folders))
        return joined(
            [read_folder(self.site, self.places, each, self._compiler, patience, instead) for each in folders]
        )

    def start_afresh(self) -> None:
        self._visited = set()
        if not self.has_nested:
            self.search = nested_folders(self.site.project, self.places)

    def search_on(self) -> None:
        found = list(islice(self.search or (), FOLDERS_A_SLICE))
        self.has_nested |= any(found)
        if self.has_nested or len(found) < FOLDERS_A_SLICE:
            self.search = None


class RuleCache:
    def __init__(self, redact: Callable[[str], str], changed: Callable[[], None], patience: Patience) -> None:
        self._compiler, self._changed, self._patience = Compiler(redact), changed, patience
        self._projects: dict[tuple[Site, str], ProjectRules] = {}  # The longest unused first.
        self._wanted: dict[tuple[ProjectRules, str], None] = {}  # Folders to look at when no event waits.
        self._site = lru_cache(maxsize=512)(_site)

    @property
    def edition(self) -> int:
        return sum(each.edition for each in self._projects.values())

    @property
    def is_behind(self) -> bool:
        return bool(self._wanted)

    def of(self, session: Session) -> ProjectRules:
        key = self._site(
            session.project, session.repository, session.client, session.transcript_path, session.client_pid
        )
        if (rules := self._projects.get(key)) is None:
            rules = ProjectRules(key[0], client_named(key[1]).places, self._compiler, self._patience)
            rules.start_afresh()
            self._wanted[rules, ""] = None
            if len(self._projects) >= MAX_PROJECTS:
                self._changed()  # Nothing will watch the files of the one that goes.
        note(self._projects, key, rules, MAX_PROJECTS)
        return rules

    def read(self, rules: ProjectRules, folders: Iterable[str], seconds: float | None = None) -> Reading:
        edition = rules.edition
        reading = joined([rules.read(folder, seconds) for folder in folders])
        if rules.edition != edition:
            self._changed()
        return reading

    def reading_for(self, session: Session) -> Reading:
        """What holds where the session has edited."""
        rules = self.of(session)
        return self.read(rules, rules.folders_for(session.ledger.edits))

    async def read_everything(self, session: Session) -> Reading:
        """With every nested file, for a listing. Hooks are answered meanwhile."""
        rules, folders = self.of(session), dict.fromkeys([""])
        self.read(rules, [""], BRIEFLY)  # The settings may name other files to search for.
        for folder in nested_folders(rules.site.project, rules.places):
            folders[folder] = None
            await asyncio.sleep(0)
        readings = []
        for folder in list(folders | dict.fromkeys(rules.readings)):
            while (reading := self.read(rules, [folder], BRIEFLY)).pending:
                await asyncio.sleep(BRIEFLY)
            readings.append(reading)
            await asyncio.sleep(0)
        return joined(readings)

    def follow(self, session: Session, paths: list[str], afresh: bool = False) -> None:
        """Keep up with a session: its start, a prompt, or the files of a call. The reading is left to `work`."""
        rules = self.of(session)
        if afresh:
            rules.start_afresh()
        for folder in rules.new_folders(paths) if paths else [""]:
            self._wanted[rules, folder] = None

    def wait_for_first(self, session: Session, meanwhile: Callable[[], None]) -> None:
        """A start can wait for a project's first rules, and the first call cannot."""
        rules = self.of(session)
        for _ in range(round(AT_A_START / BRIEFLY)):
            if rules.is_read or not self.read(rules, [""], BRIEFLY).pending:
                return
            meanwhile()

    def work(self) -> bool:
        if not self._wanted:
            return False
        rules, folder = next(iter(self._wanted))
        del self._wanted[rules, folder]
        if rules.search and not folder and "" in rules.readings:
            rules.search_on()
        self.read(rules, [folder], BRIEFLY)
        if rules.search:
            self._wanted[rules, ""] = None
        return True

    def refresh(self, only_pending: bool = False) -> None:
        """Have `work` look at all that has been read."""
        for rules in self._projects.values():
            folders = (folder for folder, reading in rules.readings.items() if reading.pending or not only_pending)
            self._wanted.update(((rules, folder), None) for folder in folders)

    def refusals(self, session: Session | None = None) -> list[str]:
        """Of one session's project, or of all."""
        if session:
            return [text for reading in self.of(session).readings.values() for text in reading.refusals]
        readings = ((each.site.project, read) for each in self._projects.values() for read in each.readings.values())
        return list(dict.fromkeys(f"In {root}: {text}" for root, reading in readings for text in reading.refusals))

    def paths(self) -> set[str]:
        """All that could give a project its first rule to check. With one, each call has its files looked at."""
        return {
            path
            for rules in self._projects.values()
            if (root := rules.readings.get(""))
            for path, stamp in root.stamps.items()
            if stamp or path.startswith((f"{rules.site.project}/", f"{rules.site.user_folder}/"))
        }


def _folders_above(path: str) -> Iterator[str]:
    """Down to the first that holds other people's code."""
    own = takewhile(lambda name: name not in OTHERS_CODE and name != ".", path.split("/")[:-1])
    return accumulate(own, "{}/{}".format)


def _site(project: str, repository: str, client: str, transcript_path: str, pid: int) -> tuple[Site, str]:
    places = client_named(client).places
    site = Site(project, repository, os.path.abspath(places.user_folder(transcript_path)))
    if pid and places.added_folders:
        with suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            launch = Launch(process.cmdline(), lambda name: process.environ().get(name))
            names = places.added_folders(launch, lambda path: contents(path) or b"", site.user_folder, project)
            site = site._replace(added=tuple(os.path.realpath(os.path.join(process.cwd(), name)) for name in names))
    return site, client
