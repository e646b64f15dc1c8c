"""One agent's state, and the step that takes in an event and gives a reading.

The detectors say when a pattern is there. This module decides how long its finding holds.
"""

from itertools import pairwise

from msgspec import Struct, field

from context_graph.daemon.events.event import Call, Event, Outcome
from context_graph.daemon.findings.drift.goal import Goal, follow
from context_graph.daemon.findings.drift.lexicon import Lexicon
from context_graph.daemon.findings.facets import FACETS, INDEX, View, strain_of
from context_graph.daemon.findings.forecast import Forecast
from context_graph.daemon.findings.history import History, Step
from context_graph.daemon.findings.kinds import IN_CALLS, Kind
from context_graph.daemon.findings.message import Message
from context_graph.daemon.findings.reading import Finding, Measure, Reading
from context_graph.daemon.findings.signs import EVIDENCE_LIMIT, Sign
from context_graph.daemon.findings.waiting import Polling, reruns_in
from context_graph.daemon.findings.workspace import Surroundings
from context_graph.daemon.text.excerpts import one_line

# A finding clears after as many other calls as one of its rounds took and one more, within these bounds.
LEAST_PATIENCE, MOST_PATIENCE = 2, 4
# Once cleared, the same trouble must show this often before it is found again.
RELAPSES = 2
MAX_CLEARED = 8
# The facet under a lasting finding. It holds IC near 0.6: the work in hand may be sound, so this is no crisis.
_LASTING = 0.06


class Held(Struct):
    """A finding that holds."""

    finding: Finding
    facet: str = ""
    key: int = 0
    failing: list[int] = []  # The digests of the calls that failed in it.
    checks: bool = False  # Some of them ran tests or a compiler.
    patience: int = 0  # The calls of another kind that it will still outlast.


class Watch(Struct):
    goal: Goal = field(default_factory=Goal)
    history: History = field(default_factory=History)
    polling: Polling = field(default_factory=Polling)
    surroundings: Surroundings = field(default_factory=Surroundings)
    forecast: Forecast = field(default_factory=Forecast)
    held: list[Held] = []
    cleared: list[tuple[int, int]] = []  # The key of each finding that cleared lately, and at which step.
    message: Message = field(default_factory=Message)
    lasting: Finding | None = None  # One that no prompt clears. The engine sets it, and takes it away.


def observe(watch: Watch, event: Event, lexicon: Lexicon) -> Reading:
    """Take in a prompt, a call or the workspace at the start of a session."""
    call = event.call
    watch.message.note(event)
    if event.prompt:
        # The user has spoken, and may well have asked for the same thing again.
        watch.history, watch.held, watch.cleared = History(), [], []
        watch.polling = Polling(reruns=reruns_in(event.prompt))
    waiting = _take_call(watch, call, event.at) if call else None
    watch.surroundings.look(event.workspace, call)
    steps = watch.history.after(watch.cleared[-1][1] if watch.cleared else 0)
    view = View(steps, follow(watch.goal, event, lexicon), watch.surroundings.measure)

    measures = [facet.measure(view) for facet in FACETS]
    troubles = [(held.facet, held.finding) for held in watch.held]
    if view.bearing.drift:
        troubles.append(("goal_terms", view.bearing.drift))
    if watch.lasting:
        measures[INDEX["failure_novelty"]] = Measure(_LASTING, watch.lasting.evidence)
    for facet, finding in troubles:
        measures[INDEX[facet]] = Measure(0.0, finding.evidence)
    strain = strain_of(measures)
    if call or event.prompt:
        watch.forecast.steer(strain, bool(troubles))
    findings = [finding for _, finding in troubles] + [finding for finding in (watch.lasting, waiting) if finding]
    forecast = watch.forecast
    return Reading(measures, findings, strain, forecast.accuracy, forecast.entropy, forecast.coherence)


def _take_call(watch: Watch, call: Call, at: float) -> Finding | None:
    """No wait is a step, nor an echo, nor what the user stopped or asked to repeat. Gives the finding of a wait."""
    if watch.message.echoes(call):
        return None
    excused = call.outcome is Outcome.REFUSED or watch.polling.was_asked_for(call)
    waits = not excused and watch.polling.takes(call, at)
    if waits or excused:
        _age(watch, None)
        return watch.polling.finding(call, at) if waits else None
    step = watch.history.add(call)
    watch.forecast.score(watch.history.steps)
    _age(watch, step)
    holding = {held.finding.kind: held for held in watch.held}
    for kind, finder in IN_CALLS.items():
        for detect in finder.detectors:
            if (sign := detect(watch.history)) and _counts(watch, sign):
                holding[kind] = _hold(kind, finder.facet, sign, watch.history)
                break
    watch.held = [holding[kind] for kind in IN_CALLS if kind in holding]
    _release(watch)
    return None


def _age(watch: Watch, step: Step | None) -> None:
    for held in watch.held:
        mended = step and not step.failure and (step.aim in held.failing or (held.checks and step.check))
        held.patience = 0 if mended else held.patience - 1
    if step is None:
        _release(watch)


def _release(watch: Watch) -> None:
    if over := [(held.key, watch.history.count) for held in watch.held if held.patience <= 0]:
        watch.cleared = (watch.cleared + over)[-MAX_CLEARED:]
        watch.held = [held for held in watch.held if held.patience > 0]


def _counts(watch: Watch, sign: Sign) -> bool:
    """One more look at the old failure, after trying something else, is no relapse."""
    cleared_at = dict(watch.cleared).get(sign.key, 0)
    return sum(step.number > cleared_at for step in sign.steps) >= RELAPSES


def _hold(kind: Kind, facet: str, sign: Sign, history: History) -> Held:
    failed = [step for step in sign.steps if step.failure]
    unedited = not any(step.path for step in history.after(sign.steps[0].number))
    longest_round = max(later.number - earlier.number for earlier, later in pairwise(sign.steps))
    return Held(
        Finding(kind, one_line(sign.evidence, EVIDENCE_LIMIT), history.failure if failed else None, unedited),
        facet,
        sign.key,
        failing=list({step.aim: None for step in failed}),
        checks=any(step.check for step in failed),
        patience=min(max(longest_round + 1, LEAST_PATIENCE), MOST_PATIENCE),
    )
