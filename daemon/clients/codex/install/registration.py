"""The MCP server's entry in Codex's config.toml, as pure changes to the parsed document."""

import copy

from context_graph.daemon.install import tomlfile
from context_graph.daemon.install.jsonfile import InstallError, Json
from context_graph.daemon.install.launcher import Launcher
from context_graph.daemon.install.mcp_server import NAME, entry, is_ours

_SERVERS = "mcp_servers"


def registered(document: Json) -> Json | None:
    servers = document.get(_SERVERS)
    found = servers.get(NAME) if isinstance(servers, dict) else None
    return found if isinstance(found, dict) else None


def holds_server(document: Json) -> bool:
    return is_ours(registered(document))


def with_server(document: Json, launcher: Launcher) -> Json:
    """Whatever else the user has set for our server stays."""
    result = copy.deepcopy(document)
    wanted = {key: value for key, value in entry(launcher).items() if value}
    if (ours := registered(result)) is not None:
        ours.update({key: value for key, value in wanted.items() if ours.get(key) != value})
    elif _SERVERS not in result:
        result[_SERVERS] = {NAME: wanted}
    elif isinstance(result[_SERVERS], dict):
        result[_SERVERS][NAME] = wanted
        if not tomlfile.survives(result):  # Among dotted keys, a table's header would take the keys below it.
            result = copy.deepcopy(document)
            result[_SERVERS][NAME] = tomlfile.inline(wanted)
    else:
        raise InstallError(f'"{_SERVERS}" must be a table. Correct it, or pass --no-mcp.')
    return result


def without_server(document: Json) -> Json:
    result = copy.deepcopy(document)
    if registered(result) is not None:
        del result[_SERVERS][NAME]
        if not result[_SERVERS]:
            del result[_SERVERS]
    return result
