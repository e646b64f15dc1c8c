"""The tables that lie beside the finders. The head of each file explains its columns, which tabs part."""

from pathlib import Path


def rows(name: str) -> list[list[str]]:
    lines = Path(__file__).with_name(name).read_text("utf-8").splitlines()
    return [line.split("\t") for line in lines if line and not line.startswith("#")]


def _word_lists() -> dict[str, frozenset[str]]:
    lists: dict[str, frozenset[str]] = {}
    for name, _, words in rows("words.txt"):
        lists[name] = lists.get(name, frozenset()).union(word.replace("_", " ") for word in words.split())
    return lists


WORDS = _word_lists()
