"""Giving a repository's sessions and memory to its new path. Its own record goes last, so a crash only repeats this."""

import math
from contextlib import suppress

from msgspec.structs import replace

from context_graph.daemon.engine.state import Project, Repository
from context_graph.daemon.identity.errors import CorruptedIdentity
from context_graph.daemon.store import counted, schema
from context_graph.daemon.store.store import Store
from context_graph.daemon.store.transfer import combined


def _moved_path(path: str, old: str, new: str) -> str:
    """Worktrees that lie elsewhere stay where they are."""
    return new + path.removeprefix(old) if f"{path}/".startswith(f"{old}/") else path


def move_repository(store: Store, old: str, new: str, mark: str, succeeded: bool) -> None:
    """If another clone has `succeeded` it at the old path, what the user set for that path also stays there."""
    projects, shared = {old}, store.read_or_report(schema.REPOSITORY, old) or Repository(old)
    until = shared.replaced.pop(mark, math.inf)  # Later sessions are the other clone's.
    if until == math.inf:
        store.search.move(old, new)
    for summary in store.summaries():
        if summary.repository != old or summary.started >= until:
            continue
        projects.add(summary.project)
        for kind in (schema.STATE, schema.PREVIOUS, schema.SUMMARY):
            with suppress(CorruptedIdentity):
                if record := store.read(kind, summary.session_id):
                    record.project, record.repository = _moved_path(record.project, old, new), new
                    store.write(kind, record, summary.session_id)
        store.search.note(summary.session_id)
        store.commit()
    for root in projects:
        if (to := _moved_path(root, old, new)) == root:
            continue
        counted.move(store, root, to)
        if latest := store.pointer(root):
            store.database.put(schema.latest_key(to), latest.encode())
        store.database.delete(schema.latest_key(root))
        if project := store.read_or_report(schema.PROJECT, root):
            _hand_over(store, schema.PROJECT, root, to, replace(project, root=to))
            if succeeded:
                store.write(schema.PROJECT, Project(root, off=project.off, muted=project.muted), root)
    _hand_over(store, schema.REPOSITORY, old, new, replace(shared, name=new, mark=mark, replaced={}))
    if succeeded:
        staying = shared if until < math.inf else Repository(old, shared.pins, rules=shared.rules)
        store.write(schema.REPOSITORY, staying, old)
    store.commit()


def _hand_over(store: Store, kind: schema.Kind, old: str, new: str, record: object) -> None:
    there = store.read_or_report(kind, new)
    store.write(kind, combined(kind, record, there) if there else record, new)
    store.database.delete(kind.key(old))
