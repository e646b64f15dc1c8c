"""Methods on the store as a whole.

Files pass through the folder `transfer` in the state folder, since a hardened service may see no other.
"""

import asyncio
import copy
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

from context_graph.daemon.control import replies
from context_graph.daemon.engine.state import Repository
from context_graph.daemon.engine.views import Summary, summarise
from context_graph.daemon.ingest import workspace
from context_graph.daemon.rules.stored_rules import withdraw
from context_graph.daemon.service.methods.asking import Asking, RefusalError
from context_graph.daemon.store import Store, StoreError, counted, folder, schema, transfer
from context_graph.daemon.store.forgetting import forget_sessions
from context_graph.daemon.store.mending import mend
from context_graph.daemon.store.redacting import redact_all


async def forget(asking: Asking, project: bool = False, dry_run: bool = False) -> replies.Forgotten:
    core = asking.core
    if project:
        root = _project_to_forget(asking)
        # Worktrees share the graph and the pins. Those go with the main worktree, and so do its others' sessions.
        repository = root if core.store.database.get(schema.REPOSITORY.key(root)) else ""
        sessions = [each for each in core.sessions.summaries() if root in (each.project, each.repository)]
    elif asking.where.session_id:
        root, repository, sessions = "", "", [_let_go(asking) or summarise(asking.session())]
    else:
        raise RefusalError("Name the session to forget, or the project.")
    shared = core.sessions.repository(repository or sessions[0].repository) if repository or sessions else None
    lost, kept = _fate_of_rules(shared, sessions, bool(repository)) if shared else ([], [])
    report: replies.Forgotten = {
        "project": root or sessions[0].project,
        "sessions": [each.session_id for each in sessions],
        "rules": lost,
        "hard_rules_kept": kept,
    }
    report["damaged_stores"] = sum(1 for _ in core.store.aside.glob("store-*"))
    if dry_run:
        return report
    async with asking.daemon.maintenance:
        core.persist()
        stored = [core.store.summary(each.session_id) or each for each in sessions]
        try:
            removed = forget_sessions(core.store, stored, root, repository)
        finally:
            core.store.database.rollback()
            for summary in stored:
                core.publisher.hide(summary)
            core.load()
    await asking.daemon.purge()
    return {**report, "set_aside_removed": removed}


async def redact(asking: Asking, dry_run: bool = False) -> replies.Redacted:
    core = asking.core
    if dry_run:
        async with asking.daemon.maintenance:
            core.persist()
            changes = await asyncio.to_thread(redact_all, core.store, core.redact, dry_run=True)
    else:
        try:
            changes = await asking.daemon.rewriting(lambda: redact_all(core.store, core.redact))
            await asking.daemon.purge()
        except (StoreError, OSError) as error:
            raise RefusalError(f"Not all of it was redacted: {error}. Run `cgctl redact` again.") from error
    return {
        "sessions": changes.sessions,
        "records": changes.records,
        "set_aside": changes.set_aside,
        "examples": changes.examples,
    }


async def export(asking: Asking) -> replies.Parcel:
    def write(store: Store, path: Path) -> int:
        with path.open("wb") as file:
            return transfer.export(store, file)

    return await _copy_out(asking, write)


async def backup(asking: Asking) -> replies.Parcel:
    return await _copy_out(asking, lambda store, path: folder.build(path, store.database.scan()))


async def import_(asking: Asking, name: str) -> dict[str, int]:
    def read() -> dict[str, int]:
        with (_transfer_folder(asking) / Path(name).name).open("rb") as file:
            return transfer.import_into(asking.core.store, file, asking.core.redact)

    try:
        return await asking.daemon.rewriting(read)
    except (transfer.TransferError, StoreError, OSError) as error:
        raise RefusalError(f"Nothing was imported: {error}.") from error


async def repair(asking: Asking) -> replies.Repaired:
    def reopen_and_mend() -> dict[str, Any]:
        asking.core.store.reopen()
        return mend(asking.core.store)

    return cast(replies.Repaired, await asking.daemon.rewriting(reopen_and_mend))


def _fate_of_rules(repository: Repository, sessions: list[Summary], whole: bool) -> tuple[list[str], list[str]]:
    """Those that go, and those that stay only because the user has hardened them, which was no act of a session."""
    rules = copy.deepcopy(repository.rules)
    hard = [rule.text for rule in rules.hard]
    if whole:
        return list(dict.fromkeys([*repository.standing, *hard])), []
    theirs = [text for summary in sessions for text in withdraw(rules, summary.session_id)]
    return [text for text in theirs if text not in hard + repository.pins], [text for text in theirs if text in hard]


def _let_go(asking: Asking) -> Summary | None:
    """A session of the asker's project that retention removed. It has left a share of memory, and can be learned."""
    core, name, place = asking.core, asking.where.session_id, workspace.locate(asking.where.folder)
    is_gone = counted.is_released(core.store, place.project, name) and not core.sessions.summary(name)
    return Summary(name, *place) if is_gone else None


def _project_to_forget(asking: Asking) -> str:
    """Never one that was only guessed at: a removed worktree or a typo must not erase the repository round it."""
    root = os.path.realpath(asking.where.folder)
    if not asking.is_known(root) and os.path.isdir(root):
        root = workspace.locate(root).project
    if not asking.is_known(root) and not asking.core.store.database.get(schema.REPOSITORY.key(root)):
        raise RefusalError(f"Nothing is stored for {root}. `cgctl sessions --all` lists the projects.")
    return root


async def _copy_out(asking: Asking, write: Callable[[Store, Path], int]) -> replies.Parcel:
    """A scan sees the store as it was when it began, so events go on being taken meanwhile."""
    async with asking.daemon.maintenance:
        asking.core.persist()
        with _parcel(asking) as path:
            return {"path": str(path), "records": await asyncio.to_thread(write, asking.core.store, path)}


@contextmanager
def _parcel(asking: Asking) -> Iterator[Path]:
    """A path in a folder of its own, which the asker moves away and removes."""
    wrapping = Path(tempfile.mkdtemp(dir=_transfer_folder(asking)))
    try:
        yield wrapping / "parcel"
    except (StoreError, OSError) as error:
        shutil.rmtree(wrapping, ignore_errors=True)
        raise RefusalError(f"The copy could not be written: {error}.") from error


def _transfer_folder(asking: Asking) -> Path:
    path = Path(asking.core.home.transfer)
    path.mkdir(mode=0o700, exist_ok=True)
    return path
