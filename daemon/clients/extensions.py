"""What the tool of an MCP server would do to files or in a shell, as far as its name and its input show."""

import shlex

from context_graph.daemon.clients.fields import PATH_LIMIT, Json, Place, leaves, objects_at
from context_graph.daemon.events.kinds import CallKind
from context_graph.daemon.events.proposal import Proposal, Rewrite
from context_graph.daemon.lazy import lazy
from context_graph.daemon.shell.line import locate
from context_graph.daemon.shell.parts import names

PREFIX = "mcp__"

_NAME_WORD = lazy(r"[A-Z]?[a-z]+")
_RUNS = names("run exec execute shell bash terminal command process")
_READS = names("read view cat")
_ASKS = names("get list find search preview check")
_MOVES = names("move rename")
_REMOVES = names("delete remove")
_WRITES = names("write create save")
_EDITS = names("edit replace insert append patch update modify apply")
_WHOLE = names("file files directory folder")
# Keys, in lower case and without underscores.
_FILES = names("filepath relativepath absolutepath pathinproject notebookpath targetfile filename file files")
_SOURCES = names("source sourcepath src oldpath from")
_TARGETS = names("destination destinationpath dest target targetpath newpath to")
_OLD = names("oldstring oldtext oldstr old search find needle")
_NEW = names("newstring newtext newstr new content contents text filetext body code replacement replace repl")
_FOLDERS = names("cwd workdir workingdirectory directory")
_REMOTE = names("owner repo repository url bucket host hostname server container containerid pod sandboxid projectid")


def extension_proposal(tool: str, given: Json, place: Place) -> Proposal:
    verbs = [word.lower() for word in _NAME_WORD.findall(tool.rpartition("__")[2])]
    fields = _fields(given)
    remote = any(key in _REMOTE for key, _ in fields) or "ssh" in tool
    if not _RUNS.isdisjoint(verbs) and (command := " ".join(_values(fields, names("command cmd")))):
        command = " ".join([command, *map(shlex.quote, _values(fields, names("args")))])
        cwd = locate(next(iter(_values(fields, _FOLDERS)), "."), place.cwd, "")
        command = f"ssh remote {shlex.quote(command)}" if remote else command
        return Proposal(CallKind.EXTENSION, place.project, place.cwd if remote else cwd, command)

    def paths(keys: frozenset[str]) -> list[str]:
        return [locate(path[:PATH_LIMIT], place.cwd, place.project) for path in _values(fields, keys) if path]

    whole = not _WHOLE.isdisjoint(verbs)
    files = paths(_FILES | {"path", "paths"})
    if remote or any(key == "dryrun" for key, _ in fields):
        rewrites = []
    elif not _READS.isdisjoint(verbs) or ("get" in verbs and whole and not {"text", "contents"}.isdisjoint(verbs)):
        return Proposal(CallKind.EXTENSION, place.project, place.cwd, reads=tuple(files))
    elif whole and not _MOVES.isdisjoint(verbs):
        rewrites = [Rewrite(path, removes=True) for path in paths(_SOURCES) or files]
        rewrites += [Rewrite(path, whole=True) for path in paths(_TARGETS)]
    elif whole and "copy" in verbs:
        rewrites = [Rewrite(path, whole=True) for path in paths(_TARGETS)]
    elif whole and not _REMOVES.isdisjoint(verbs):
        rewrites = [Rewrite(path, removes=True) for path in files]
    elif _ASKS.isdisjoint(verbs[:1]) or "replace" in verbs:
        creates = not _WRITES.isdisjoint(verbs) and ("file" in verbs or verbs == ["write"])
        edits = not (_EDITS | _MOVES | _REMOVES).isdisjoint(verbs)
        # A `path` alone may be a route, a key or a page.
        named = files if whole or any("." in path[1:] for path in files) else paths(_FILES)
        changes = [_fields(edit) for edit in objects_at(given, "edits")] or [fields]
        rewrites = [
            Rewrite(path, "\n".join(_values(change, _OLD)), "\n".join(_values(change, _NEW)), whole=creates)
            for path in (named[:1] if creates or edits else [])
            for change in changes
        ]
    else:
        rewrites = []
    kind = CallKind.EDIT if rewrites else CallKind.EXTENSION
    return Proposal(kind, place.project, place.cwd, rewrites=tuple(rewrites))


def _fields(given: Json) -> list[tuple[str, str]]:
    return [(key.lower().replace("_", ""), text) for key, text in leaves(given)]


def _values(fields: list[tuple[str, str]], keys: frozenset[str]) -> list[str]:
    return [text for key, text in fields if key in keys]
