"""The clients as the user names them. This imports none of their packages, so that `status` stays quick."""

import click

NAMES = {"claude": "", "codex": "codex"}
TITLES = {"claude": "Claude Code", "codex": "Codex"}

client_option = click.option(
    "--client",
    type=click.Choice(list(NAMES)),
    callback=lambda _context, _option, value: NAMES.get(value),
    help="Claude Code or Codex CLI.",
)
