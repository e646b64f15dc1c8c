"""From format 1 of the store and the export to format 2. No other module knows what format 1 was.

Releases wrote format 1 with more and more fields, and one store may hold records of each. So every step goes by what a
record lacks, and a record of format 2 passes unchanged. Records come as plain lists and dicts, from msgpack or JSON.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any

import msgspec

from context_graph.daemon.events.kinds import CallKind
from context_graph.daemon.prompts.conversation import TASK_CHARS, Conversation, Prompt, declare
from context_graph.daemon.prompts.kinds import PromptKind
from context_graph.daemon.prompts.surroundings import meet
from context_graph.daemon.rules.english.typed import is_declared
from context_graph.daemon.rules.instructions import typed_rule
from context_graph.daemon.secrets.text import MARK
from context_graph.daemon.shell.line import read_line
from context_graph.daemon.shell.work import CHECKS
from context_graph.daemon.store import schema
from context_graph.daemon.text.quoting import ends

Record = dict[str, Any]
Item = tuple[bytes, bytes]
Codec = Any  # msgspec.msgpack or msgspec.json.

CLAUDE = "claude"  # Format 1 left its name out.
_CALL_FIELDS = {
    "masks": "hides_exit_code",
    "asks": "answers_by_exit_code",
    "travels": "changes_revision",
    "strays": "changes_unnamed_files",
    "reassures": "reports_success",
    "alters": "changes_workspace",
    "advances": "presses_key",
}
_GROUPS = {
    "said": {name: name for name in ("interventions", "nudges", "stops", "hints", "injected", "shown")},
    "hinting": {name: name for name in ("stumbles", "told", "looked", "wrote")},
    "dreaming": {"dreams_due": "due", "dreams": "count", "dreamt_at_step": "step"},
}
_KINDS = {
    "Bash": CallKind.SHELL,
    **dict.fromkeys(("Edit", "MultiEdit", "Write", "NotebookEdit"), CallKind.EDIT),
    **dict.fromkeys(("Read", "Grep", "Glob", "LS", "NotebookRead", "WebSearch"), CallKind.LOOKUP),
    "WebFetch": CallKind.FETCH,
    **dict.fromkeys(("Agent", "Task", "EnterWorktree", "ExitWorktree"), CallKind.DELEGATE),
    "AskUserQuestion": CallKind.QUESTION,
    "ExitPlanMode": CallKind.PLAN,
}
# An intervention that does not say whether it draws on the graph does so if it holds these words.
_FROM_THE_GRAPH = (" went away ", " in other sessions:")
_BAD_SHAPE = (msgspec.DecodeError, ValueError, TypeError, KeyError, AttributeError, RecursionError)


def migrated(items: Iterable[Item], codec: Codec = msgspec.msgpack) -> Iterator[Item]:
    """The items, in the order of their keys. One that cannot be read is passed on as it is, for repair to find."""
    entry: tuple[bytes, Record] | None = None  # The last one of a log, which receipts may yet join.
    sessions: list[str] = []
    for key, data in items:
        kind, record = schema.kind_of(key), None
        if kind is schema.SUMMARY:
            sessions.append(kind.name_in(key))
        with suppress(*_BAD_SHAPE):
            if kind is schema.NOTICES:
                data = codec.encode([_notice(each, sessions) for each in codec.decode(data)])
            elif kind and kind.name in _STEPS:
                _STEPS[kind.name](plain := codec.decode(data))
                record = plain
        receipt = _receipt_in(record) if record and kind is schema.EVENT else None
        if receipt and entry and entry[1]["moment"]["session_id"] == receipt[0]:
            entry[1].setdefault("receipts", []).append(receipt)
        if receipt:
            continue
        if entry:
            yield entry[0], codec.encode(entry[1])
        entry = (key, record) if record and kind is schema.EVENT else None
        if entry is None:
            yield key, codec.encode(record) if record else data
    if entry:
        yield entry[0], codec.encode(entry[1])


def _receipt_in(entry: Record) -> list[str] | None:
    """A receipt was once logged as an event of its own."""
    event = entry["request"]["event"]
    if event.get("name") != "Receipt":
        return None
    return [event.get(name, "") for name in ("session_id", "agent_id", "source")]


def _entry(entry: Record) -> None:
    event = entry["request"]["event"]
    _name_client(event)
    if call := event.get("call"):
        _call(call)
    if restored := entry["request"].get("restore"):
        _digest(restored)
    if sent := entry["moment"].get("intervention"):
        _intervention(sent)
    entry["moment"]["session_id"] = event["session_id"]


def _call(call: Record) -> None:
    _rename(call, _CALL_FIELDS)
    if call["tool"].startswith("mcp__"):
        call.setdefault("kind", CallKind.OWN if call["tool"].startswith("mcp__context-graph__") else CallKind.EXTENSION)
    call.setdefault("kind", _KINDS.get(call["tool"], CallKind.OTHER))
    if call.get("command") and "works" not in call:
        works = read_line(call["command"]).works
        call |= {"works": sorted(works), "verifies": not CHECKS.isdisjoint(works), "changes_unnamed_files": True}


def _session(session: Record) -> None:
    _name_client(session)
    _rename(session, {"conduct": "guard"})
    for group, names in _GROUPS.items():
        if fields := {new: session.pop(old) for old, new in names.items() if old in session}:
            session[group] = fields
    for sent in session.get("said", {}).get("interventions", ()):
        _intervention(sent)
    for agent in session["agents"].values():
        _rename(agent["watch"], {"vigil": "polling"})
        for step in agent["watch"]["history"]["steps"]:
            _rename(step, _CALL_FIELDS)
    if "ledger" not in session and (unchecked := session["digest"].get("unchecked")):
        session["ledger"] = {"step": 1, "prompted": 1, "unchecked": dict.fromkeys(unchecked, 1)}
    ledger = session.setdefault("ledger", {})
    if "edits" not in ledger and "checked" not in ledger:
        _ledger(ledger, session.get("guard", {}).pop("trail", {}))
    _digest(session["digest"])


def _ledger(ledger: Record, trail: Record) -> None:
    """The guard had a trail of its own, on a count of its own. Its times are only compared with each other."""
    checked = max((run.get("step", 0) for run in ledger.get("passed", {}).values()), default=0)
    typed, unchecked = trail.get("edits", {}), ledger.pop("unchecked", {})
    checked = min([checked, *(step - 1 for step in unchecked.values())])
    last = dict.fromkeys(typed, 0) | dict.fromkeys(ledger.pop("recent", ()), checked) | unchecked
    ledger["edits"] = {path: [last[path], typed.get(path, 0)] for path in sorted(last, key=last.__getitem__)}
    ledger["checked"], ledger["step"] = checked, max(ledger.get("step", 0), trail.get("step", 0))
    ledger |= {
        new: trail[old] for old, new in (("ran", "tasks"), ("gates", "gates"), ("branch", "branch")) if old in trail
    }


def _digest(digest: Record) -> None:
    goal, remarks = digest.pop("goal", ""), digest.pop("remarks", ())
    for mirrored in ("earlier", "unchecked", "checked"):
        digest.pop(mirrored, None)
    if goal and not digest.get("conversation", {}).get("prompts"):
        conversation = digest["conversation"] = Conversation()
        declare(conversation, goal)
        for text in filter(None, remarks):
            meet(conversation.around, text)
            number = conversation.around.prompts
            conversation.prompts.append(Prompt(ends(text, TASK_CHARS), number, PromptKind.FOLLOW_UP))


def _repository(repository: Record) -> None:
    """A rule once lasted if it was typed in two sessions. Such a rule now stays only if it has a check."""
    _rename(repository, {"book": "rules"})
    rules = repository.get("rules", {})
    for given in (each for each in rules.pop("given", ()) if each.get("lasts")):
        if is_declared(given["text"]) or typed_rule(given["text"]).checks:
            # Which of two sessions declared it is not known, so forgetting one leaves it.
            rules.setdefault("declared", []).append({"text": given["text"], "sessions": given.get("sessions", [])})
        else:
            rules.setdefault("unconfirmed", []).append(given["text"])
    for rule in rules.get("hard", ()):
        if MARK in repr(rule):
            rule["checks"] = []


def _intervention(sent: Record) -> None:
    if sent.get("recalls") is None:
        sent["recalls"] = any(words in sent["text"] for words in _FROM_THE_GRAPH)


def _notice(notice: Record, sessions: list[str]) -> Record:
    """A notice once named its session only in its text."""
    named = next((name for name in sessions if name[:8] in notice["text"]), "")
    return notice | {"session_id": notice.get("session_id") or named}


def _name_client(record: Record) -> None:
    record["client"] = record.get("client") or CLAUDE


def _rename(record: Record, names: dict[str, str]) -> None:
    record |= {new: record.pop(old) for old, new in names.items() if old in record}


_STEPS: dict[str, Callable[[Record], None]] = {
    schema.EVENT.name: _entry,
    schema.STATE.name: _session,
    schema.PREVIOUS.name: _session,
    schema.SUMMARY.name: _name_client,
    schema.REPOSITORY.name: _repository,
}
