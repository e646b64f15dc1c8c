"""`cgctl recall`: searching past sessions."""

import os

import click

from context_graph.daemon.cgctl.views.output import emit_json, json_option
from context_graph.daemon.control import requests
from context_graph.daemon.control.client import here, send
from context_graph.daemon.control.search import RESULTS


@click.command()
@click.argument("query", nargs=-1)
@click.option("--limit", "-n", type=click.IntRange(1), metavar="N", help="Sessions to show. Default: 8.")
@click.option("--all", "everywhere", is_flag=True, help="In every repository.")
@click.option("--file", "path", type=click.Path(dir_okay=False, readable=False), help="List who changed this file.")
@click.option("--around", "ref", metavar="REF", help="Show the turns around a result, or a session's first.")
@click.option("--turns", type=click.IntRange(0), default=1, metavar="N", help="With --around: how many on each side.")
@json_option
def recall(
    query: tuple[str, ...],
    limit: int | None,
    everywhere: bool,
    path: str | None,
    ref: str | None,
    turns: int,
    as_json: bool,
) -> None:
    """Search this repository's sessions, in plain words.

    It looks through prompts, answers, plans, commit messages, commands, failures and files.

    \b
    Examples:
      cgctl recall how did we round VAT
      cgctl recall --all ModuleNotFoundError
      cgctl recall -- --no-verify
      cgctl recall --file src/vat.py
      cgctl recall --around 05d6bccf:41
    """
    from context_graph.daemon.cgctl.views.recall import show_changers, show_found, show_turns

    if sum(map(bool, (query, path, ref))) != 1:
        raise click.UsageError("Give either words to search for, --file or --around.")
    where, limit = here(), limit or RESULTS
    where["everywhere"] = everywhere
    if ref:
        (emit_json if as_json else show_turns)(send(requests.Turns(ref=ref, around=turns, **where)))
    elif path:
        path = os.path.join(where["folder"], os.path.expanduser(path))
        changers = send(requests.Changers(path=path, limit=limit, **where))
        emit_json(changers) if as_json else show_changers(changers, everywhere)
    else:
        found = send(requests.Recall(query=" ".join(query), limit=limit, **where))
        emit_json(found) if as_json else show_found(found, everywhere)
