"""The patches of `apply_patch`, the tool that several clients give to OpenAI's models."""

from collections.abc import Iterator
from itertools import islice

from context_graph.daemon.clients.fields import PATH_LIMIT, Place
from context_graph.daemon.events.kinds import CallKind
from context_graph.daemon.events.proposal import Proposal, Rewrite
from context_graph.daemon.lazy import lazy
from context_graph.daemon.shell.line import locate

PATCH = "apply_patch"
MAX_REWRITES = 400

_FILE = lazy(r"\*\*\* (Add|Update|Delete) File: (.+)")
_MOVE = "*** Move to: "


def patch_proposal(patch: str, place: Place) -> Proposal:
    return Proposal(CallKind.EDIT, place.project, place.cwd, rewrites=tuple(_rewrites(patch, place)))


def _rewrites(patch: str, place: Place) -> Iterator[Rewrite]:
    for verb, name, lines in islice(_sections(patch), MAX_REWRITES):
        moved = lines[0].removeprefix(_MOVE) if lines and lines[0].startswith(_MOVE) else ""
        path, target = (locate(each.strip()[:PATH_LIMIT], place.cwd, place.project) for each in (name, moved or name))
        if verb == "Delete" or target != path:
            yield Rewrite(path, removes=True)
        if verb != "Delete":
            before, after = ("\n".join(line[1:] for line in lines if line[:1] in (" ", sign)) for sign in "-+")
            yield Rewrite(target, before, after, whole=verb == "Add")


def _sections(patch: str) -> Iterator[tuple[str, str, list[str]]]:
    """A heading counts however it is indented, except within an update, where that is a line of the file."""
    verb, name, lines = "", "", list[str]()
    for line in patch.replace("\r\n", "\n").split("\n"):
        if "*** " in line and (heading := _FILE.match(line if verb == "Update" else line.lstrip())):
            if verb:
                yield verb, name, lines
            verb, name, lines = heading[1], heading[2], []
        elif verb == "Update" or line.startswith("+"):
            lines.append(line)
    if verb:
        yield verb, name, lines
