"""Fitting the weights of the prompt model. prompts.py gathers the examples and runs this."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from context_graph.daemon.prompts.model import OF_CLAUSES, UNIT, Model, Odds, Weights, joined, key_of
from context_graph.daemon.prompts.wording import Features, clauses, wording

STEPS = 100
FOLDS = 4
# For each of the Odds, how hard its weights are pulled towards nothing.
PENALTIES = {"task": 0.5, "wrong": 0.2, "again": 0.1, "bare": 0.05, "scraps": 0.05}
SURROUNDINGS_PENALTY = 1.0


@dataclass
class Example:
    text: str
    source: str  # The repository that it was typed in, or "" if it was written for training.
    answers: dict[str, float]  # From 0 to 1, for those of the Odds that its label settles.
    weight: float = 1.0
    # Each place in a session at which it was seen or put: the features before and after it, and a weight.
    places: list[tuple[Features, Features, float]] = field(default_factory=list)

    @cached_property
    def whole(self) -> Features:
        return wording(self.text)

    @cached_property
    def parts(self) -> list[Features]:
        return clauses(self.text)


def train(examples: Sequence[Example]) -> Weights:
    keys, rows = _fit_words(examples, Odds._fields)
    # The surroundings are weighed against what the words say of prompts that they were not fitted to.
    sources = sorted({example.source for example in examples})
    folds = [(sources.index(each.source) if each.source else at) % FOLDS for at, each in enumerate(examples)]
    placed = []
    for fold in range(FOLDS):
        others = [example for example, its in zip(examples, folds, strict=True) if its != fold]
        model = Model(Weights(*_fit_words(others, ["task"]), {}, {}))
        for example, its in zip(examples, folds, strict=True):
            if its == fold and example.places:
                words = model.read(example.text).task
                placed += [(words, *place, example.answers["task"]) for place in example.places]
    early = [(joined(words, before, None), answer, weight) for words, before, _, weight, answer in placed]
    late = [(joined(words, before, after), answer, weight) for words, before, after, weight, answer in placed]
    return Weights(keys, rows, fit(early, SURROUNDINGS_PENALTY), fit(late, SURROUNDINGS_PENALTY))


def fit(cases: Sequence[tuple[Features, float, float]], penalty: float) -> Features:
    """A logistic regression over (features, answer, weight), by Adam on the whole batch."""
    index: dict[str, int] = {}
    cells = [
        (row, index.setdefault(name, len(index)), value)
        for row, (features, _, _) in enumerate(cases)
        for name, value in features.items()
    ]
    rows, columns, values = map(np.array, zip(*cells, strict=True))
    answers, counts = np.array([case[1:] for case in cases]).T
    penalties = np.array([0 if name == "bias" else penalty for name in index])
    weights, slope, scale = np.zeros((3, len(index)))
    for step in range(1, STEPS + 1):
        odds = np.bincount(rows, values * weights[columns], len(cases))
        errors = counts * (0.5 + 0.5 * np.tanh(odds / 2) - answers)
        gradient = np.bincount(columns, values * errors[rows], len(index)) + penalties * weights
        slope = 0.85 * slope + 0.15 * gradient
        scale = 0.99 * scale + 0.01 * gradient**2
        weights = weights - 0.3 * (1 - step / (STEPS + 1)) * slope / (np.sqrt(scale / (1 - 0.99**step)) + 1e-8)
    return dict(zip(index, weights.round(3).tolist(), strict=True))


def _fit_words(examples: Sequence[Example], questions: Sequence[str]) -> tuple[list[int], list[int]]:
    """A word that only one repository uses is left out: it would not carry over, and may be private."""
    sources = defaultdict(set)
    for example in examples:
        for name in {name for features in (example.whole, *example.parts) for name in features}:
            sources[name].add(example.source)
    shared = {name for name, found in sources.items() if len(found) > 1 or "" in found}
    table: dict[int, list[int]] = defaultdict(lambda: [0] * len(Odds._fields))
    for question in questions:
        cases = [
            (
                [
                    {name: value for name, value in features.items() if name in shared}
                    for features in (example.parts if question in OF_CLAUSES else [example.whole])
                ],
                example.answers[question],
                example.weight,
            )
            for example in examples
            if question in example.answers
        ]
        for name, weight in _fit_any(cases, PENALTIES[question]).items():
            if weight:
                table[key_of(name)][Odds._fields.index(question)] += round(weight * UNIT)
    keys = sorted(table)
    return keys, [weight for key in keys for weight in table[key]]


def _fit_any(cases: Sequence[tuple[list[Features], float, float]], penalty: float) -> Features:
    """A no holds for every part. A yes holds for one: that which a fit to the unmistakable cases likes best."""
    clear = [(part, yes, weight) for parts, yes, weight in cases if not yes or len(parts) == 1 for part in parts]
    first = fit(clear, penalty)

    def odds(part: Features) -> float:
        return sum(first.get(name, 0) * value for name, value in part.items())

    chosen = [(max(parts, key=odds), yes, weight) for parts, yes, weight in cases if yes and len(parts) > 1]
    return fit(clear + chosen, penalty) if chosen else first
