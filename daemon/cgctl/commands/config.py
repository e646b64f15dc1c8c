"""`cgctl config`: the settings in force, written as a config file with a line of help for each."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from context_graph.daemon.cgctl.views.output import emit_json, json_option, plain
from context_graph.shm.home import Home


@click.group(invoke_without_command=True)
@click.option("--path", "only_path", is_flag=True, help="Print only where the file belongs.")
@json_option
def config(only_path: bool, as_json: bool) -> None:
    """Show every setting with its value, or change one.

    The daemon takes up a saved file within a second.

    \b
    Examples:
      cgctl config
      cgctl config set watch.mode observe
      $EDITOR "$(cgctl config --path)"
    """
    path = Home().config
    if click.get_current_context().invoked_subcommand:
        return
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


@config.command("set", context_settings={"ignore_unknown_options": True})
@click.argument("key")
@click.argument("value")
def _set(key: str, value: str) -> None:
    """Change one setting, and keep the rest of the file as it is.

    VALUE is TOML, and a plain word needs no quotes. A bad key or value changes nothing.

    \b
    Examples:
      cgctl config set watch.guard false
      cgctl config set retention.days 365
      cgctl config set redaction.patterns "['ACME-[0-9A-F]{24}']"
    """
    import tomllib

    from context_graph.daemon.cgctl.console import reporting
    from context_graph.daemon.install import jsonfile, tomlfile
    from context_graph.daemon.service.config import ConfigError, parse
    from context_graph.shm.home import ensure_private

    try:
        parsed = tomllib.loads(f"value = {value}")["value"]
    except tomllib.TOMLDecodeError:
        parsed = value
    path, (*tables, name) = Path(Home().config), key.split(".")
    with reporting("Nothing was changed."):
        before = jsonfile.read(path)
        node = document = tomlfile.parse(before, path)
        for table in tables:
            node = node.setdefault(table, {})
            if not isinstance(node, dict):
                raise click.ClickException(plain(f"{table} is a setting, and has no {name!r}. Nothing was changed."))
        node[name] = parsed
        after = tomlfile.render(document, before)
        try:
            parse(after, key)
        except ConfigError as error:
            raise click.ClickException(
                plain(f"{error}. Nothing was changed. `cgctl config` lists the keys.")
            ) from error
        if not path.parent.exists():
            ensure_private(str(path.parent))
        jsonfile.write(path, after)
    click.echo(plain(f"{key} = {json.dumps(parsed, default=str)}"))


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
