"""Tables and lists that keep only their latest entries."""

from typing import TypeVar

K = TypeVar("K")
V = TypeVar("V")


def note(table: dict[K, V], key: K, value: V, limit: int) -> None:
    """Make this the table's latest entry, and drop the oldest if there are too many."""
    table.pop(key, None)
    table[key] = value
    if len(table) > limit:
        del table[next(iter(table))]


def latest(items: list[K], more: list[K], limit: int) -> list[K]:
    """Both lists as one, with each item where it last stands."""
    return [*(item for item in items if item not in more), *more][-limit:]
