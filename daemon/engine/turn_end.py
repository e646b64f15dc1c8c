"""The end of a turn: one more turn for the agent on evidence, and a word to the user about tests switched off."""

import re
import shlex
from collections.abc import Collection

from context_graph.daemon.engine import interventions
from context_graph.daemon.engine.context import StepContext
from context_graph.daemon.engine.guard import checked_rules, in_full, is_armed, rules_in_force
from context_graph.daemon.engine.records import Decision, Response
from context_graph.daemon.engine.state import MAIN
from context_graph.daemon.events.kinds import CallKind
from context_graph.daemon.events.proposal import Proposal
from context_graph.daemon.findings import not_rerun, unfounded_claim
from context_graph.daemon.findings.kinds import Kind
from context_graph.daemon.lazy import lazy
from context_graph.daemon.messages import nudges
from context_graph.daemon.rules.breaches import breaches, unfinished
from context_graph.daemon.rules.checks.before import Before
from context_graph.daemon.rules.permission import SKIPPING, is_asked_for, wordings
from context_graph.daemon.rules.rule import Rule
from context_graph.daemon.shell.work import Work

BACKGROUND = "background"  # The source of a stop at which jobs are still running.

_BAN = lazy(r"(?:\b(?:never|not|no|avoid)|n['’]t) (?:\w+ ){0,2}?((?:re-?)?run|execut|commit|push|build)([^.;,]*)")
_PROVISO = lazy(r"\b(?:without|before|until|with)\b")


def end_turn(context: StepContext) -> None:
    if context.may_speak and not context.event.agent_id and context.agent.id == MAIN:
        _note_missing_rerun(context)
        _tell_of_skips(context)
        if _may_extend(context):
            _extend(context)


def _note_missing_rerun(context: StepContext) -> None:
    """For `why` alone. The agent often cannot run the user's command, or must not, and the record does not say so."""
    session = context.session
    evidence = not_rerun.find(session.ledger, context.event.message)
    if not evidence or context.is_muted(Kind.NOT_RERUN) or context.event.source == BACKGROUND:
        return
    if all(noted.text != evidence for noted in session.said.interventions):
        name = f"{session.id}#{session.steps}-unsent"
        interventions.record(context, name, Response.EXTENSION, evidence, [Kind.NOT_RERUN], loop_id=name)
        context.effects.intervention = None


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
    for found in () if context.is_muted(Kind.UNFOUNDED_CLAIM) else unfounded_claim.find(ledger, context.event.message):
        if not (_is_stopped(context, found.command) or _may_be_banned(context, found.works, found.command)):
            facts[Kind.UNFOUNDED_CLAIM] = found.evidence
            break
    if owed := [rule for rule in _owed(context) if not _demands_what_is_stopped(context, rule)]:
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
    return [] if owed and is_asked_for(wordings(*SKIPPING), session.guard.asked) else owed


def _demands_what_is_stopped(context: StepContext, rule: Rule) -> bool:
    choices = [check.commands for check in rule.checks if isinstance(check, Before) and check.commands]
    return any(
        all(_is_stopped(context, shlex.join([*each.words, *each.flags])) for each in commands) for commands in choices
    )


def _is_stopped(context: StepContext, command: str) -> bool:
    session = context.session
    rules = checked_rules(context.world, session, context.outside.written(session))
    proposal = Proposal(CallKind.SHELL, session.project, session.project, command)
    return bool(command and breaches(rules, proposal, session.ledger))


def _may_be_banned(context: StepContext, works: Collection[Work], command: str) -> bool:
    """Whether a rule with no check forbids something by the name of this work or command. A wrong guess is silence."""
    session = context.session
    names = {*works, *re.findall(r"[a-z]{3,}", command.lower())} - {"run", "git"}
    rules = rules_in_force(context.repository, session, context.outside.written(session))
    bans = (ban for rule in rules if not rule.checks for ban in _BAN.finditer(rule.quoted.lower().replace(":", "")))
    return any(
        word.removesuffix("s") in names or word in names
        for ban in bans
        if not _PROVISO.search(ban[2])
        for word in re.findall(r"[a-z]+", f"{ban[1]} {ban[2]}")
    )


def _record(context: StepContext, response: Response, text: str, kinds: list[Kind]) -> None:
    """Both may come in one reply, and then share its one receipt."""
    name = f"{context.session.id}#{context.session.steps}"
    interventions.record(context, name, response, text, kinds, loop_id=name)
