"""The geometry of a session's chart. The axis counts calls, since hours of pause would squeeze the work to nothing.

An x is a percentage of the width, so that the whole chart fits any screen. A y is in pixels.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

Moment = dict[str, Any]

LEFT, RIGHT, TOP, BOTTOM = 0, 100, 34, 184
MAX_COLUMNS = 280  # Beyond this, calls share a column. It shows their lowest values, so that no dip is hidden.
MAX_TICKS, SHADES = 5, 8
MARK_SPACING = 6


class Span(NamedTuple):
    x: float
    width: float
    value: Any


class Chart:
    top, bottom = TOP, BOTTOM

    def __init__(self, calls: Sequence[Moment]) -> None:
        self._calls = calls
        self._places = {moment["call"]: place for place, moment in enumerate(calls)}
        number = min(len(calls), MAX_COLUMNS)
        self._columns = [calls[len(calls) * n // number : len(calls) * (n + 1) // number] for n in range(number)]
        self._step = (RIGHT - LEFT) / number

    def x(self, call: int, after: bool = False) -> float:
        """The middle of a call's place, or the end of it."""
        if call not in self._places:
            return LEFT
        return round(LEFT + (self._places[call] + (1 if after else 0.5)) * (RIGHT - LEFT) / len(self._calls), 2)

    def y(self, ic: float) -> float:
        return round(BOTTOM - ic * (BOTTOM - TOP), 1)

    def lines(self) -> dict[str, str]:
        """Each agent's IC as a path. The closing stroke of no length makes a lone call show as a dot."""
        points = defaultdict(list)
        for column in self._columns:
            lowest = {moment["agent_id"]: moment for moment in sorted(column, key=lambda each: -each["ic"])}
            for agent_id, moment in lowest.items():
                points[agent_id].append(f"{self.x(moment['call'])},{self.y(moment['ic'])}")
        return {agent_id: f"M{' '.join(each)}h0" for agent_id, each in points.items()}

    def findings(self) -> list[Span]:
        kinds = [{kind for moment in column for kind in moment["findings"]} for column in self._columns]
        return list(self._spans([", ".join(sorted(each - {"waiting"} or each)) for each in kinds]))

    def facet(self, index: int) -> list[Span]:
        """The stretches where a facet is low, each with its deficit."""
        lows = [min(moment["facets"][index] for moment in column) for column in self._columns]
        return list(self._spans([round((1 - low) * SHADES) / SHADES for low in lows]))

    def ticks(self) -> list[Moment]:
        least = len(self._calls) / MAX_TICKS
        scale = 10 ** max(0, math.floor(math.log10(least)))
        every = next(scale * factor for factor in (1, 2, 5, 10) if scale * factor >= least)
        return [moment for moment in self._calls if moment["call"] % every == 0]

    def spread(self, xs: Sequence[float]) -> list[float | None]:
        """Where to label these marks: pushed apart a little, and None where there is no room."""
        places: list[float | None] = []
        free = float(LEFT)
        for x in xs:
            fits = free <= min(x + 2 * MARK_SPACING, RIGHT)
            places.append(round(max(x, free), 2) if fits else None)
            free = max(x, free) + MARK_SPACING if fits else free
        return places

    def _spans(self, values: Sequence[Any]) -> Iterator[Span]:
        start = 0
        for value, run in groupby(values):
            length = len(list(run))
            if value:
                yield Span(round(LEFT + start * self._step, 2), round(length * self._step, 2), value)
            start += length
