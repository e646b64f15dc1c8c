"""How long a check took, by its own output."""

from context_graph.daemon.lazy import lazy

TAIL = 600

# The time of a single test or package stands on no such line.
_SUMMARY = lazy(
    r"(?im)^[\W\d]{0,80}(?:passed|failed|passing|tests?\b.{0,3}(?:passed|failed|result)|ran \d|time:|duration"
    r"|(?:finished|done|build \w+) in|info\] total time)(?! \w+\.\w).*"
)
_SPAN = lazy(r"(?<![\w.])(?:(\d{1,4}) ?m(?:in\w*)? ?)?(\d{1,6}(?:\.\d{1,6})?) ?(ms|s|sec\w*|m|min\w*)\b")


def stated_seconds(output: str) -> float | None:
    """The longest time in its summary."""
    spans = (span for line in _SUMMARY.findall(output[-TAIL:]) for span in _SPAN.findall(line))
    return max((60 * int(minutes or 0) + float(number) * _size(unit) for minutes, number, unit in spans), default=None)


def _size(unit: str) -> float:
    return 0.001 if unit == "ms" else 60 if unit.startswith("m") else 1
