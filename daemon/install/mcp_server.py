"""Our MCP server, as a client's list of servers names and starts it."""

from context_graph.daemon.install.jsonfile import Json
from context_graph.daemon.install.launcher import Launcher

NAME = "context-graph"


def entry(launcher: Launcher) -> Json:
    command, *arguments = launcher.cgctl("mcp")
    return {"command": command, "args": arguments, "env": dict(launcher.environment)}


def is_ours(found: Json | None) -> bool:
    """An entry that calls `cgctl` by name was written by hand, and so is part of the original."""
    return found is not None and "context_graph.daemon.cgctl" in str(found.get("args"))
