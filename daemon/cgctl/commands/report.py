"""`cgctl report`: gathering audits and timelines, from the store or from files, and writing the page."""

import json
import os
import stat
import sys
import time
from typing import Any

import click

from context_graph.daemon.cgctl.repository_audit import of_this_repository
from context_graph.daemon.cgctl.views.output import count, plain
from context_graph.daemon.control import requests
from context_graph.daemon.control.client import here, send

DEFAULT_NAME = "context-graph-report.html"
PATIENCE = 60.0
_WEEK, _MOST_SESSIONS, _MOST_AUDITS = 7 * 86400, 200, 10


@click.command()
@click.argument("files", nargs=-1, metavar="[FILE]...")
@click.option("--session", "-s", "sessions", multiple=True, metavar="ID", help="A stored session. May be repeated.")
@click.option("--project", "of_project", is_flag=True, help="Every session of this project.")
@click.option("--week", is_flag=True, help="Every session of the last seven days: in all projects, or with --project.")
@click.option("--output", "-o", metavar="FILE", help=f"Where to write, or - for stdout. Default: {DEFAULT_NAME}")
@click.option("--json", "as_json", is_flag=True, help="Give the page's data as JSON, by default on stdout.")
def report(
    files: tuple[str, ...],
    sessions: tuple[str, ...],
    output: str | None,
    as_json: bool,
    of_project: bool = False,
    week: bool = False,
) -> None:
    """Write a page on what it did for you in a session, a project or a week.

    The page opens with the audit. It has each request with the files changed and the checks, and each stop, hint and
    nudge with what followed. It shows stored sessions, watched or learned, by default this project's latest. Given
    transcripts or hook payloads, it replays them and needs no daemon. The page quotes prompts and commands, so only
    you can read the file.

    \b
    Examples:
      cgctl report
      cgctl report --week
      cgctl report -s 05d6bccf -s 9a41e7 -o two.html
      cgctl report ~/.claude/projects/myapp/*.jsonl
    """
    output = output or ("-" if as_json else DEFAULT_NAME)
    if os.path.exists(output) and any(os.path.exists(path) and os.path.samefile(path, output) for path in files):
        raise click.UsageError(plain(f"{output} is one of the files to read. Give another --output."))
    if of_project or week:
        sessions += _recent(everywhere=not of_project, since=time.time() - _WEEK if week else 0)
    timelines: list[dict[str, Any]] = [
        dict(send(requests.Timeline(**here(name)), PATIENCE))
        for name in dict.fromkeys(sessions) or ([] if files else [""])
    ]
    audits, refused = _audits(timelines), False
    if files:
        from context_graph.daemon.cgctl.replayed import Replayed

        replayed = Replayed(files)
        timelines, refused = timelines + replayed.timelines, replayed.refused
        audits.append({"repository": "", "stored": False, **replayed.audit()})
    if not timelines:
        raise click.ClickException("These files hold no session, so nothing was written.")
    if as_json:
        text = json.dumps({"audits": audits, "sessions": timelines}) + "\n"
    else:
        from context_graph.daemon.cgctl.views.page import render

        text = render(timelines, audits)
    if output == "-":
        click.echo(text.encode(), nl=False)
    else:
        _write_privately(output, text)
        click.echo(f"Wrote {plain(output)}: {count(len(timelines), 'session')}.")
    sys.exit(refused)


def _recent(everywhere: bool, since: float) -> tuple[str, ...]:
    """Those that did something, the latest first."""
    listed = send(requests.Sessions(everywhere=everywhere, limit=sys.maxsize, folder=here()["folder"]), PATIENCE)
    busy = (each for each in listed if each["calls"] or each["goal"] or each["requests"])
    names = tuple(each["session_id"] for each in busy if each["last_at"] >= since)
    if not names:
        when = " in the last seven days" if since else ""
        where = "" if everywhere else " here"
        raise click.ClickException(f"No session was watched or learned{where}{when}, so nothing was written.")
    if len(names) > _MOST_SESSIONS:
        click.echo(f"warning: of {len(names):,} sessions, the page shows the latest {_MOST_SESSIONS}", err=True)
    return names[:_MOST_SESSIONS]


def _audits(timelines: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Of the repositories of these stored sessions. For the one that we are in, it is what `cgctl audit` gives."""
    from context_graph.daemon.ingest.workspace import locate

    latest: dict[str, str] = {}
    for session in (each["session"] for each in timelines):
        latest.setdefault(session["repository"], session["session_id"])
    audits = []
    for repository, name in list(latest.items())[:_MOST_AUDITS]:
        if repository == locate(here()["folder"]).repository:
            found, is_stored = of_this_repository()
        else:
            found, is_stored = send(requests.Audit(**here(name)), None), True
        audits.append({"repository": repository, "stored": is_stored, **found})
    return audits


def _write_privately(path: str, text: str) -> None:
    try:
        with open(path, "w", encoding="utf-8", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            if stat.S_ISREG(os.fstat(file.fileno()).st_mode):  # An older file keeps its mode unless told.
                os.fchmod(file.fileno(), 0o600)
            file.write(text)
    except OSError as error:
        raise click.ClickException(plain(f"{path}: {error.strerror}")) from error
