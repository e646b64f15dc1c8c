"""The commands for a file of checks: `cgctl rules guide`, `test` and `starter`."""

import sys
from typing import Any

import click

from context_graph.daemon.cgctl.console import reporting
from context_graph.daemon.cgctl.views.output import count, emit_json, json_option, paint, plain
from context_graph.daemon.control import replies, requests
from context_graph.daemon.control.client import DaemonDown, Refused, send
from context_graph.daemon.rules.source import RulesError


@click.command()
@click.pass_obj
def guide(asker: dict[str, Any]) -> None:
    """Print all that your agent needs to turn this repository's instructions into exact checks.

    \b
    Example:
      claude "Run cgctl rules guide, and do what it says"
    """
    from context_graph.daemon.ingest.guide import guide_for

    click.echo(guide_for(asker["folder"], asker["client"] or ""), nl=False)


@click.command()
@json_option
@click.pass_obj
def test(asker: dict[str, Any], as_json: bool) -> None:
    """Check each entry against its `stops` and `allows`, and against past sessions. Exits 1 if an example fails.

    \b
    Example:
      cgctl rules test
    """
    from context_graph.daemon.ingest.guide import tested

    try:
        results = tested(asker["folder"], asker["client"] or "")
    except (RulesError, OSError) as error:
        raise click.ClickException(plain(str(error))) from error
    history, why_none = _history(asker) if results else (None, "")
    rows: list[dict[str, Any]] = [
        {
            "source": each.rule.source,
            "text": each.rule.text,
            "meaning": each.rule.meaning,
            "examples": each.examples,
            "failures": each.failures,
            "stale": each.stale,
            "history": history and history["stops"].get(each.rule.key, {"count": 0, "examples": []}),
        }
        for each in results
    ]
    failed = sum(bool(each.failures) for each in results)
    if as_json:
        emit_json({"entries": rows, "failed": failed, "sessions": history and history["sessions"]})
    elif not results:
        click.echo("There is no entry to test. `cgctl rules guide` says how to write one.")
    else:
        for row in rows:
            _show(row)
        past = f"Past sessions were not tried. {why_none}"
        if history:
            past = f"Tried on {count(history['calls'], 'call')} of {count(history['sessions'], 'past session')}"
            past += ", as if no prompt had given permission." if history["sessions"] else ". `cgctl learn` adds some."
        click.echo(plain(f"{len(rows) - failed:,} of {len(rows):,} entries pass. {past}"))
    sys.exit(bool(failed))


@click.command()
@click.option(
    "--write",
    "scope",
    type=click.Choice(["user", "project"]),
    help="Add it to your own file, which holds everywhere, or to this repository's. What is there stays.",
)
@click.pass_obj
def starter(asker: dict[str, Any], scope: str | None) -> None:
    """Print a set of rules against commands that destroy work or data, or add it to a file of yours.

    \b
    Examples:
      cgctl rules starter
      cgctl rules starter --write user
    """
    from context_graph.daemon.cgctl import starter_file
    from context_graph.daemon.rules.starter import starter_text

    if scope is None:
        click.echo(starter_text(), nl=False)
        return
    with reporting():
        starter_file.add_to(starter_file.path_for(asker["folder"] if scope == "project" else "", asker["client"] or ""))


def _history(asker: dict[str, Any]) -> tuple[replies.RuleHistory | None, str]:
    try:
        return send(requests.RuleHistory(**asker), None), ""
    except DaemonDown:
        return None, "Only a running daemon has them."
    except Refused as error:
        return None, error.message


def _show(row: dict[str, Any]) -> None:
    notes = list(row["failures"])
    notes += ["Its sentence has changed or gone. Quote it again, or remove the entry."] * row["stale"]
    notes += ["It has no `stops` or `allows`."] * (not row["examples"])
    if (past := row["history"]) and past["count"]:
        notes.append(f"It would have stopped {count(past['count'], 'call')}, such as: {'; '.join(past['examples'])}")
    if notes:
        click.echo(
            f"{paint('FAILED', 'red') if row['failures'] else 'ok'} {plain(row['source'])}: {plain(row['text'])}"
        )
        click.echo("".join(f"    {plain(note)}\n" for note in notes))
