"""It is still broken: a finding that outlives prompts, with a feedback loop of its own.

The user's word opens it, or a failure or an edit that comes back prompt after prompt. A run that shows the failure
gone closes it, and so does a user who has seen the next attempt and complains no more. It never goes to the user,
who knows.
"""

from context_graph.daemon.engine import feedback, interventions
from context_graph.daemon.engine.context import Turn
from context_graph.daemon.engine.records import Arm, Loop, Response
from context_graph.daemon.engine.state import MAIN, Complaint, Session, Trouble
from context_graph.daemon.events.event import Call, Outcome
from context_graph.daemon.findings.attempts import RECURRENCES
from context_graph.daemon.findings.reading import Finding, Kind, Reading
from context_graph.daemon.messages import nudges
from context_graph.daemon.prompts.kinds import PromptKind

MAX_QUIET = 3  # Prompts with no complaint, after which the user has evidently moved on.
MOST_STEPS = 3


def hear(turn: Turn) -> None:
    """Take in a prompt that the digest has read, before the facets are measured."""
    session, heard, prompt = turn.session, turn.session.digest.heard, turn.event.prompt
    last = session.attempts.all[-1] if session.attempts.all else None
    complains = heard in (PromptKind.COMPLAINT, PromptKind.AGAIN)
    if complaint := session.complaint:
        complaint.due, complaint.told, complaint.quiet = "", False, 0 if complains else complaint.quiet + 1
        tried = bool(last and last.files and not last.failures)
        if heard is PromptKind.TASK or complaint.quiet >= MAX_QUIET or (tried and not complains):
            turn.effects.loops += close(session, turn.event.at, mended=tried)
            session.main.identity.settle()
    session.attempts.hear(prompt, opens=heard in (PromptKind.TASK, PromptKind.COMPLAINT), complained=complains)
    if heard is PromptKind.AGAIN and session.calls:
        text = nudges.attempts_so_far(session.attempts.thread(), session.ledger.reproduction)
        _raise(turn, Finding(Kind.STILL_BROKEN, nudges.reported_again(prompt)), text)


def take(turn: Turn, call: Call) -> None:
    """Take in any agent's call that the ledger has, before the facets are measured."""
    session, complaint = turn.session, turn.session.complaint
    if complaint and call.outcome is Outcome.OK and _shows_it_gone(turn, call):
        turn.effects.loops += close(session, turn.event.at, mended=True)
        complaint = None
    session.attempts.take(call, turn.event.at)
    quiet = complaint and (complaint.told or complaint.trouble.nudges >= interventions.MAX_NUDGES)
    if turn.agent.id == MAIN and not quiet and session.attempts.is_stuck(call):
        evidence = nudges.came_back(call, RECURRENCES)
        text = nudges.attempts_so_far(session.attempts.thread(), session.ledger.reproduction, evidence)
        _raise(turn, Finding(Kind.STILL_BROKEN, evidence, call.failure), text)


def weigh(turn: Turn, reading: Reading) -> None:
    """The evidence has built up over several turns, so r need not wait for further calls to show it."""
    complaint, identity = turn.session.complaint, turn.agent.identity
    for _ in range(MOST_STEPS if complaint and complaint.due and turn.agent.id == MAIN else 0):
        if identity.ic >= interventions.NUDGE_BELOW:
            identity.step(reading.vector, reading.strain, reading.accuracy)


def respond(turn: Turn) -> None:
    """The user sets the pace here, so no cooldown applies."""
    complaint = turn.session.complaint
    if not (complaint and complaint.due and turn.agent.id == MAIN and turn.may_speak) or turn.effects.intervention:
        return
    trouble, finding = complaint.trouble, turn.agent.watch.lasting
    waiting = trouble.offered and turn.session.clock - trouble.offered_clock < interventions.RECEIPT_PATIENCE
    if finding is None or turn.is_muted(finding.kind) or (waiting and not turn.event.prompt):
        return
    if trouble.decided_call is None:
        interventions._decide(turn, trouble, finding)
    if trouble.loop.arm is not Arm.WITHHELD:
        turn.effects.context = complaint.due
        interventions._send(turn, trouble, Response.NUDGE, complaint.due, [finding])


def close(session: Session, at: float, *, mended: bool) -> list[Loop]:
    if session.complaint is None:
        return []
    trouble, loop = session.complaint.trouble, session.complaint.trouble.loop
    feedback._count_calls(session.main, trouble)
    loop.recovered = mended
    if feedback.is_open(loop):
        end = feedback.after(loop, at)
        loop.cycle = (
            loop.cycle.adapted(f"cleared {loop.kind}", end) if mended and loop.nudges else loop.cycle.abandoned(end)
        )
    session.complaint = session.main.watch.lasting = None
    return [loop]


def _raise(turn: Turn, finding: Finding, text: str) -> None:
    session = turn.session
    if session.complaint is None:
        loop = feedback._new_loop(turn, finding, turn.event.at, "+")
        session.complaint = Complaint(Trouble(loop, session.clock))
        turn.effects.loops.append(loop)
    session.complaint.due, session.complaint.told, session.main.watch.lasting = text, True, finding


def _shows_it_gone(turn: Turn, call: Call) -> bool:
    """Whether a run that had failed now goes well, after an edit. Checks that always passed show nothing."""
    attempts, given = turn.session.attempts, turn.session.ledger.reproduction
    if not (call.runs and attempts.all and attempts.all[-1].files):
        return False
    if given and given.is_spelt_in(call):
        return True
    thread, finding = attempts.thread(), turn.session.main.watch.lasting
    if finding and finding.failure:
        return any(attempt.failures.get(finding.failure.signature) == call.input_digest for attempt in thread)
    return any(attempt.reproduced and attempt.reproduced.asked == call.input_digest for attempt in thread[-2:])
