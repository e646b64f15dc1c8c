"""Holding a call against rules."""

from collections.abc import Iterable
from typing import NamedTuple

from context_graph.daemon.calls.facts import Facts, facts_of
from context_graph.daemon.events.proposal import Proposal
from context_graph.daemon.ledger.ledger import Ledger
from context_graph.daemon.rules.checks.inquiry import Inquiry
from context_graph.daemon.rules.checks.reminder import Reminder
from context_graph.daemon.rules.permission import Wordings
from context_graph.daemon.rules.rule import Rule


class Breach(NamedTuple):
    rule: Rule
    wordings: Wordings  # How a user would ask for this call. It may hold words of the call, so it is not stored.


def unfinished(rules: Iterable[Rule], ledger: Ledger) -> list[Rule]:
    """Those that the agent would break by ending its turn now."""
    inquiry = Inquiry(Facts(), ledger, finishing=True)
    return [rule for rule in rules if any(True for check in rule.checks for _ in check.breaks(inquiry, rule))]


def due_reminders(rules: Iterable[Rule], facts: Facts) -> list[Rule]:
    """`facts` are those of a call that has run."""
    inquiry = Inquiry(facts, Ledger())
    return [
        rule for rule in rules if any(isinstance(each, Reminder) and each.is_due(inquiry, rule) for each in rule.checks)
    ]


def breaches(rules: Iterable[Rule], proposal: Proposal, ledger: Ledger | None = None, branch: str = "") -> list[Breach]:
    """`branch` is the one checked out, if the caller knows."""
    ledger = ledger or Ledger()
    inquiry = Inquiry(facts_of(proposal, branch or ledger.branch), ledger)
    return [Breach(rule, words) for rule in rules for check in rule.checks for words in check.breaks(inquiry, rule)]
