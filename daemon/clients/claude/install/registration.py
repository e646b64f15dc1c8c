"""The MCP server's entry in the client's `.claude.json`, as pure changes to the parsed document.

`project` is a project's key for the client's local scope, or empty for its user scope. Neither scope needs the
user's approval, and neither puts a file in a repository.
"""

import copy
from typing import Any

from context_graph.daemon.install.jsonfile import InstallError, Json
from context_graph.daemon.install.launcher import Launcher
from context_graph.daemon.install.mcp_server import NAME, entry, is_ours


def registered(document: Json, project: str) -> Json | None:
    node: Any = document
    for key in (*_path(project), NAME):
        node = node.get(key) if isinstance(node, dict) else None
    return node if isinstance(node, dict) else None


def holds_server(document: Json) -> bool:
    projects = document.get("projects")
    keys = ["", *projects] if isinstance(projects, dict) else [""]
    return any(is_ours(registered(document, key)) for key in keys)


def with_server(document: Json, project: str, launcher: Launcher) -> Json:
    node = result = copy.deepcopy(document)
    for key in _path(project):
        node = node.setdefault(key, {})
        if not isinstance(node, dict):
            raise InstallError(f'"{key}" must be an object. Correct it, or pass --no-mcp.')
    node[NAME] = {"type": "stdio", **entry(launcher)}
    return result


def without_server(document: Json, project: str) -> Json:
    if registered(document, project) is None:
        return document
    result = copy.deepcopy(document)
    _remove(result, [*_path(project), NAME])
    return result


def _path(project: str) -> list[str]:
    return ["projects", project, "mcpServers"] if project else ["mcpServers"]


def _remove(node: Json, path: list[str]) -> None:
    """Remove the leaf, and each object that held nothing else."""
    key, *rest = path
    if rest:
        _remove(node[key], rest)
    if not rest or not node[key]:
        del node[key]
