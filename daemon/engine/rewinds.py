"""Turns that are not the user's present will: those taken back, and those that the agent has scheduled for itself."""

import copy

from context_graph.daemon.engine.context import StepContext
from context_graph.daemon.rules.stored_rules import take_back

MAX_SCHEDULED = 64


def note_turns(context: StepContext) -> None:
    session, request = context.session, context.request
    if new := request.event.scheduled:
        session.scheduled = [*(mark for mark in session.scheduled if mark not in new), *new][-MAX_SCHEDULED:]
    if request.restore is not None:
        # A dream may since have moved the old traces into the graph, where they must not count twice.
        traces, session.digest = session.digest.traces, copy.deepcopy(request.restore)
        session.digest.traces = traces
        session.attempts.all, session.ledger.reproduction = [], None  # Some were taken back with their prompts.
        take_back(context.repository.rules, session.id, session.digest.rules)
        context.effects.shared = True
