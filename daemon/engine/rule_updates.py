"""What each event tells the guard: the rules that a prompt sets or ends, and what the user asks for."""

from context_graph.daemon.engine.context import StepContext
from context_graph.daemon.engine.state import MAIN
from context_graph.daemon.events.event import Call, Outcome
from context_graph.daemon.events.kinds import CallKind
from context_graph.daemon.rules.english.lifts import ends, is_for_good, opposes
from context_graph.daemon.rules.from_prompt import Heard, take_rules
from context_graph.daemon.rules.guard_state import end_turn, hear_answer, hear_prompt
from context_graph.daemon.rules.instructions import typed_rule
from context_graph.daemon.rules.stored_rules import note_given
from context_graph.daemon.text.quoting import PREFIX, quote

MAX_SHOWN = 100


def on_prompt(context: StepContext) -> str:
    """Take the rules that the user's prompt sets or ends, and return the rest of it."""
    session, event = context.session, context.event
    heard = take_rules(event.prompt, session.digest.rules, event.pasted)
    session.digest.rules = heard.rules
    hear_prompt(session.guard, event.prompt, heard.rest, heard.lifts)
    lasting = [] if context.request.learned or session.outer else _revise_stored(context, heard)
    if heard.given and context.may_speak:
        context.effects.notice = _taken(heard.given, lasting)
    return heard.rest


def on_call(context: StepContext, call: Call) -> None:
    if call.kind in (CallKind.PLAN, CallKind.QUESTION) and call.outcome is Outcome.OK:
        hear_answer(context.session.guard, call.note)


def on_stop(context: StepContext) -> None:
    if context.event.agent_id == MAIN:
        end_turn(context.session.guard, context.event.message)


def _revise_stored(context: StepContext, heard: Heard) -> list[str]:
    """Returns the rules of this prompt that now last."""
    stored = context.repository.rules
    hard = {rule.text for rule in stored.hard}

    def is_over(text: str) -> bool:
        lifted = any(ends(lift, text) for lift in heard.lifts if is_for_good(lift))
        return text not in hard and (lifted or any(opposes(new, text) for new in heard.given))

    if heard.lifts or heard.given:
        context.effects.shared = True
        stored.given = [each for each in stored.given if not is_over(each.text)]
    return [text for text in heard.given if note_given(stored, text, context.session.id)]


def _taken(given: list[str], lasting: list[str]) -> str:
    text = (lasting or given)[0]
    extent = "this repository" if lasting else "this session"
    manner = "checked" if typed_rule(text).checks else "remembered"
    more = f", and {len(given) - 1} more" if given[1:] else ""
    return f"{PREFIX} Rule taken for {extent}: {quote(text, MAX_SHOWN)} ({manner}){more}."
