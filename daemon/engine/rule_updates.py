"""What each event tells the guard: the rules that a prompt sets or ends, and what the user asks for."""

from itertools import islice

from context_graph.daemon.engine.context import StepContext
from context_graph.daemon.engine.state import MAIN, holds_secret
from context_graph.daemon.events.event import Call, Outcome
from context_graph.daemon.events.kinds import CallKind
from context_graph.daemon.lazy import lazy
from context_graph.daemon.rules.english.lapses import after_go_ahead
from context_graph.daemon.rules.english.lifts import ends, is_for_good, opposes
from context_graph.daemon.rules.english.typed import is_declared
from context_graph.daemon.rules.from_prompt import MAX_RULES, Heard, take_rules
from context_graph.daemon.rules.guard_state import end_turn, hear_answer, hear_prompt
from context_graph.daemon.rules.instructions import typed_rule
from context_graph.daemon.rules.rule import Rule, why_unchecked
from context_graph.daemon.rules.stored_rules import MAX_DECLARED, declare
from context_graph.daemon.secrets.text import MARK
from context_graph.daemon.text.ids import short_id
from context_graph.daemon.text.quoting import PREFIX, clip, plain, quote

MAX_SHOWN, MAX_LINES = 100, 3
MAX_ANNOUNCED = 200
_DECLARES = lazy(r"(?i)[\s*_]*(?:new )?rule(?: \d+)?[*_]*:")  # Only a prompt that opens so makes a rule last.


def on_prompt(context: StepContext) -> str:
    """Take the rules that the user's prompt sets or ends, and return the rest of it."""
    session, event = context.session, context.event
    heard = take_rules(event.prompt, session.digest.rules, event.pasted)
    session.digest.rules = heard.rules
    hear_prompt(session.guard, event.prompt, heard.rest, heard.lifts, defer=not context.request.is_scored)
    lines = []
    if not (context.request.learned or session.outer):
        declared = [*filter(is_declared, heard.given)] if _DECLARES.match(event.prompt) else []
        lines = _declare(context, declared) + _passing(context, heard, declared) + _overruled(context, heard)
    lines += _crowded_out([text for text in heard.crowded_out if text not in context.repository.rules.lasting])
    if context.may_speak:
        context.effects.notice = "\n".join(f"{PREFIX} {line}" for line in lines)
    return heard.rest


def tell_of_added(context: StepContext) -> None:
    own = context.session.own_rules
    if own.untold and not context.request.late:
        added = (rule for rule in own.added if rule.key in own.untold)
        lines = (
            f"{PREFIX} For {quote(rule.text, MAX_SHOWN)} the agent added a check. {_meaning(rule)}" for rule in added
        )
        context.effects.notice, own.untold = "\n".join([context.effects.notice, *lines]).strip(), []


def tell_of_secrets(context: StepContext) -> None:
    """A value that has just been taken for a secret stays in a rule, since that is a guess. The user decides."""
    session, repository = context.session, context.repository
    texts = dict.fromkeys([*session.digest.rules, *repository.standing, *(rule.text for rule in repository.rules.hard)])
    lines = (
        f"{PREFIX} A rule holds a value that now looks like a secret, and is kept as you gave it. "
        f"`cgctl rules -s {short_id(session.id)} drop {typed_rule(text).key}` erases it."
        for text in texts
        if holds_secret(context.world, context.event.secrets, text)
    )
    context.effects.notice = "\n".join([context.effects.notice, *islice(lines, MAX_LINES)]).strip()


def _meaning(rule: Rule) -> str:
    return f"{clip(plain(' '.join(rule.meaning)), 2 * MAX_SHOWN)} `cgctl rules drop {rule.key}` ends it."


def on_call(context: StepContext, call: Call) -> None:
    if call.kind in (CallKind.PLAN, CallKind.QUESTION) and call.outcome is Outcome.OK:
        hear_answer(context.session.guard, call.note)
        if call.kind is CallKind.PLAN:
            context.session.digest.rules = after_go_ahead(context.session.digest.rules)


def on_stop(context: StepContext) -> None:
    if context.event.agent_id == MAIN:
        end_turn(context.session.guard, context.event.message)


def _declare(context: StepContext, texts: list[str]) -> list[str]:
    context.effects.lasting = bool(texts)
    context.effects.shared |= bool(texts)
    taken = [text for text in texts if declare(context.repository.rules, text, context.session.id)]
    lines = _taken(taken, "this repository")
    if refused := [text for text in texts if text not in taken]:
        lines.append(
            f"This repository has {MAX_DECLARED} typed rules, so {_listed(refused)} holds only in this session. "
            "`cgctl rules drop` makes room."
        )
    return lines


def _passing(context: StepContext, heard: Heard, declared: list[str]) -> list[str]:
    """A user who types one rule in every session hears of it once."""
    stored = context.repository.rules
    new = [text for text in heard.given if text not in declared and Rule(text).key not in stored.announced]
    if new and context.may_speak:
        stored.announced = [*stored.announced, *(Rule(text).key for text in new)][-MAX_ANNOUNCED:]
        context.effects.shared = True
    return _taken(new, "this session")


def _overruled(context: StepContext, heard: Heard) -> list[str]:
    """A prompt only seems to end a lasting rule, so that rule stays, and the user is told how to end it."""
    if not (heard.lifts or heard.given):
        return []
    stored, lifts = context.repository.rules, [*filter(is_for_good, heard.lifts)]
    hard = {rule.text for rule in stored.hard}
    return [
        f"{quote(text, MAX_SHOWN)} gives way in this session only. `cgctl rules drop {typed_rule(text).key}` ends it."
        for text in stored.lasting
        if text not in hard and text not in heard.given
        if any(ends(lift, text) for lift in lifts) or any(opposes(new, text) for new in heard.given)
    ][:MAX_LINES]


def _crowded_out(texts: list[str]) -> list[str]:
    if not texts:
        return []
    return [f"A session holds at most {MAX_RULES} typed rules, and has no room for {_listed(texts)}. Use a file."]


def _taken(texts: list[str], extent: str) -> list[str]:
    if not texts:
        return []
    manner = typed_rule(texts[0]).state
    more = f", and {len(texts) - 1} more" if texts[1:] else ""
    lines = [f"Rule taken for {extent}: {quote(texts[0], MAX_SHOWN)} ({manner}){more}."]
    return lines + [why_unchecked(typed_rule(text)) for text in texts if MARK in text][:MAX_LINES]


def _listed(texts: list[str]) -> str:
    return quote(texts[0], MAX_SHOWN) + (f" and {len(texts) - 1} more" if texts[1:] else "")
