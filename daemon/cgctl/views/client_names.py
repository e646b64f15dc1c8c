"""The clients as the user names them."""

import click

from context_graph.daemon.clients.known import PACKAGES, TITLES

ANY_CLIENT = " or ".join(TITLES.values())

client_option = click.option("--client", type=click.Choice(list(PACKAGES)), help=f"{ANY_CLIENT}.")


def title_of(name: str) -> str:
    """A session may be of a client that only a later release knows."""
    return TITLES.get(name, name)
