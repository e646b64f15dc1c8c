"""The name that the project has for a path in another of its worktrees, or behind a link."""

from collections.abc import Callable

from msgspec.structs import replace

from context_graph.daemon.events.event import Call


def outside_worktrees(path: str, project: str, worktrees: str) -> str:
    """By the text alone. `worktrees` is the folder of a repository in which the client makes them."""
    if not worktrees:
        return path
    main, within, _ = project.partition(f"/{worktrees}/")
    if within and f"{path}/".startswith(f"{main}/"):
        path = path[len(main) + 1 :] or "."
    while path.startswith(f"{worktrees}/"):
        path = path[len(worktrees) + 1 :].partition("/")[2] or "."
    return path


def rename_files(call: Call, own_name: Callable[[str], str]) -> None:
    call.reads, call.writes = ([*dict.fromkeys(map(own_name, paths))] for paths in (call.reads, call.writes))
    call.changes = [replace(change, path=own_name(change.path)) for change in call.changes]
