"""`cgctl redact`."""

import sys

import click

from context_graph.daemon.cgctl.views.output import count, emit_json, json_option, plain
from context_graph.daemon.control import requests
from context_graph.daemon.control.client import send


@click.command()
@click.option("--dry-run", is_flag=True, help="Only show what would change.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
@json_option
def redact(dry_run: bool, yes: bool, as_json: bool) -> None:
    """Apply your redaction patterns to what is already stored.

    It shows what would change, in every project, and asks. What it takes out cannot be brought back.

    \b
    Examples:
      cgctl redact --dry-run
      cgctl redact --yes
    """
    report = send(requests.Redact(dry_run=True), None)
    found = report["records"] + report["set_aside"]
    what = f"{count(report['records'], 'record')} of {count(report['sessions'], 'session')} and their projects"
    what += f", and {count(report['set_aside'], 'set-aside file')}" if report["set_aside"] else ""
    if not as_json or not (yes or dry_run):
        lines = [f"This would change {what}. They would read:", *(f"  {text}" for text in report["examples"])]
        for line in lines if found else ["Nothing that is stored matches."]:
            click.echo(plain(line), err=as_json)
    if found and not dry_run:
        if not yes and not sys.stdin.isatty():
            raise click.ClickException("Nothing was changed. There is no terminal to ask on, so add --yes.")
        if not yes:
            click.confirm("Redact them for good?", abort=True, err=True)
        report = send(requests.Redact(), None)
        if not as_json:
            click.echo(f"Redacted {what}.")
    if as_json:
        emit_json(report)
