"""What each event tells the guard: the rules that a prompt sets or ends, what the user asks for, what has run."""

from context_graph.daemon.engine.context import StepContext
from context_graph.daemon.engine.state import MAIN
from context_graph.daemon.events.event import Outcome
from context_graph.daemon.events.kinds import CallKind, Occasion
from context_graph.daemon.rules.english.lifts import ends, is_for_good, opposes
from context_graph.daemon.rules.from_prompt import Heard, take_rules
from context_graph.daemon.rules.guard_state import end_turn, hear_answer, hear_prompt
from context_graph.daemon.rules.instructions import typed_rule
from context_graph.daemon.rules.stored_rules import note_given, take_back
from context_graph.daemon.rules.trail import follow
from context_graph.daemon.text.quoting import PREFIX, quote

MAX_SHOWN = 100


def keep_up(context: StepContext) -> None:
    """It follows the event's own handler, so the digest already holds the rules of this prompt."""
    event, conduct = context.event, context.session.conduct
    if context.request.restore is not None:
        context.effects.shared = True
        take_back(context.repository.book, context.session.id, context.session.digest.rules)
    if call := event.call:
        follow(conduct.trail, call, event.project)
        if call.kind in (CallKind.PLAN, CallKind.QUESTION) and call.outcome is Outcome.OK:
            hear_answer(conduct, call.note)
    elif event.agent_id != MAIN:
        return
    elif event.name in (Occasion.STOP, Occasion.INTERRUPT):
        end_turn(conduct, event.message)
    elif event.name == Occasion.PROMPT and event.prompt:
        heard = take_rules(event.prompt, [], event.pasted)
        hear_prompt(conduct, event.prompt, heard.rest, heard.lifts)
        lasting = [] if context.request.learned or context.session.outer else _revise_book(context, heard)
        if heard.given and context.may_speak:
            context.effects.notice = f"{context.effects.notice}\n{_taken(heard.given, lasting)}".strip()


def _revise_book(context: StepContext, heard: Heard) -> list[str]:
    """Returns the rules of this prompt that now last."""
    book = context.repository.book
    hard = {rule.text for rule in book.hard}

    def is_over(text: str) -> bool:
        lifted = any(ends(lift, text) for lift in heard.lifts if is_for_good(lift))
        return text not in hard and (lifted or any(opposes(new, text) for new in heard.given))

    if heard.lifts or heard.given:
        context.effects.shared = True
        book.given = [each for each in book.given if not is_over(each.text)]
    return [text for text in heard.given if note_given(book, text, context.session.id)]


def _taken(given: list[str], lasting: list[str]) -> str:
    text = (lasting or given)[0]
    extent = "this repository" if lasting else "this session"
    manner = "checked" if typed_rule(text).checks else "remembered"
    more = f", and {len(given) - 1} more" if given[1:] else ""
    return f"{PREFIX} Rule taken for {extent}: {quote(text, MAX_SHOWN)} ({manner}){more}."
