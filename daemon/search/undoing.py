"""Whether what was done in a stretch of a session was later undone. Only the record of calls says so."""

from itertools import islice
from pathlib import PurePosixPath

from context_graph.daemon.control.search import Undoing
from context_graph.daemon.search.changes import GONE, Act
from context_graph.daemon.search.index import SESSION_SHIFT, Done, Index
from context_graph.daemon.text.paths import is_inside
from context_graph.daemon.text.quoting import ends, plain

MAX_FILES, MAX_TOLD, PATH_CHARS = 40, 3, 120
MAX_DEEDS, MAX_SINCE = 2000, 300  # Of a stretch, and of a file since then. What has more is in doubt.
WRITES = (Act.EDITED, Act.WRITTEN)


def undoings(index: Index, start: int, stop: int, turn_end: int) -> list[Undoing]:
    """Of the calls from the key `start` up to `stop`, whose turn ends before the key `turn_end`."""
    deeds, by_path = index.deeds_between(start, stop, MAX_DEEDS), dict[str, list[Done]]()
    for deed in deeds if len(deeds) < MAX_DEEDS else ():
        by_path.setdefault(deed.path, []).append(deed)
    commits = [own[-1] for own in by_path.values() if own[-1].act is Act.COMMITTED]
    files = [own for path, own in by_path.items() if is_inside(path) and all(each.act in WRITES for each in own)]
    found = [(revert, "A commit made here was reverted") for each in commits if (revert := _revert(index, each))]
    by_deed: dict[tuple[int, str], tuple[Done, list[str]]] = {}
    restores = bool(files) and index.has_deed(Act.RESTORED, stop, (start >> SESSION_SHIFT) + 1 << SESSION_SHIFT)
    for own in islice(files, MAX_FILES):
        if undone := _undoer(index, own, stop, turn_end, restores):
            by_deed.setdefault((undone.step_key, _wording(undone)), (undone, []))[1].append(own[0].path)
    for (_, wording), (deed, paths) in by_deed.items():
        more = f" and {len(paths) - 2} more" if len(paths) > 2 else ""
        names = ", ".join(ends(plain(path), PATH_CHARS) for path in paths[:2])
        share = f" ({len(paths)} of the {len(files)} files changed here)" if len(paths) < len(files) else ""
        found.append((deed, f"{wording}: {names}{more}{share}"))
    return [
        Undoing(f"{text}.", deed.at, f"{index.session_of(deed.key).id}:{deed.step}") for deed, text in found[:MAX_TOLD]
    ]


def _wording(deed: Done) -> str:
    if deed.act is Act.RESTORED:
        return "Restored from git, if tracked" if deed.path.endswith("/") else "Restored from git"
    return "Removed" if deed.act is Act.REMOVED else "Changed back"


def _revert(index: Index, commit: Done) -> Done | None:
    """A commit is known by its subject, so no other may have the same one. To apply it again counts as another."""
    same = index.deeds_on([commit.path], commit.key, 3)
    return same[1] if len(same) == 2 and same[0] == commit and same[1].act is Act.REVERTED else None


def _undoer(index: Index, own: list[Done], stop: int, turn_end: int, restores: bool) -> Done | None:
    """What took back all of these changes to one file, unless they may have been made again.

    `restores` says that their session goes on to restore some file.
    """
    last, path = own[-1], own[-1].path
    # A hidden folder may hold another worktree, whose work outlives it, or what git ignores.
    folders = () if "/." in f"/{path}" else PurePosixPath(path).parents
    names = [path, *(f"{folder}/" for folder in (path, *folders))]
    signs = {GONE, *(each.before for each in own[:MAX_FILES])} - {0}
    if not (restores or index.deeds_on(names, last.key, 1, last.at, signs)):
        return None
    since = index.deeds_on(names, last.key, MAX_SINCE, last.at)
    later = [each for each in since if not _same_session(each, last) or each.key >= stop]
    standing = _net(own)
    if len(since) == MAX_SINCE or not standing:
        return None
    made, undoer, is_latest = list(standing), None, True
    for deed in later:
        if undoer:
            if _may_redo(deed, undoer, made):
                standing, undoer, is_latest = list(made), None, False
        elif deed.act is Act.REMOVED:
            undoer = deed
        elif deed.act is Act.RESTORED:
            undoer = deed if is_latest and _is_discarded(index, own, deed) else None
            standing = list(made)
        else:
            # The user may have committed between two turns, and then only the later one's edits can be discarded.
            is_latest &= _same_session(deed, last) and deed.key < turn_end
            standing = [each for each in standing if not _reverses(deed, each)]
            as_before = own[0].act is Act.WRITTEN and _reverses(deed, own[0])
            undoer = deed if as_before or not standing else None
    return undoer


def _net(edits: list[Done]) -> list[Done]:
    """Without those that the next one took back."""
    left: list[Done] = []
    for edit in edits:
        if left and _reverses(edit, left[-1]):
            left.pop()
        else:
            left.append(edit)
    return left


def _reverses(deed: Done, edit: Done) -> bool:
    if deed.act is not edit.act or not edit.before or edit.before == edit.after:
        return False
    return deed.after == edit.before and (deed.act is Act.WRITTEN or deed.before == edit.after)


def _may_redo(deed: Done, undoer: Done, made: list[Done]) -> bool:
    if deed.act is Act.REMOVED:
        return False
    if undoer.act is Act.REMOVED or (deed.after > 0 and any(deed.after == each.after for each in made)):
        return True
    if deed.act is Act.RESTORED:  # A fix is taken out to see a test fail, and git puts it back.
        return undoer.act is not Act.RESTORED
    return _same_session(deed, undoer) and (deed.act is Act.WRITTEN or not deed.after)


def _is_discarded(index: Index, own: list[Done], restore: Done) -> bool:
    first = own[0]
    if not _same_session(first, restore):
        return False
    if restore.path.endswith("/") and not index.deeds_on([first.path], first.key, 1)[0].before:
        return False  # It may be a new file, which git passes over.
    between = index.deeds_between(first.step_key, restore.key, MAX_DEEDS)
    return len(between) < MAX_DEEDS and all(each.act is not Act.SAVED for each in between)


def _same_session(one: Done, other: Done) -> bool:
    return one.key >> SESSION_SHIFT == other.key >> SESSION_SHIFT
