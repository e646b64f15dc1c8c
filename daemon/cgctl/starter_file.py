"""Adding the starter rules to the user's own file of checks, or to a repository's."""

from pathlib import Path

from context_graph.daemon.cgctl.console import say
from context_graph.daemon.clients.known import client_named
from context_graph.daemon.ingest import workspace
from context_graph.daemon.install import jsonfile
from context_graph.daemon.install.jsonfile import InstallError
from context_graph.daemon.rules import starter
from context_graph.daemon.rules.source import RulesError
from context_graph.daemon.rules.team import TEAM_FILE, USER_FILE


def path_for(folder: str, client: str) -> Path:
    """That of the folder's project or, for no folder, the user's."""
    if folder:
        return Path(workspace.locate(folder).project, TEAM_FILE)
    return Path(client_named(client).places.user_folder(""), USER_FILE).absolute()


def addition_to(path: Path) -> bytes:
    try:
        return starter.addition(jsonfile.read(path) or b"", str(path))
    except RulesError as error:
        raise InstallError(f"{str(error).rstrip('.')}.", "Correct the file first.") from error


def add_to(path: Path) -> None:
    if not (added := addition_to(path)):
        say(f"The starter rules are already in {path}.")
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab") as file:
        file.write(added)
    say(f"Added the starter rules to {path}. Change or delete any of them there.")
