"""The end of an install: the offers of the starter rules and of learning transcripts, and what was found in them."""

import shlex
import sys
import time
from collections import defaultdict
from pathlib import Path

import click

from context_graph.daemon.cgctl.console import say
from context_graph.daemon.cgctl.learning import learn_files, oldest_first, show_totals, transcripts_of
from context_graph.daemon.cgctl.views.output import clip, count, plain, short_path
from context_graph.daemon.cgctl.views.sessions import subject
from context_graph.daemon.clients.known import CLIENTS
from context_graph.daemon.control import requests
from context_graph.daemon.control.client import send
from context_graph.daemon.control.replies import SessionRow
from context_graph.daemon.install import supervisor

REPOSITORIES_SHOWN = 5


def preview_starter(project: str, client_name: str) -> None:
    from context_graph.daemon.cgctl import starter_file  # It brings the grammar, which most commands do not need.

    if starter_file.addition_to(path := starter_file.path_for(project, client_name)):
        say(f"Write the starter rules\n  in {path}")


def offer_starter(project: str, chosen: bool | None, may_ask: bool, client_name: str) -> None:
    """For one project, or for all. Nothing is added unless the user says so, by the flag or by an answer."""
    from context_graph.daemon.cgctl import starter_file

    path = starter_file.path_for(project, client_name)
    if chosen is False or (not chosen and path.exists()):
        return
    if not chosen and may_ask and sys.stdin.isatty():
        say("\nThe starter rules stop a command that destroys work or data, such as `git reset --hard`, once.")
        chosen = click.confirm(plain(f"Add them to {path}?"), default=False)
    if chosen:
        starter_file.add_to(path)
    else:
        say("`cgctl rules starter` shows rules against commands that destroy work or data. They were not added.")


def offer_learning(project: str, chosen: bool | None, may_ask: bool, client_name: str) -> None:
    """Of one project, or of all. Nothing is learned unless the user says so, by the flag or by an answer."""
    if chosen is False:
        return
    client = CLIENTS[client_name]
    folder = client.archive_folder()
    files = oldest_first(transcripts_of(project) if project else [folder])
    if not files:
        if chosen:
            say(f"There are no transcripts to learn in {folder}.")
        return
    there = f"{client.title} has {_extent(files)} of earlier sessions"
    later = "`cgctl learn`" if project else f"`cgctl learn {shlex.quote(str(folder))}`"
    if not supervisor.daemon_status():
        say(f"{there}. Once the daemon runs, {later} makes them searchable.")
        if chosen:
            raise click.ClickException("Nothing was learned, as the daemon is not running. Run `cgctl start`.")
        return
    if not chosen and may_ask and sys.stdin.isatty():
        say(f"\n{there}. Learning them makes them searchable. They are redacted, and stay on this machine.")
        chosen = click.confirm("Learn them now?", default=True)
    if not chosen:
        say(f"{there}, which were not read. {later} makes them searchable.")
        return
    show_totals(learn_files(files))
    _show_findings(project)


def _extent(files: list[Path]) -> str:
    return f"{count(len(files), 'transcript')} ({max(0.1, sum(file.stat().st_size for file in files) / 1e6):,.1f} MB)"


def _show_findings(project: str) -> None:
    repositories: dict[str, list[SessionRow]] = defaultdict(list)
    for session in send(requests.Sessions(everywhere=True, limit=sys.maxsize), None):
        if session["learned"] and project in ("", session["repository"]):
            repositories[session["repository"]].append(session)
    for name, sessions in list(repositories.items())[:REPOSITORIES_SHOWN]:
        graph = send(requests.Why(session_id=sessions[0]["session_id"]))["graph"]
        first, last = (time.strftime("%Y-%m-%d", time.localtime(sessions[end]["last_at"])) for end in (-1, 0))
        days = first if first == last else f"{first} to {last}"
        say(f"\n{plain(short_path(name, 70))}: {count(len(sessions), 'session')}, {days}")
        seen = f"{count(graph['files'], 'file')}, {count(graph['commands'], 'command')}"
        say(f"  {seen} and {count(graph['failures'], 'failure')}, {graph['fixes']:,} of them with a known fix")
        if goal := next(filter(None, map(subject, sessions)), ""):
            say(f"  Latest: {clip(plain(goal), 100)}")
    if len(repositories) > REPOSITORIES_SHOWN:
        say(f"\nAnd {len(repositories) - REPOSITORIES_SHOWN:,} more: `cgctl sessions --all` lists their sessions.")
    if repositories:
        say("\nIn a project's folder, `cgctl recall how did we ...` searches its sessions. So can the agent.")
