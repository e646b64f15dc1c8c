"""Filling, moving and erasing what is stored: `learn`, `forget`, `export` and `import`."""

import os
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any, BinaryIO

import click

from context_graph.daemon.cgctl import learning
from context_graph.daemon.cgctl.views.output import count, emit_json, json_option, plain
from context_graph.daemon.clients.known import CLIENTS
from context_graph.daemon.control import requests
from context_graph.daemon.control.client import here, send
from context_graph.shm.home import Home


@click.command()
@click.argument("paths", nargs=-1, type=click.Path(exists=True), metavar="[FILE | FOLDER]...")
@click.option(
    "--project", type=click.Path(exists=True, file_okay=False), help="Learn into this project, wherever they were made."
)
@json_option
def learn(paths: tuple[str, ...], project: str | None, as_json: bool) -> None:
    """Fill a project's memory from existing transcripts.

    With no argument it reads every client's transcripts of this repository, its subfolders and worktrees included.
    Nothing is counted twice.

    \b
    Examples:
      cgctl learn
      cgctl learn ~/.claude/projects       every project
    """
    send(requests.Status())
    # Files that are named keep their order.
    groups = [[Path(path)] for path in paths] or [learning.transcripts_of(project or ".")]
    if not any(groups):
        folders = " or ".join(str(client.archive_folder()) for client in CLIENTS.values())
        where = f"{folders} of {os.path.realpath(project or '.')}"
        raise click.ClickException(plain(f"There are no transcripts in {where}. Name the files or their folder."))
    files = [file for group in groups for file in learning.oldest_first(group)]
    totals = learning.learn_files(files, os.path.abspath(project) if project else "")
    (emit_json if as_json else learning.show_totals)(totals)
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

    The rules that only those sessions declared go too, unless hardened. `cgctl learn` brings none of it back.

    \b
    Examples:
      cgctl forget 05d6bccf
      cgctl forget --project ~/work/client --yes
    """
    if bool(session) == bool(project):
        raise click.UsageError("Give either a session or --project.")
    target: dict[str, Any] = {"project": True, "folder": os.path.abspath(project)} if project else {**here(session)}
    plan = send(requests.Forget(dry_run=True, **target))
    what = count(len(plan["sessions"]), "session")
    what = f"{plan['project']}: {what} and its memory" if project else f"session {plan['sessions'][0]}"
    if plan["rules"]:
        what += f", with {count(len(plan['rules']), 'rule')}: " + "; ".join(f'"{rule}"' for rule in plan["rules"])
    if damaged := plan["damaged_stores"]:
        what += f", and the {count(damaged, 'damaged store')} in set-aside/, which cannot be searched"
    if not yes and sys.stdin.isatty():
        click.confirm(plain(f"Erase {what}?"), abort=True, err=True)
    elif not yes and (project or damaged):
        raise click.ClickException(plain(f"This would erase {what}. There is no terminal to ask on, so add --yes."))
    report = send(requests.Forget(**target), None)
    if as_json:
        emit_json(report)
    else:
        click.echo(plain(f"Erased {what}. Set-aside copies removed: {report['set_aside_removed']}."))
        for rule in report["hard_rules_kept"]:
            click.echo(plain(f'The hard rule "{rule}" stays. `cgctl rules drop` erases it.'))


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, allow_dash=True), default="-")
def export(file: str) -> None:
    """Write everything that is stored as JSON Lines.

    \b
    Examples:
      cgctl export memory.jsonl
      cgctl export | gzip > memory.jsonl.gz
    """
    report = send(requests.Export(), None)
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
    send(requests.Status())
    folder = Path(Home().transfer)
    folder.mkdir(mode=0o700, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=folder) as copy:
        shutil.copyfileobj(file, copy)
        copy.flush()
        report = send(requests.Import(name=copy.name), None)
    if as_json:
        emit_json(report)
    else:
        known = f" {report['already_here']:,} were here already." if report["already_here"] else ""
        click.echo(f"Imported {count(report['sessions'], 'session')}.{known}")
