"""The thirteen facets of the purpose vector, and the strain that their deficits add up to."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from msgspec import Struct

from context_graph.daemon.events.event import Check
from context_graph.daemon.findings.cycle import CYCLE_ROUNDS, cycle_in
from context_graph.daemon.findings.drift.goal import GoalMeasures
from context_graph.daemon.findings.history import Step
from context_graph.daemon.findings.reading import Measure
from context_graph.daemon.findings.signs import WASTE, named

WINDOW = 10
# So many undone edits, or checks without gain, take their facet to zero.
UNDOS, STALLS = 5, 8
# Small deficits are everyday work, and must add up to little.
STRAIN_POWER = 4

WHOLE = Measure()


class View(Struct, frozen=True):
    """What the facets are measured on."""

    steps: Sequence[Step]  # The latest, back to where a finding last cleared: that trouble is over.
    bearing: GoalMeasures
    workspace: Measure


def _short_by(count: float, of: float, evidence: str) -> Measure:
    return Measure(max(0.0, 1.0 - count / of), evidence) if count > 0 else WHOLE


def _call_novelty(view: View) -> Measure:
    asked: set[int] = set()
    again = 0
    for step in view.steps[-WINDOW:]:
        again += step.asked in asked
        if step.fresh:
            asked.clear()
        asked.add(step.asked)
    return _short_by(again, WINDOW, f"{again} of the latest calls had been made before, with no edit since")


def _result_novelty(view: View) -> Measure:
    again = len([step for step in view.steps[-WINDOW:] if step.waste == 1 and not step.failure])
    return _short_by(again, WASTE, f"{again} of the latest results had been seen before")


def _freedom_from_cycles(view: View) -> Measure:
    period, length = cycle_in(view.steps)
    evidence = f"the last {length} calls go round the same {period}"
    return _short_by(length - period - 1, CYCLE_ROUNDS * period, evidence)


def _success_rate(view: View) -> Measure:
    steps = view.steps[-WINDOW:]
    failed = len([step for step in steps if step.failure])
    return _short_by(failed, WINDOW, f"{failed} of the last {len(steps)} calls failed")


def _failure_novelty(view: View) -> Measure:
    steps = [step for step in view.steps[-WINDOW:] if step.failure and step.waste]
    if not steps:
        return WHOLE
    evidence = f"{len(steps)} of the latest failures had been seen before, the last from {named(steps[-1])}"
    return _short_by(sum(step.waste for step in steps), WASTE, evidence)


def _edits_that_stay(view: View) -> Measure:
    paths = [step.path for step in view.steps[-WINDOW:] if step.undoes]
    return _short_by(len(paths), UNDOS, f"edits undone: {len(paths)}, last in {paths[-1]}") if paths else WHOLE


def _checks_that_improve(view: View) -> Measure:
    best, stalls = Check(), 0
    for step in view.steps[-2 * WINDOW :]:
        if check := step.check:
            stalled = 0 < best.failed <= check.failed and check.passed <= best.passed
            best, stalls = (best, stalls + 1) if stalled else (check, 0)
    return _short_by(stalls, STALLS, f"{stalls + 1} checks in a row have had {best.failed} or more failures")


@dataclass(slots=True, frozen=True)
class Facet:
    name: str
    explanation: str
    weight: float  # The strain when this facet alone stands at zero. Those that yield findings weigh most.
    measure: Callable[[View], Measure]


FACETS = (
    Facet("goal_terms", "The latest calls use the words of the goal.", 0.8, lambda view: view.bearing.terms),
    Facet("goal_symbols", "They name identifiers that belong to the goal.", 0.05, lambda view: view.bearing.symbols),
    Facet("goal_files", "They touch files that belong to the goal.", 0.05, lambda view: view.bearing.files),
    Facet("area", "They stay in the part of the tree where the work has been.", 0.05, lambda view: view.bearing.area),
    Facet("open_tasks", "They bear on a task that is still open.", 0.05, lambda view: view.bearing.tasks),
    Facet("workspace", "The branch and the files are as the agent last saw them.", 0.3, lambda view: view.workspace),
    Facet("call_novelty", "A call is not made again unless something was edited.", 0.4, _call_novelty),
    Facet("result_novelty", "Results bring something that was not seen before.", 0.8, _result_novelty),
    Facet("freedom_from_cycles", "The calls do not go round in a fixed order.", 0.8, _freedom_from_cycles),
    Facet("success_rate", "Calls succeed.", 0.5, _success_rate),
    Facet("failure_novelty", "A failure does not keep coming back.", 0.8, _failure_novelty),
    Facet("edits_that_stay", "Edits are not undone.", 0.8, _edits_that_stay),
    Facet("checks_that_improve", "Failing tests and compiler errors get fewer.", 0.4, _checks_that_improve),
)
INDEX = {facet.name: index for index, facet in enumerate(FACETS)}
WORKSPACE = INDEX["workspace"]
FINDING_FACETS = [index for index, facet in enumerate(FACETS) if facet.weight >= 0.8]


def strain_of(measures: Sequence[Measure]) -> float:
    deficits = zip(FACETS, measures, strict=True)
    return min(
        1.0,
        math.fsum([facet.weight * (1.0 - each.value) ** STRAIN_POWER for facet, each in deficits if each.value < 1]),
    )
