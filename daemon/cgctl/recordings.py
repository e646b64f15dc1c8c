"""Reading transcripts and files of hook payloads, plain or compressed, for the commands that take them."""

import glob
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

import click

from context_graph.daemon.cgctl.views.output import plain
from context_graph.daemon.clients.compressed import DAMAGE, unpacked
from context_graph.daemon.clients.errors import PayloadError
from context_graph.daemon.clients.known import CLIENTS
from context_graph.daemon.clients.recordings import MAX_LINE_BYTES, FormatError, interleaved, read_payloads
from context_graph.daemon.engine.records import Effects
from context_graph.daemon.events.event import Event
from context_graph.daemon.ingest.playback import Playback
from context_graph.daemon.rules.instructions import MAX_FILE_BYTES, read_instructions, text_of
from context_graph.daemon.rules.rule import Rule
from context_graph.daemon.rules.source import RulesError
from context_graph.daemon.rules.team import read_team_rules
from context_graph.daemon.secrets.redactor import Redactor
from context_graph.daemon.service.config import ConfigError, load
from context_graph.shm.home import Home

T = TypeVar("T")


class Unreadable(click.ClickException):
    pass


def warn(text: str) -> None:
    click.echo(f"warning: {plain(text)}", err=True)


def payloads_of(path: str) -> Iterator[dict[str, Any]]:
    """A line that cannot be read is skipped with a warning. A file that cannot raises Unreadable."""

    def read(lines: Iterable[bytes]) -> Iterator[dict[str, Any]]:
        return read_payloads(lines, lambda number, why: warn(f"{path}:{number}: skipped: {why}"))

    try:
        sessions = [session for client in CLIENTS.values() for session in client.held_at(Path(path))]
        for session in sessions:
            main, *others = map(read, session.transcripts())
            yield from interleaved(main, others)
        if not sessions:
            with _opened(path) as file:
                yield from read(_lines(path, file))
    except FormatError as error:
        raise Unreadable(plain(f"{path}: {error}")) from error
    except OSError as error:
        raise Unreadable(plain(f"{path}: {error.strerror or error}")) from error


def play(
    playback: Playback, path: str, before_each: Callable[[dict[str, Any]], None] = lambda _: None
) -> Iterator[tuple[Event, Effects]]:
    for number, payload in enumerate(_with_subagents(path, playback.files), 1):
        before_each(payload)
        try:
            yield from playback.play(payload)
        except PayloadError as error:
            warn(f"{path}: skipped event {number}: {error}")
    playback.end_recording()


def rules_in(file: BinaryIO) -> tuple[list[Rule], str]:
    """The rules of an instruction file, with its text, or those of a team's file."""
    name, data = os.path.basename(file.name), file.read(MAX_FILE_BYTES + 1)
    try:
        if name.endswith(".toml"):
            return read_team_rules(data, name), ""
        instructions = read_instructions(data, name)
    except RulesError as error:
        raise click.ClickException(plain(str(error))) from error
    for path in instructions.imports:
        if os.path.isfile(os.path.join(os.path.dirname(file.name), path)):
            warn(f"{name} imports {path}, which replay does not follow")
    return instructions.rules, text_of(data, name)


def new_playback() -> Playback:
    """Under a default install, but with the user's own secrets redacted too."""
    try:
        patterns = load(Home().config).redaction.patterns
    except ConfigError as error:
        raise click.ClickException(plain(str(error))) from error
    return Playback(redact=Redactor(patterns))


def with_progress(items: Sequence[T], description: str) -> Iterator[T]:
    """A bar on stderr, if a person is watching and there is more than one item."""
    if len(items) < 2 or not sys.stderr.isatty():
        yield from items
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=sys.stdout.isatty()) as bar:
        yield from bar.track(items, description=description)


def _with_subagents(path: str, read: set[str]) -> Iterator[dict[str, Any]]:
    """A subagent's own file counts once, whether it is found beside its session's or named."""
    if os.path.realpath(path) in read:
        return iter(())
    patterns = (client.subagent_file(glob.escape(path), "*") for client in CLIENTS.values())
    files = sorted(os.path.realpath(file) for pattern in patterns for file in glob.glob(pattern))
    files += [os.path.realpath(file) for client in CLIENTS.values() for file in client.later_files(path)]
    read.update(files)
    return interleaved(payloads_of(path), [list(payloads_of(file)) for file in files])


@contextmanager
def _opened(path: str) -> Iterator[BinaryIO]:
    with open(0 if path == "-" else path, "rb", closefd=path != "-") as file:
        yield unpacked(file)


def _lines(path: str, file: BinaryIO) -> Iterator[bytes]:
    """An over-long line is passed on cut, still too long, so that it is never held whole."""
    number = 0
    try:
        while line := file.readline(MAX_LINE_BYTES + 8):
            rest, number = line, number + 1
            while rest and not rest.endswith(b"\n"):
                rest = file.readline(MAX_LINE_BYTES)
            yield line
    except DAMAGE:
        warn(f"{path}:{number + 1}: the compressed file is cut short or damaged from here on")
