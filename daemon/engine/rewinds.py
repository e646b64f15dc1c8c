"""Turns that are not the user's present will: those taken back, and those that the agent has scheduled for itself."""

import copy

from context_graph.daemon.engine.context import StepContext
from context_graph.daemon.rules.stored_rules import withdraw

MAX_SCHEDULED = 64


def note_turns(context: StepContext) -> None:
    session, request = context.session, context.request
    if new := request.event.scheduled:
        session.scheduled = [*(mark for mark in session.scheduled if mark not in new), *new][-MAX_SCHEDULED:]
    if request.restore is not None:
        # A dream may since have moved the old traces into the graph, where they must not count twice.
        before = session.digest.rules
        traces, session.digest = session.digest.traces, copy.deepcopy(request.restore)
        session.digest.traces = traces
        session.attempts.all, session.ledger.reproduction = [], None  # Some were taken back with their prompts.
        # Only the rules of the turns that were taken back go. One that the session's own list has lost stays.
        kept = [text for text in context.repository.rules.lasting if text in session.digest.rules or text not in before]
        withdraw(context.repository.rules, session.id, but=kept)
        context.effects.shared = True
