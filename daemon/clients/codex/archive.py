"""Where Codex keeps its transcripts, and what lies beside them.

A session has several if it had subagents, or was rewound: it goes on in a new one, which says where it left off.
"""

import os
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from context_graph.daemon.clients.archive import Archived, first_folder, first_records
from context_graph.daemon.clients.client import ALL_TURNS
from context_graph.daemon.clients.codex.origin import Origin, origin_of
from context_graph.daemon.clients.codex.places import user_folder
from context_graph.daemon.clients.fields import object_at, text_at
from context_graph.daemon.lazy import lazy

_FOLDERS = ("sessions", "archived_sessions")
_NAME = lazy(r"rollout-\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d-([\w-]+?)(_[\w-]+)?\.jsonl(?:\.zst)?")


def archive_folder() -> Path:
    return Path(user_folder(), "sessions")


def archived_sessions() -> Iterator[Archived]:
    return (Archived(path, first_folder(path)) for path in _transcripts(Path(user_folder())))


def later_files(transcript: str) -> list[str]:
    """From a session's first transcript, its others in the order in which they were begun."""
    path = Path(transcript)
    home = next((folder.parent for folder in path.parents if folder.name in _FOLDERS), None)
    if not (home and (name := _NAME.fullmatch(path.name))) or name[2]:
        return []
    return _later_by_session(home).get(name[1], [])


def undone_turn(transcript: str) -> str:
    """The id of the first turn that was taken back by the rewind with which this transcript begins."""
    own = Path(transcript)
    if not _follows_rewind(own):
        return ""
    if not (base := _origin(own).base):
        items = (object_at(record.get("payload"), "item") for record in first_records(own))
        is_new = _origin(own).starts_over and not any(item.get("type") == "UserMessage" for item in items)
        return ALL_TURNS if is_new else ""
    for path in Path(user_folder(transcript)).glob("sessions/*/*/*/rollout-*.jsonl"):
        if not path.stem.endswith(base.name):
            continue
        for body in (object_at(record, "payload") for record in first_records(path, base.offset)):
            if body.get("type") == "task_started":
                return text_at(body, "turn_id")
    return ""


def forked_from(transcript: str) -> str:
    return _origin(Path(transcript)).forked_from


def is_held(transcript: str) -> bool | None:
    """The one process that has a session open keeps a file to say so. Older releases keep none."""
    name, locks = _NAME.fullmatch(os.path.basename(transcript)), f"{user_folder(transcript)}/thread-writer-locks"
    return os.path.exists(f"{locks}/{name[1]}.lock") if name and os.path.isdir(locks) else None


def _transcripts(home: Path) -> list[Path]:
    """One that is being packed or unpacked is there twice."""
    found = {path for folder in _FOLDERS for path in (home / folder).rglob("rollout-*.jsonl*")}
    kept = (path for path in found if path.suffix in (".jsonl", ".zst") and path.with_suffix("") not in found)
    return sorted(kept, key=lambda path: path.name)


@lru_cache(1)
def _later_by_session(home: Path) -> dict[str, list[str]]:
    later = defaultdict(list)
    for path in _transcripts(home):
        if (origin := _origin(path)).agent_id or _follows_rewind(path):
            later[origin.session_id].append(str(path))
    return later


def _follows_rewind(path: Path) -> bool:
    return bool((name := _NAME.fullmatch(path.name)) and name[2])


def _origin(path: Path) -> Origin:
    return origin_of(object_at(next(first_records(path), None), "payload"))
