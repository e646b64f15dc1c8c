"""Filling, moving and erasing what is stored: `learn`, `forget`, `export` and `import`."""

import hashlib
import json
import os
import re
import shutil
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

import click

from context_graph.daemon.cgctl.output import count, emit_json, json_option, plain
from context_graph.daemon.control._client import ask, here
from context_graph.shm.home import Home

BATCH_PAYLOADS, BATCH_CHARACTERS = 500, 4 << 20


@click.command()
@click.argument("paths", nargs=-1, type=click.Path(exists=True), metavar="[FILE | FOLDER]...")
@click.option(
    "--project", type=click.Path(exists=True, file_okay=False), help="Learn into this project, wherever they were made."
)
@json_option
def learn(paths: tuple[str, ...], project: str | None, as_json: bool) -> None:
    """Fill a project's memory from existing transcripts.

    With no argument it reads Claude Code's transcripts of this project. Nothing is counted twice.

    \b
    Examples:
      cgctl learn
      cgctl learn ~/.claude/projects       every project
    """
    from context_graph.daemon.cgctl.recordings import Unreadable, payloads_of, with_progress

    ask("status")
    files = _transcripts([Path(path) for path in paths] or _own_transcripts(project or "."))
    totals = Counter(files=len(files), refused=0, calls=0, other=0, known=0, unreadable=0, old=0)
    for file in with_progress(files, "Learning"):
        payloads = map(_identified, enumerate(payloads_of(str(file))))
        try:
            while batch := list(_batch(payloads)):
                totals.update(ask("learn", None, payloads=batch, into=os.path.abspath(project) if project else ""))
        except Unreadable as error:
            error.show()
            totals["refused"] += 1
    if as_json:
        emit_json(totals)
    else:
        known = f" {count(totals['known'], 'event')} had been counted before." if totals["known"] else ""
        click.echo(
            f"Learned {count(totals['calls'], 'call')} from {count(len(files) - totals['refused'], 'file')}.{known}"
        )
        if totals["old"]:
            click.echo(
                f"{totals['old']:,} of those calls are older than `retention.days`, so little of them will stay."
            )
    sys.exit(bool(totals["refused"]))


@click.command()
@click.argument("session", required=False)
@click.option(
    "--project", is_flag=False, flag_value=".", metavar="[FOLDER]", help="A whole project. Default: this one."
)
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
@json_option
def forget(session: str | None, project: str | None, yes: bool, as_json: bool) -> None:
    """Erase a session or a project from disk, set-aside copies included.

    \b
    Examples:
      cgctl forget 05d6bccf
      cgctl forget --project ~/work/client --yes
    """
    if bool(session) == bool(project):
        raise click.UsageError("Give either a session or --project.")
    target: dict[str, Any] = {"project": True, "folder": os.path.abspath(project)} if project else {**here(session)}
    plan = ask("forget", dry_run=True, **target)
    what = count(len(plan["sessions"]), "session")
    what = f"{plan['project']}: {what} and its memory" if project else f"session {plan['sessions'][0]}"
    if not yes and sys.stdin.isatty():
        click.confirm(plain(f"Erase {what}?"), abort=True, err=True)
    elif not yes and project:
        raise click.ClickException(plain(f"This would erase {what}. There is no terminal to ask on, so add --yes."))
    report = ask("forget", None, **target)
    if as_json:
        emit_json(report)
    else:
        click.echo(plain(f"Erased {what}. Set-aside copies removed: {report['set_aside_removed']}."))


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, allow_dash=True), default="-")
def export(file: str) -> None:
    """Write everything that is stored as JSON Lines.

    \b
    Examples:
      cgctl export memory.jsonl
      cgctl export | gzip > memory.jsonl.gz
    """
    report = ask("export", None)
    parcel = Path(report["path"])
    os.umask(0o077)
    try:
        with parcel.open("rb") as source, click.open_file(file, "wb") as target:
            shutil.copyfileobj(source, target)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise click.FileError(file, error.strerror) from error
    finally:
        shutil.rmtree(parcel.parent, ignore_errors=True)
    click.echo(f"Exported {count(report['records'], 'record')}.", err=True)


@click.command("import")
@click.argument("file", type=click.File("rb"))
@json_option
def import_(file: BinaryIO, as_json: bool) -> None:
    """Add an export to the store: all of it or, if it is cut short or too new, none.

    \b
    Examples:
      cgctl import memory.jsonl
      gunzip < memory.jsonl.gz | cgctl import -
    """
    ask("status")
    folder = Path(Home().transfer)
    folder.mkdir(mode=0o700, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=folder) as copy:
        shutil.copyfileobj(file, copy)
        copy.flush()
        report = ask("import", None, name=copy.name)
    if as_json:
        emit_json(report)
    else:
        known = f" {report['already_here']:,} were here already." if report["already_here"] else ""
        click.echo(f"Imported {count(report['sessions'], 'session')}.{known}")


def _own_transcripts(folder: str) -> list[Path]:
    """The client keeps them by the folder it was started in, which may be the project's root or this one."""
    from context_graph.daemon.service.workspace import locate

    projects = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude", "projects")
    starts = dict.fromkeys((locate(folder).project, os.path.realpath(folder)))
    candidates = [projects / re.sub("[^A-Za-z0-9]", "-", start) for start in starts]
    if found := [candidate for candidate in candidates if candidate.is_dir()]:
        return found
    raise click.ClickException(plain(f"There are no transcripts in {candidates[0]}. Name the files or their folder."))


def _transcripts(paths: list[Path]) -> list[Path]:
    """A folder's oldest first, so that a resumed session's repeated records count for the one that made them."""
    files = []
    for path in paths:
        found = [*path.rglob("*.jsonl"), *path.rglob("*.jsonl.gz")] if path.is_dir() else [path]
        files += sorted(
            filter(Path.exists, found), key=lambda file: (file.parent.name == "subagents", file.stat().st_mtime)
        )
    return files


def _identified(numbered: tuple[int, dict[str, Any]]) -> dict[str, Any]:
    """A transcript's records have ids. A hook payload is known by its place and content."""
    payload = numbered[1]
    if "record_id" not in payload:
        payload["record_id"] = hashlib.sha256(json.dumps(numbered, sort_keys=True).encode()).hexdigest()
    return payload


def _batch(payloads: Iterator[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    size = 0
    for payload in islice(payloads, BATCH_PAYLOADS):
        yield payload
        if (size := size + len(str(payload))) > BATCH_CHARACTERS:
            return
