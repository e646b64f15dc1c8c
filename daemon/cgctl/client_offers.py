"""Which clients an install is for when it names none, and what it says of the rest."""

import click

from context_graph.daemon.cgctl.console import say
from context_graph.daemon.clients.installers import INSTALLERS
from context_graph.daemon.clients.known import DEFAULT
from context_graph.daemon.install.record import Install


def choose_clients(installs: list[Install], asks: bool) -> list[str]:
    """The usual client, unless the machine has only others. Any other is added only on the user's word."""
    found = [name for name, installer in INSTALLERS.items() if installer.should_be_offered()]
    if found in ([], [DEFAULT]):
        return [DEFAULT]
    files = {one.settings for one in installs}
    chosen = [name for name in found if str(INSTALLERS[name].user_file()) in files]
    # With no hooks in the usual client, it is those in the others that an upgrade is for.
    kept = [DEFAULT] if DEFAULT in chosen else chosen
    if asks:
        offers = [name for name in found if name not in chosen]
        return kept + [name for name in offers if click.confirm(f"Install for {INSTALLERS[name].title}?", default=True)]
    if DEFAULT in found:
        return [DEFAULT]
    if not kept:
        say(f"{INSTALLERS[DEFAULT].title} was not found on this machine. Its hooks will watch no other client.")
    return kept or [DEFAULT]


def name_other_clients(installs: list[Install]) -> None:
    for name, other in INSTALLERS.items():
        if other.should_be_offered() and all(one.options.client != name for one in installs):
            say(f"{other.title} is here too. `cgctl install --client {name}` gives it the same memory and rules.")
