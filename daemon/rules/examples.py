"""Running an entry's `stops` and `allows`. They are only read, as the guard reads a call."""

import re
from collections.abc import Iterator

from context_graph.daemon.calls.facts import facts_of
from context_graph.daemon.calls.record import fill_command
from context_graph.daemon.events.event import Call
from context_graph.daemon.events.kinds import CallKind
from context_graph.daemon.events.proposal import Proposal
from context_graph.daemon.ledger.ledger import Edit, Ledger
from context_graph.daemon.rules.breaches import breaches, due_reminders, unfinished
from context_graph.daemon.rules.checks.before import Before
from context_graph.daemon.rules.checks.moments import FINISH
from context_graph.daemon.rules.checks.together import Together
from context_graph.daemon.rules.rule import Rule
from context_graph.daemon.rules.team import Entry, Example

PROJECT = "/project"


def failures(entry: Entry) -> Iterator[str]:
    yield from (f"does not stop: {_shown(each)}" for each in entry.stops if not is_met(entry.rule, each))
    yield from (f"stops what it should allow: {_shown(each)}" for each in entry.allows if is_met(entry.rule, each))


def is_met(rule: Rule, example: Example) -> bool:
    """Whether the rule stops the last call, or for a reminder, is quoted at it."""
    *earlier, last = [example] if isinstance(example, str) else example or [""]
    ledger, cwd = after_an_edit(rule) if isinstance(example, str) else Ledger(), PROJECT
    for command in earlier:
        call = Call("shell", kind=CallKind.SHELL)
        fill_command(call, command, cwd, PROJECT)
        ledger.take(call, 0, PROJECT)
    if last == FINISH:
        return bool(unfinished([rule], ledger))
    proposal = Proposal(CallKind.SHELL, PROJECT, cwd, last)
    return bool(breaches([rule], proposal, ledger) or due_reminders([rule], facts_of(proposal)))


def after_an_edit(rule: Rule) -> Ledger:
    """A line on its own comes just after a change that the rule is about."""
    globs = [(check.globs or ("code.py",))[0] for check in rule.checks if isinstance(check, Before | Together)]
    paths = (re.sub(r"\{([^,}]*)[^}]*\}", r"\1", glob).replace("**", "a").replace("*", "a") for glob in globs)
    return Ledger(step=1, edits={f"{rule.folder}/{path}".lstrip("/"): Edit(1, 1) for path in paths})


def _shown(example: Example) -> str:
    return example if isinstance(example, str) else " → ".join(example)
