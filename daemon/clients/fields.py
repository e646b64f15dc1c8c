"""Reading what a client sent, in which any field may be missing or of the wrong type."""

from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import islice
from typing import Any

from msgspec import Struct

from context_graph.daemon.secrets.redactor import Redactor
from context_graph.daemon.text.excerpts import excerpt

NAME_LIMIT, PATH_LIMIT, MAX_FIELDS = 200, 4096, 120
LONGEST_CALL = 86_400  # Seconds.

Json = dict[str, Any]


class Place(Struct, frozen=True):
    """Where a call was made."""

    cwd: str
    project: str


def text_at(mapping: object, key: str) -> str:
    return value if type(mapping) is dict and type(value := mapping.get(key)) is str else ""


def object_at(mapping: object, key: str) -> Json:
    value = mapping.get(key) if isinstance(mapping, dict) else None
    return value if isinstance(value, dict) else {}


def objects_at(mapping: object, key: str) -> list[Json]:
    value = mapping.get(key) if isinstance(mapping, dict) else None
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def seconds_at(mapping: object, key: str, per_second: int = 1000) -> float:
    value = mapping.get(key) if isinstance(mapping, dict) else None
    return value / per_second if isinstance(value, int | float) and 0 < value < LONGEST_CALL * per_second else 0


def name_at(mapping: object, key: str, redact: Redactor, limit: int = NAME_LIMIT) -> str:
    return excerpt(text, redact, limit) if (text := text_at(mapping, key)) else ""


def leaves(value: object, skip: frozenset[str] = frozenset()) -> list[tuple[str, str]]:
    """The first strings, numbers and flags of a JSON value, each with the key that it stands under."""
    return list(islice(_leaves(value, skip), MAX_FIELDS))


def _leaves(value: object, skip: frozenset[str]) -> Iterator[tuple[str, str]]:
    pending = [("", value)]
    while pending:
        key, value = pending.pop()
        if isinstance(value, dict):
            pending += reversed([item for item in islice(value.items(), MAX_FIELDS) if item[0] not in skip])
        elif isinstance(value, list):
            pending += [(key, item) for item in reversed(value[:MAX_FIELDS])]
        elif value is not None and value is not False:
            yield key if len(key) <= NAME_LIMIT else "", str(value)


def milliseconds(timestamp: str) -> int | None:
    try:
        moment = datetime.fromisoformat(timestamp)
    except ValueError:
        return None
    return round(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() * 1000)
