"""What one agent is working towards, and how its latest calls bear on that."""

from msgspec import Struct

from context_graph.daemon.watch.events import Event
from context_graph.daemon.watch.lexicon import Lexicon
from context_graph.daemon.watch.reading import Finding, Kind, Measure

WINDOW, MAX_TERMS = 10, 1200


class Goal(Struct):
    known: dict[str, int] = {}
    recent: list[bool] = []
    unfolded: list[str] = []


class Bearing(Struct, frozen=True):
    terms: Measure = Measure()
    symbols: Measure = Measure()
    files: Measure = Measure()
    area: Measure = Measure()
    tasks: Measure = Measure()
    drift: Finding | None = None


def follow(goal: Goal, event: Event, lexicon: Lexicon) -> Bearing:
    """Take in one prompt or call."""
    if event.prompt:
        goal.known.update(dict.fromkeys(event.prompt_terms.words + event.prompt_terms.symbols, 1))
        goal.recent = []
    if event.call is None or not goal.known:
        return Bearing()
    names = event.call.input_terms.symbols + event.call.input_terms.files
    connected = len(goal.recent) < 5 or 4 * sum(name in goal.known for name in names) >= len(names)
    if names:
        goal.recent = [*goal.recent[1 - WINDOW :], connected]
    if connected and names:
        fresh = names + event.call.result_terms.symbols + event.call.result_terms.files
        goal.unfolded = (goal.unfolded + [name for name in fresh if name not in goal.known])[-MAX_TERMS:]
        goal.known = dict(list((goal.known | dict.fromkeys(fresh, 1)).items())[-MAX_TERMS:])
    if len(goal.recent) < WINDOW or any(goal.recent):
        return Bearing()
    evidence = f"The last {WINDOW} calls share few names with the goal."
    return Bearing(terms=Measure(0.0, evidence), drift=Finding(Kind.DRIFT, evidence))
