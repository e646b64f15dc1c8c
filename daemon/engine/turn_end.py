"""The end of a turn: one more turn for the agent on evidence, and a word to the user about tests switched off."""

from context_graph.daemon.engine import interventions
from context_graph.daemon.engine.context import StepContext
from context_graph.daemon.engine.guard import checked_rules, in_full, is_armed
from context_graph.daemon.engine.records import Decision, Response
from context_graph.daemon.engine.state import MAIN
from context_graph.daemon.findings.kinds import AT_TURN_END, Kind
from context_graph.daemon.messages import nudges
from context_graph.daemon.rules.breaches import unfinished
from context_graph.daemon.rules.permission import SKIPPING, is_asked_for, wordings
from context_graph.daemon.rules.rule import Rule

BACKGROUND = "background"  # The source of a stop at which jobs are still running.


def end_turn(context: StepContext) -> None:
    if context.may_speak and not context.event.agent_id and context.agent.id == MAIN:
        _tell_of_skips(context)
        if _may_extend(context):
            _extend(context)


def _tell_of_skips(context: StepContext) -> None:
    skips = context.session.skips
    if skips.off and not context.is_muted(Kind.SKIPPED_TEST):
        text = context.effects.notice = nudges.switched_off(skips.off, skips.green)
        _record(context, Response.NOTICE, text, [Kind.SKIPPED_TEST])
    skips.off, skips.green = [], ""


def _may_extend(context: StepContext) -> bool:
    """Headless, the extra turn's last message replaces the answer."""
    event, allowed = context.event, context.settings.extend_turns
    wanted = allowed == "always" or (allowed == "attended" and event.attended)
    return wanted and not (event.extended or context.session.ledger.extended or event.source == BACKGROUND)


def _extend(context: StepContext) -> None:
    ledger, facts = context.session.ledger, {}
    for kind, finder in AT_TURN_END.items():
        if not context.is_muted(kind) and (evidence := finder.find(ledger, context.event.message)):
            facts[kind] = evidence
    if owed := _owed(context):
        facts[Kind.RULE] = f"The record does not show that a rule of the user's was kept. {in_full(owed[0])}"
    if facts:
        ledger.extended, context.effects.context = True, nudges.extension(list(facts.values()))
        context.effects.decision = Decision.EXTEND_TURN
        _record(context, Response.EXTENSION, context.effects.context, list(facts))


def _owed(context: StepContext) -> list[Rule]:
    session = context.session
    if not (
        session.ledger.edited_after(session.ledger.prompted) and is_armed(context.world, session, context.settings)
    ):
        return []
    owed = unfinished(checked_rules(context.world, session, context.outside.written(session)), session.ledger)
    return [] if owed and is_asked_for(wordings(*SKIPPING), session.guard.request) else owed


def _record(context: StepContext, response: Response, text: str, kinds: list[Kind]) -> None:
    """Both may come in one reply, and then share its one receipt."""
    name = f"{context.session.id}#{context.session.steps}"
    interventions.record(context, name, response, text, kinds, loop_id=name)
