"""A command that named a file to write and left it as it was, such as a `sed -i` that matched nothing, is no edit."""

import hashlib
import os

from context_graph.daemon.engine.state import Session
from context_graph.daemon.events.event import Call, Event
from context_graph.daemon.ingest.git import index_entries
from context_graph.daemon.ingest.workspace import HASHED_SIZE
from context_graph.daemon.shell.line import read_line
from context_graph.daemon.shell.programs.purposes import edits_in_place
from context_graph.daemon.shell.work import Work
from context_graph.daemon.text.paths import is_inside


def drop_idle_writes(event: Event, session: Session | None) -> None:
    """The event has the stamps of its files, taken just after the call. In doubt, a write stays."""
    call = event.call
    # A program that ran between two writes may have seen the file changed.
    if not (session and event.workspace and call and call.command and call.writes) or call.runs:
        return
    agent = session.agents.get(event.agent_id, session.main)
    before, now = session.digest.workspace.files | agent.watch.surroundings.seen.files, event.workspace.files
    stamped = [path for path in call.writes if now.get(path, "other") != "other"]
    idle = {path for path in stamped if before.get(path) == now[path]}
    unmet = [path for path in stamped if path not in before and path not in session.ledger.edits and is_inside(path)]
    if unmet and _only_edits_in_place(call):
        idle.update(_as_in_index(event.project, unmet))
    if not idle:
        return
    call.reads = list(dict.fromkeys([*call.reads, *(path for path in call.writes if path in idle and now[path])]))
    call.writes = [path for path in call.writes if path not in idle]
    call.changes = [change for change in call.changes if change.path not in idle]
    if not (call.writes or call.changes_workspace):
        call.works = sorted({Work.LOOK if work is Work.EDIT else work for work in call.works})
        call.tests_off, call.tests_on = [], []


def _only_edits_in_place(call: Call) -> bool:
    """Were a file staged or restored on the same line, the index would not show what it was before."""
    return all(program.work is Work.LOOK or edits_in_place(program) for program in read_line(call.command).programs)


def _as_in_index(project: str, paths: list[str]) -> list[str]:
    """The bytes are compared here, so that git runs none of the repository's filters."""
    entries = (entry.partition("\t") for entry in index_entries(project, paths))
    return [path for about, _, path in entries if path in paths and _is_blob(f"{project}/{path}", about.split()[1])]


def _is_blob(path: str, name: str) -> bool:
    try:
        if not os.path.isfile(path) or os.path.getsize(path) > HASHED_SIZE:
            return False
        with open(path, "rb") as file:
            data = file.read()
    except OSError:
        return False
    blob = b"blob %d\0%b" % (len(data), data)
    return hashlib.new("sha1" if len(name) == 40 else "sha256", blob, usedforsecurity=False).hexdigest() == name
