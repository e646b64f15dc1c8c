"""`cgctl config`: the settings in force, written as a config file with a line of help for each."""

import json
from collections.abc import Iterator
from typing import Any

import click

from context_graph.daemon.cgctl.output import emit_json, json_option, plain
from context_graph.shm.home import Home


@click.command()
@click.option("--path", "only_path", is_flag=True, help="Print only where the file belongs.")
@json_option
def config(only_path: bool, as_json: bool) -> None:
    """Check the config file, and show every setting with its value.

    The daemon takes up a saved file within a second.

    \b
    Examples:
      cgctl config
      $EDITOR "$(cgctl config --path)"
    """
    path = Home().config
    if only_path:
        click.echo(path)
        return
    import msgspec

    from context_graph.daemon.service.config import ConfigError, load

    try:
        settings = load(path)
    except ConfigError as error:
        raise click.ClickException(plain(str(error))) from error
    if as_json:
        emit_json(msgspec.to_builtins(settings))
    else:
        click.echo("\n".join([f"# {plain(path)}", *_lines(settings)]))


def _lines(table: Any) -> Iterator[str]:
    import msgspec

    for field in msgspec.structs.fields(table):
        value = getattr(table, field.name)
        if isinstance(value, msgspec.Struct):
            yield f"\n[{field.name}]"
            yield from _lines(value)
            continue
        yield from (f"# {meta.description}" for meta in getattr(field.type, "__metadata__", ()))
        yield f"# {field.name} is not set." if value is None else f"{field.name} = {json.dumps(value)}"
