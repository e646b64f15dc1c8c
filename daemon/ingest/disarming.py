"""Calls whose edits would take a checked rule out of its file, or our hooks out of the client's settings."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import PurePath

from context_graph.daemon.calls.facts import Act, Facts, facts_of
from context_graph.daemon.events.proposal import Proposal
from context_graph.daemon.ingest.instruction_files import contents
from context_graph.daemon.ingest.rule_cache import ProjectRules
from context_graph.daemon.lazy import lazy
from context_graph.daemon.rules.disarming import Disarming, rewrite_wordings, switch_wordings
from context_graph.daemon.rules.permission import wordings
from context_graph.daemon.rules.rule import Rule

_OUR_HOOKS = lazy(r"context-graph-cli|hooks/launch\.py")
_OUR_SWITCHES = lazy(r"guard\W{1,6}false|mode\W{1,6}observe")
_DELETION = lazy(r"(?:(\d{1,6})(?:,(\d{1,6}|\$))?|/(.{1,200})/)d")


def disarming_by(
    proposal: Proposal, written: ProjectRules, folders: list[str], in_force: list[Rule], config: str
) -> Disarming | None:
    """The call's edits are made to copies, and the rules are read from those."""
    site, places, facts = written.site, written.places, facts_of(proposal)
    settings = [f"{site.user_folder}/{name}" for name in places.user_settings]
    settings += [f"{site.project}/{name}" for name in places.settings]
    changes = [touch for touch in facts.touches if touch.act in (Act.EDIT, Act.CREATE, Act.REMOVE)]
    ours = (
        {config, *settings, *(path for each in folders for path in written.readings[each].stamps)} if changes else set()
    )
    instead: dict[str, bytes | None] = {}
    for touch in changes:
        real = os.path.realpath(os.path.join(site.project, os.path.expanduser(touch.path)))
        if touch.act is Act.REMOVE and (real in ours or any(path.startswith(f"{real}/") for path in ours)):
            instead[real] = None
        elif real in ours and touch.act is not Act.REMOVE:
            before = (instead.get(real) or _on_disk(real) or b"").decode(errors="replace").replace("\r\n", "\n")
            instead[real] = _after(before, touch.path, touch.act, facts).encode(errors="replace")
    if not instead:
        return None
    for path in (config, *settings):
        switch = _OUR_SWITCHES if path == config else re.compile(places.hooks_off)
        for before, after in _versions(path, instead):
            switched = (switch.search(after) or switch.search(proposal.command)) and not switch.search(before)
            if switched or len(_OUR_HOOKS.findall(after)) < len(_OUR_HOOKS.findall(before)):
                return Disarming([], switch_wordings() + wordings("disable hook", "remove hook", "turn hook"))
    if (after_edits := written.read_with(folders, instead)).pending:
        return None
    left = {(rule.folder, rule.globs, check) for rule in after_edits.rules for check in rule.checks}
    filed = {rule for folder in folders for rule in written.read(folder).checked}
    lost = [
        rule
        for rule in in_force
        if rule in filed and any((rule.folder, rule.globs, c) not in left for c in rule.checks)
    ]
    names = [PurePath(name).name for name in (*instead, *(rule.source.rpartition(":")[0] for rule in lost))]
    return Disarming(lost, rewrite_wordings(names)) if lost else None


def _versions(path: str, instead: dict[str, bytes | None]) -> Iterator[tuple[str, str]]:
    for changed, data in instead.items():
        if PurePath(os.path.realpath(path)).is_relative_to(changed):
            yield (_on_disk(path) or b"").decode(errors="replace"), (data or b"").decode(errors="replace")


def _after(text: str, path: str, act: Act, facts: Facts) -> str:
    """A file's text after the call. What a command does not show is taken to stay, unless it writes the file anew."""
    changes = [(each.before, each.after) for each in facts.texts if each.path == path]
    if act is Act.CREATE:
        return "\n".join(after for _, after in changes)
    for before, after in changes:
        text = text.replace(before, after) if before else f"{text}\n{after}"
    scripts = (word for run in facts.runs if run.form.name in ("sed", "gsed") for word in run.words)
    for first, last, pattern in (found.groups("") for found in map(_DELETION.fullmatch, scripts) if found):
        lines = list(enumerate(text.split("\n"), 1))
        span = range(int(first), (len(lines) if last == "$" else int(last or first)) + 1) if first else ()
        piece = max(re.split(r"\.\*|[$^]", pattern.replace("\\", "")), key=len)
        text = "\n".join(line for number, line in lines if number not in span and not (piece and piece in line))
    return text


def _on_disk(path: str) -> bytes | None:
    with suppress(OSError):
        return contents(path)
    return None
