"""`cgctl doctor`: every check with its verdict, and a remedy for each that did not pass."""

from dataclasses import asdict

import click

from context_graph.daemon.cgctl.views.output import emit_json, json_option, paint, plain
from context_graph.daemon.clients.installers import INSTALLERS
from context_graph.daemon.install.doctor import examine
from context_graph.shm.home import Home

COLOURS = {"ok": "green", "warning": "yellow", "failed": "red"}


@click.command()
@json_option
def doctor(as_json: bool) -> None:
    """Check the whole path from hook to daemon and back, and say how to mend what fails.

    Exits 1 if a check failed. Warnings alone leave the exit code 0.

    \b
    Examples:
      cgctl doctor
      cgctl doctor --json
    """
    verdicts = list(examine(Home(), INSTALLERS))
    healthy = all(verdict.outcome != "failed" for _, verdict in verdicts)
    if as_json:
        emit_json({"ok": healthy, "checks": [{"name": name, **asdict(verdict)} for name, verdict in verdicts]})
    else:
        for name, verdict in verdicts:
            outcome = paint(f"{verdict.outcome:8}", COLOURS.get(verdict.outcome))
            click.echo(f"{outcome} {name:11} {plain(verdict.detail)}")
            if verdict.remedy:
                click.echo(f"{'':20} {paint(plain(verdict.remedy), bold=True)}")
    if not healthy:
        raise SystemExit(1)
