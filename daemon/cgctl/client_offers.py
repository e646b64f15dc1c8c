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
    installed, usual = {one.options.client for one in installs}, INSTALLERS[DEFAULT].title
    # A user who has installed only for other clients is upgrading those.
    kept = [DEFAULT] if DEFAULT in installed else [name for name in found if name in installed]
    if asks:
        offers = [name for name in found if name not in installed]
        return kept + [name for name in offers if click.confirm(f"Install for {INSTALLERS[name].title}?", default=True)]
    if not kept and DEFAULT not in found:
        say(f"{usual} was not found on this machine. Its hooks will wait for it, and watch no other client.")
    return kept or [DEFAULT]


def name_other_clients(installs: list[Install]) -> None:
    for name, other in INSTALLERS.items():
        if other.should_be_offered() and all(one.options.client != name for one in installs):
            say(f"{other.title} is here too. `cgctl install --client {name}` gives it the same memory and rules.")
