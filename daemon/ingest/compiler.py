"""Compiling instruction files in a thread, so that no hook waits for a long one."""

import os
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor

from msgspec.structs import replace

from context_graph.daemon.bounded import note
from context_graph.daemon.rules.checks.files import Files
from context_graph.daemon.rules.globs import fits
from context_graph.daemon.rules.instructions import Instructions, read_instructions
from context_graph.daemon.rules.rule import Rule, without_false_checks
from context_graph.daemon.rules.source import Origin
from context_graph.daemon.rules.team import TEAM_FILE, read_team_rules

MAX_KEPT = 400  # Files. One reading has at most half as many.
_THREAD = ThreadPoolExecutor(1, "rules")

Source = tuple[bytes, str, Origin, str]  # A file's content, its name, whose it is, and the folder in which it holds.


class Compiler:
    def __init__(self, redact: Callable[[str], str]) -> None:
        self._redact = redact
        self._files: dict[Source, Future[Instructions] | Instructions] = {}

    def compile(self, source: Source, patience: float | None) -> Instructions | None:
        """None if it takes longer than this many seconds. The work goes on, and a later call has its result."""
        found = self._files.get(source) or _THREAD.submit(_ready, *source)
        note(self._files, source, found, MAX_KEPT)
        if isinstance(found, Future):
            try:
                rules, imports = found.result(patience)
            except TimeoutError:
                return None
            found = self._files[source] = Instructions([*map(self._redacted, rules)], imports)
        return found

    def _redacted(self, rule: Rule) -> Rule:
        """The redactor is not made for threads, so this is done by the caller's."""
        text, lead = self._redact(rule.text), self._redact(rule.lead)
        return (
            rule
            if (text, lead) == (rule.text, rule.lead)
            else without_false_checks(replace(rule, text=text, lead=lead))
        )


def _ready(data: bytes, name: str, origin: Origin, folder: str) -> Instructions:
    """With the first of its globs matched once, which loads the library that a call would else wait for."""
    found = _compile(data, name, origin, folder)
    if barred := next((check for rule in found.rules for check in rule.checks if isinstance(check, Files)), None):
        fits(name, barred.globs)
    return found


def _compile(data: bytes, name: str, origin: Origin, folder: str) -> Instructions:
    if name.endswith(os.path.basename(TEAM_FILE)):
        return Instructions(read_team_rules(data, name, origin), [])
    return read_instructions(data, name, origin, folder)
