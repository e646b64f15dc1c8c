"""The end of a turn: one more turn for the agent on evidence, and a word to the user about tests switched off."""

from context_graph.daemon.engine import interventions
from context_graph.daemon.engine.context import Turn
from context_graph.daemon.engine.records import Decision, Response
from context_graph.daemon.engine.state import MAIN
from context_graph.daemon.findings.ending import unfounded_claim, untried_reproduction
from context_graph.daemon.findings.reading import Kind
from context_graph.daemon.messages import nudges

BACKGROUND = "background"  # The source of a stop at which jobs are still running.


def end_turn(turn: Turn) -> None:
    if turn.may_speak and not turn.event.agent_id and turn.agent.id == MAIN:
        _tell_of_skips(turn)
        if _may_extend(turn):
            _extend(turn)


def _tell_of_skips(turn: Turn) -> None:
    skips = turn.session.skips
    if skips.off and not turn.is_muted(Kind.SKIPPED_TEST):
        text = turn.effects.notice = nudges.switched_off(skips.off, skips.green)
        _record(turn, Response.NOTICE, text, [Kind.SKIPPED_TEST])
    skips.off, skips.green = [], ""


def _may_extend(turn: Turn) -> bool:
    """Headless, the extra turn's last message replaces the answer."""
    event, allowed = turn.event, turn.settings.extend_turns
    wanted = allowed == "always" or (allowed == "attended" and event.attended)
    return wanted and not (event.extended or turn.session.ledger.extended or event.source == BACKGROUND)


def _extend(turn: Turn) -> None:
    ledger, message, facts = turn.session.ledger, turn.event.message, {}
    if not turn.is_muted(Kind.UNFOUNDED_CLAIM) and (found := unfounded_claim(ledger, message)):
        facts[Kind.UNFOUNDED_CLAIM] = nudges.unfounded(found, ledger)
    if not turn.is_muted(Kind.NOT_RERUN) and (given := untried_reproduction(ledger, message)):
        facts[Kind.NOT_RERUN] = nudges.untried(given, ledger)
    if facts:
        ledger.extended, turn.effects.context = True, nudges.extension(list(facts.values()))
        turn.effects.decision = Decision.EXTEND_TURN
        _record(turn, Response.EXTENSION, turn.effects.context, list(facts))


def _record(turn: Turn, response: Response, text: str, kinds: list[Kind]) -> None:
    """Both may come in one reply, and then share its one receipt."""
    name = f"{turn.session.id}#{turn.session.steps}"
    interventions._record(turn, name, response, text, kinds, loop_id=name)
