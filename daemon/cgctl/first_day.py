"""The end of an install: the offers of the starter rules and of learning transcripts, and the audit of them."""

import shlex
import sys
from pathlib import Path

import click

from context_graph.daemon.cgctl.console import say
from context_graph.daemon.cgctl.learning import learn_files, oldest_first, show_totals, size_of, transcripts_of
from context_graph.daemon.cgctl.repository_audit import of_this_repository
from context_graph.daemon.cgctl.views.audit import show_audit
from context_graph.daemon.cgctl.views.output import count, plain, short_path
from context_graph.daemon.clients.known import CLIENTS
from context_graph.daemon.control import requests
from context_graph.daemon.control.client import send
from context_graph.daemon.install import supervisor

REPOSITORIES_SHOWN, FINDINGS_SHOWN, TRANSCRIPTS_AUDITED = 3, 3, 100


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
    elsewhere = (each.path for each in client.archived() if not each.path.is_relative_to(folder))
    files = oldest_first(transcripts_of(project) if project else [folder, *elsewhere])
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
        _audit_here()
        return
    if not chosen and may_ask and sys.stdin.isatty():
        say(f"\n{there}. Learning them makes them searchable. They are redacted, and stay on this machine.")
        chosen = click.confirm("Learn them now?", default=True)
    if not chosen:
        say(f"{there}, which were not learned. {later} makes them searchable.")
        if chosen is None:
            _audit_here()
        return
    show_totals(learn_files(files))
    _audit_learned(project)


def _extent(files: list[Path]) -> str:
    return f"{count(len(files), 'transcript')} ({max(0.1, sum(map(size_of, files)) / 1e6):,.1f} MB)"


def _audit_here() -> None:
    """From the latest transcripts, of which nothing is stored."""
    audit, is_stored = of_this_repository(most_files=TRANSCRIPTS_AUDITED)
    if audit["sessions"]:
        say("")
        show_audit(audit, FINDINGS_SHOWN, is_stored)
    say("\nIn a repository, `cgctl audit` shows what keeps costing its sessions.")


def _audit_learned(project: str) -> None:
    rows = send(requests.Sessions(everywhere=True, limit=sys.maxsize), None)
    names = list(
        dict.fromkeys(row["repository"] for row in rows if row["learned"] and project in ("", row["repository"]))
    )
    for name in names[:REPOSITORIES_SHOWN]:
        say(f"\n{plain(short_path(name, 70))}")
        show_audit(send(requests.Audit(folder=name), None), FINDINGS_SHOWN)
    more = f"That leaves out {len(names) - REPOSITORIES_SHOWN:,} more. " if len(names) > REPOSITORIES_SHOWN else ""
    say(f"\n{more}In a repository, `cgctl audit` lists its findings, and `cgctl recall WORDS` searches its sessions.")
