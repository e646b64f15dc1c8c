"""Looking for text, whatever its case, where none should be left."""

from contextlib import closing
from pathlib import Path

from context_graph.daemon.store import Store


def found_in(data, pieces):
    lowered = data.lower()
    return {piece for piece in pieces if piece.lower().encode() in lowered}


def files_with(folder, pieces, but=()):
    files = [path for path in Path(folder).rglob("*") if path.is_file() and not path.name.endswith(but)]
    return [path for path in files if found_in(path.read_bytes(), pieces)]


def records_with(path, pieces):
    """A store's tables are compressed, so a search of its files is not enough."""
    with closing(Store(path)) as store:
        return found_in(b"".join(key + value for key, value in store.database.scan()), pieces)
