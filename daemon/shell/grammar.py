"""The parse of a command by tree-sitter, within limits that keep hostile text quick.

Here-documents are lifted out first: they are most of a long command, and the grammar misreads what follows one on
its line. Each leaves a plain `<` redirection in its place, so every offset stays that of the command.
"""

import re
from functools import cache
from typing import NamedTuple

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from context_graph.daemon.lazy import lazy
from context_graph.daemon.shell.parts import Word

MAX_CHARS = 200_000
# Outside here-documents. The parser takes quadratic time over a pipeline, and over stray signs.
MAX_CODE_CHARS, MAX_SIGNS, MAX_PIPES = 16_000, 1500, 250
MAX_DOCUMENTS = 50

_OPENING = lazy(r"""(?<!<)<<(-?)[ \t]{0,8}(?:'([^'\n]{1,60})'|"([^"\n]{1,60})"|(\\?)([^\W\d][\w.-]{0,60}))""")
_EXPANDS = lazy(r"(?<!\\)(?:\$[\w{(]|`)")
_NO_SIGNS = bytes(set(range(256)) - set(b"|&;()<>{}[]`$"))


class Parse(NamedTuple):
    root: Node
    documents: dict[int, Word]  # By the offset of their `<<`.


def parse(command: str) -> Parse | None:
    """None for a command that is past the limits."""
    if len(command) > MAX_CHARS:
        return None
    quoted: set[int] = set()
    for _ in range(3):
        source, documents = lifted_from(command, quoted)
        code = len(source) - sum(document.end - document.start for document in documents.values())
        if code > MAX_CODE_CHARS or source.count(b"|") > MAX_PIPES:
            return None
        if code > MAX_SIGNS and len(source.translate(None, _NO_SIGNS)) > MAX_SIGNS:
            return None
        # The grammar joins a line that opens with a backslash to the one before.
        root = _parser().parse(bytes(source).replace(b"\n\\", b"\n_") + b"\n").root_node
        mistaken = {at for at in documents if not _is_redirection(root.descendant_for_byte_range(at, at + 1))}
        if not mistaken:
            return Parse(root, documents)
        quoted |= mistaken
    return None


def lifted_from(command: str, quoted: set[int]) -> tuple[bytearray, dict[int, Word]]:
    """The code, with one byte for each character so that its offsets are the text's, and its here-documents."""
    source = bytearray(command.encode("ascii", "replace").replace(b"\0", b"?"))
    return source, _lift_documents(command, source, quoted) if "<<" in command else {}


def closings(command: str) -> list[str]:
    """What might complete a command that was cut short inside a quote, or inside `"$(cat <<EOF`."""
    marks = [opening[2] or opening[3] or opening[5] for opening in _OPENING.finditer(command)]
    return ['"', "'", *(f'\n{mark}\n)"' for mark in marks[-1:])]


@cache
def _parser() -> Parser:
    return Parser(Language(tree_sitter_bash.language()))


def _is_redirection(node: Node | None) -> bool:
    return bool(node and node.type == "<" and node.parent and node.parent.type != "binary_expression")


def _lift_documents(command: str, source: bytearray, quoted: set[int]) -> dict[int, Word]:
    """`quoted` holds the offsets at which `<<` has turned out to be only text."""
    documents: dict[int, Word] = {}
    at = line_end = lifted = 0
    while len(documents) < MAX_DOCUMENTS and (opening := _OPENING.search(command, at)):
        if line_end < opening.start() < lifted:
            at = lifted
            continue
        at = opening.end()
        if opening.start() in quoted:
            continue
        if opening.start() >= line_end:
            line_end = command.find("\n", at)
            while line_end > 0 and command[line_end - 1] == "\\":
                line_end = command.find("\n", line_end + 1)
            if line_end < 0:
                break
            lifted = line_end
        tabs = r"\t*" if opening[1] else ""
        mark = re.escape(opening[2] or opening[3] or opening[5])
        closing = re.compile(rf"\n{tabs}{mark}(?=\r?\n|\)|\Z)").search(command, lifted)
        end, after = (closing.start() + 1, closing.end()) if closing else (len(command), len(command))
        start = min(lifted + 1, end)
        text = command[start:end]
        known = not opening[5] or bool(opening[4]) or not _EXPANDS.search(text)
        documents[opening.start()] = Word(text, known, start, end)
        source[opening.start() : at] = b"<".ljust(at - opening.start(), b"_")
        source[start:after] = b" " * (after - start)
        lifted = after
    return documents
