"""It is still broken: a finding that outlives prompts, with a feedback loop of its own.

It opens when the user complains again of a problem that the agent has tried to mend, or when a failure or an edit
comes back prompt after prompt. A run that shows the failure gone closes it, and so does a user who has seen the next
attempt and complains no more. It never goes to the user, who knows.
"""

from context_graph.daemon.engine import feedback, interventions, problems
from context_graph.daemon.engine.context import StepContext
from context_graph.daemon.engine.records import Arm, Loop, Response
from context_graph.daemon.engine.state import MAIN, Complaint, Session, Trouble
from context_graph.daemon.events.event import Call, Outcome
from context_graph.daemon.findings.attempts import RECURRENCES
from context_graph.daemon.findings.kinds import Kind
from context_graph.daemon.findings.reading import Finding, Reading
from context_graph.daemon.messages import nudges
from context_graph.daemon.prompts.conversation import Prompt
from context_graph.daemon.prompts.kinds import PromptKind

MAX_QUIET = 3  # Prompts with no complaint, after which the user has evidently moved on.
MOST_STEPS = 3


def hear(context: StepContext) -> None:
    """Take in a prompt that the digest has read, before the facets are measured."""
    session, heard, prompt = context.session, context.session.digest.heard, context.event.prompt
    if problems.is_resent(prompt, session.attempts.all):
        return
    last = session.attempts.all[-1] if session.attempts.all else None
    complains = heard in (PromptKind.COMPLAINT, PromptKind.AGAIN)
    if complaint := session.complaint:
        complaint.due, complaint.told, complaint.quiet = "", False, 0 if complains else complaint.quiet + 1
        tried = bool(last and last.files and not last.failures)
        if heard is PromptKind.TASK or complaint.quiet >= MAX_QUIET or (tried and not complains):
            context.effects.loops += close(session, context.event.at, mended=tried)
            session.main.identity.settle()
    # A prompt that holds only rules is not in the conversation.
    read = next((each for each in session.digest.conversation.prompts[-1:] if each.kind is heard), Prompt(prompt))
    session.attempts.begin(attempt := problems.attempt_after(prompt, read, session.attempts.all))
    earlier = session.attempts.at_this_problem()
    same_error = any({*each.errors} & {*attempt.errors} for each in earlier)
    repeated = heard is PromptKind.AGAIN or (complains and same_error)
    if repeated and any(each.files and not each.told for each in earlier):
        for each in earlier:
            each.told = True
        # The command that the user gave last may belong to a problem that came up in between.
        latest = next(each for each in reversed(session.attempts.all) if not each.is_empty)
        text = nudges.attempts_so_far(earlier, session.ledger.reproduction if latest is earlier[-1] else None)
        _raise(context, Finding(Kind.STILL_BROKEN, nudges.reported_again(prompt, earlier[0])), text)


def take(context: StepContext, call: Call) -> None:
    """Take in any agent's call that the ledger has, before the facets are measured."""
    session, complaint = context.session, context.session.complaint
    if complaint and call.outcome is Outcome.OK and _shows_it_gone(context, call):
        context.effects.loops += close(session, context.event.at, mended=True)
        complaint = None
    session.attempts.take(call, context.event.at)
    quiet = complaint and (complaint.told or complaint.trouble.nudges >= interventions.MAX_NUDGES)
    if context.agent.id == MAIN and not quiet and (stuck := session.attempts.stuck_on(call)):
        evidence = nudges.came_back(call, RECURRENCES)
        text = nudges.attempts_so_far(stuck, session.ledger.reproduction, evidence)
        _raise(context, Finding(Kind.STILL_BROKEN, evidence, call.failure), text)


def on_stop(context: StepContext) -> None:
    if context.agent.id == MAIN and context.session.attempts.all:
        problems.end_turn(context.session.attempts.all[-1], context.event.message)


def weigh(context: StepContext, reading: Reading) -> None:
    """The evidence has built up over several turns, so r need not wait for further calls to show it."""
    complaint, identity = context.session.complaint, context.agent.identity
    for _ in range(MOST_STEPS if complaint and complaint.due and context.agent.id == MAIN else 0):
        if identity.ic >= interventions.NUDGE_BELOW:
            identity.step(reading.vector, reading.strain, reading.accuracy)


def respond(context: StepContext) -> None:
    """The user sets the pace here, so no cooldown applies."""
    complaint = context.session.complaint
    if (
        not (complaint and complaint.due and context.agent.id == MAIN and context.may_speak)
        or context.effects.intervention
    ):
        return
    trouble, finding = complaint.trouble, context.agent.watch.lasting
    waiting = trouble.offered and context.session.clock - trouble.offered_clock < interventions.RECEIPT_PATIENCE
    if finding is None or context.is_muted(finding.kind) or (waiting and not context.event.prompt):
        return
    if trouble.decided_call is None:
        interventions.decide(context, trouble, finding)
    if trouble.loop.arm is not Arm.WITHHELD:
        context.effects.context = complaint.due
        interventions.send(context, trouble, Response.NUDGE, complaint.due, [finding])


def close(session: Session, at: float, *, mended: bool) -> list[Loop]:
    if session.complaint is None:
        return []
    trouble, loop = session.complaint.trouble, session.complaint.trouble.loop
    feedback.count_calls(session.main, trouble)
    loop.recovered = mended
    if feedback.is_open(loop):
        end = feedback.after(loop, at)
        loop.cycle = (
            loop.cycle.adapted(f"cleared {loop.kind}", end) if mended and loop.nudges else loop.cycle.abandoned(end)
        )
    session.complaint = session.main.watch.lasting = None
    return [loop]


def _raise(context: StepContext, finding: Finding, text: str) -> None:
    session = context.session
    if session.complaint is None:
        loop = feedback.new_loop(context, finding, context.event.at, "+")
        session.complaint = Complaint(Trouble(loop, session.clock))
        context.effects.loops.append(loop)
    session.complaint.due, session.complaint.told, session.main.watch.lasting = text, True, finding


def _shows_it_gone(context: StepContext, call: Call) -> bool:
    """Whether a run that had failed now goes well, after an edit. Checks that always passed show nothing."""
    attempts, given = context.session.attempts, context.session.ledger.reproduction
    if not (call.runs and attempts.all and attempts.all[-1].files):
        return False
    if given and given.is_spelt_in(call):
        return True
    thread, finding = attempts.thread(), context.session.main.watch.lasting
    if finding and finding.failure:
        return any(attempt.failures.get(finding.failure.signature) == call.input_digest for attempt in thread)
    return any(attempt.reproduced and attempt.reproduced.asked == call.input_digest for attempt in thread[-2:])
