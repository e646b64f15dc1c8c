"""Methods on checks that an agent wrote: what they would have stopped, and adding one to a session."""

import asyncio
from collections.abc import Iterator
from itertools import islice
from typing import Any

from context_graph.daemon.control import replies
from context_graph.daemon.engine.state import Session
from context_graph.daemon.events.event import Call, Event, Outcome
from context_graph.daemon.events.kinds import Occasion
from context_graph.daemon.events.proposal import Proposal, Rewrite
from context_graph.daemon.ledger.ledger import Ledger
from context_graph.daemon.rules import examples, guard_state
from context_graph.daemon.rules.breaches import breaches, unfinished
from context_graph.daemon.rules.rule import Rule
from context_graph.daemon.rules.sentences import bare_words
from context_graph.daemon.rules.source import Origin, RulesError
from context_graph.daemon.rules.team import entry_of
from context_graph.daemon.secrets.text import MARK
from context_graph.daemon.service.core import Core
from context_graph.daemon.service.methods.asking import Asking, RefusalError
from context_graph.daemon.service.methods.rules import stand_in_for
from context_graph.daemon.store import schema

MAX_SESSIONS, MAX_EXAMPLES = 100, 3
MAX_ADDED, SHORTEST_QUOTE = 20, 6


async def history(asking: Asking, client: str | None = None) -> replies.RuleHistory:
    """As if no prompt had asked for anything. The store holds no text of edits, so rules on that stop none."""
    core, asker = asking.core, stand_in_for(asking, client)
    rules = [rule for rule in (await core.rule_cache.read_everything(asker)).checked if rule.compiles is not None]
    own = (each for each in core.sessions.summaries() if each.repository == asker.repository)
    sessions, stops = list(islice(own, MAX_SESSIONS)), dict[str, list[str]]()
    for summary in reversed(sessions):
        events = (entry.request.event for entry in core.store.records(schema.EVENT, summary.session_id))
        for rule, what in _stops_in(events, rules, summary.project):
            stops.setdefault(rule.key, []).append(what)
        await asyncio.sleep(0)
        if not core.usable:
            raise RefusalError("The store is closed for upkeep. Ask again in a moment.")
    return {
        "sessions": len(sessions),
        "calls": sum(summary.calls for summary in sessions),
        "stops": {
            key: {"count": len(calls), "examples": list(dict.fromkeys(reversed(calls)))[:MAX_EXAMPLES]}
            for key, calls in stops.items()
        },
    }


def add_check(asking: Asking, quote: str, check: dict[str, Any]) -> replies.AddedCheck:
    """It stands beside every other rule and replaces none, so it can only tighten."""
    core, session, text = asking.core, asking.session(), " ".join(quote.split())
    if not _was_typed(core, session, text):
        raise RefusalError("The user has not typed these words in this session. Quote the sentence exactly.")
    try:
        entry = entry_of({**check, "text": text}, Origin.PROMPT.value, Origin.PROMPT)
    except RulesError as error:
        raise RefusalError(f"The check was not added. {str(error).partition(': ')[2]}.") from error
    if failures := list(examples.failures(entry)):
        raise RefusalError(f"The check was not added, as it {failures[0]}")
    if core.redact(written := repr(check)) != written or MARK in text:
        raise RefusalError("The check was not added, since a part of it looks like a secret.")
    own = session.own_rules
    earlier = next((rule for rule in own.added if rule.key == entry.rule.key), None)
    if earlier is None and len(own.added) >= MAX_ADDED:
        raise RefusalError(f"A session has at most {MAX_ADDED} added checks.")
    checks = tuple(dict.fromkeys([*(earlier.checks if earlier else ()), *entry.rule.checks]))
    rule = Rule(text, Origin.PROMPT.value, folder=entry.rule.folder, checks=checks)
    own.added = [*(each for each in own.added if each is not earlier), rule]
    own.untold.append(rule.key)
    guard_state.retract(session.guard, text)
    core.amend(session)
    return {"id": rule.key, "meaning": rule.meaning}


def _was_typed(core: Core, session: Session, text: str) -> bool:
    """The prompts of a run that an agent started are that agent's."""
    if session.outer or len(words := bare_words(text)) < SHORTEST_QUOTE:
        return False
    events = (entry.request.event for entry in core.store.records(schema.EVENT, session.id, reverse=True))
    typed = (part for event in events if event.name == Occasion.PROMPT and not event.agent_id for part in _own(event))
    return any(words.strip() in bare_words.__wrapped__(part) for part in typed)


def _own(event: Event) -> list[str]:
    """The parts of a prompt that were not pasted."""
    edges = [0, *(edge for span in sorted(event.pasted) for edge in span), len(event.prompt)]
    return [event.prompt[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]


def _stops_in(events: Iterator[Event], rules: list[Rule], project: str) -> Iterator[tuple[Rule, str]]:
    ledger = Ledger()
    for event in events:
        if event.name == Occasion.PROMPT and event.prompt and not event.agent_id:
            ledger.hear("", new_task=False, again=False)
        elif event.name == Occasion.STOP:
            yield from ((rule, "the end of a turn") for rule in unfinished(rules, ledger))
        elif (call := event.call) and call.outcome is not Outcome.REJECTED:
            broken = dict.fromkeys(breach.rule for breach in breaches(rules, _proposal_of(call, project), ledger))
            yield from ((rule, call.summary) for rule in broken)
            ledger.take(call, event.at, project)


def _proposal_of(call: Call, project: str) -> Proposal:
    if call.command:
        return Proposal(call.kind, project, project, call.command)
    return Proposal(call.kind, project, project, reads=tuple(call.reads), rewrites=tuple(map(Rewrite, call.writes)))
