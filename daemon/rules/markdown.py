"""An instruction file as passages: each paragraph, list item and table row, with what stands above and below it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import takewhile
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

MAX_CODE_LINE = 300

_SHELLS = frozenset({"", "bash", "sh", "shell", "zsh", "console", "fish", "text", "txt", "tree"})
_COMMENT = r"(?:^|\s)(#|←|<-) "
_TREE = " \t│├└─|"
_TAG_LINE = r"(?m)^[ \t]*</?[A-Za-z][^<>\n]{0,200}>[ \t]*$"
# A short line in bold serves as a heading.
_BOLD_LINE = r"\W{0,4}\*\*[^*]{1,60}(?<![.!])\*\*:?"


@dataclass(slots=True)
class Passage:
    text: str  # As written, with its line breaks.
    line: int
    leads: tuple[str, ...] = ()  # What introduces it, nearest first: an outer item, a line with a colon, headings.
    listed: bool = False
    heading: bool = False
    cells: list[tuple[str, str]] = field(default_factory=list)  # Of a table's row, each under its header.
    block: list[str] = field(default_factory=list)  # The lines of the shell code that follows it.
    written: str = ""  # For a comment in a block of code, which `text` puts into prose, the line as it stands.


@cache
def _parser(inline: bool = False) -> "MarkdownIt":
    from markdown_it import MarkdownIt  # Slow to import, and many projects have no instruction file.

    if inline:
        return MarkdownIt("commonmark")
    return MarkdownIt("commonmark", {"html": False}).enable("table").disable("inline")


def prose_of(text: str) -> list[str]:
    """Each run of plain words, without code, HTML and the marks of emphasis and links."""
    blocks = _parser(inline=True).parse(_without_comments(text))
    return [token.content for block in blocks for token in block.children or () if token.type == "text"]


def passages_of(text: str) -> list[Passage]:
    passages: list[Passage] = []
    headings: list[tuple[int, Passage]] = []
    lists: list[str] = []  # What introduces each open list.
    headers: list[str] = []
    comments: list[Passage] = []
    tokens = _parser().parse(re.sub(_TAG_LINE, "", _without_comments(text)))
    for at, token in enumerate(tokens):
        line = token.map[0] + 1 if token.map else 0
        if token.type.endswith("_list_open"):
            above = passages[-1].text if passages and not passages[-1].heading else ""
            introduces = lists or (tokens[at - 1].type == "paragraph_close" and above.rstrip("*_ ").endswith(":"))
            lists.append(above if introduces else "")
        elif token.type.endswith("_list_close"):
            lists.pop()
        elif token.type in ("fence", "code_block"):
            if token.info.strip().lower() in _SHELLS:
                if passages:
                    passages[-1].block += token.content.replace("\\\n", " ").splitlines()
                leads = tuple(heading.text for _, heading in reversed(headings))
                comments += _comments(token.content, line + (token.type == "fence"), leads)
        elif token.type in ("heading_open", "paragraph_open", "tr_open"):
            cells = _cells(tokens, at) if token.type == "tr_open" else []
            if tokens[at - 1].type == "thead_open":
                headers = cells
                continue
            content = " | ".join(cells) if cells else tokens[at + 1].content
            level = int(token.tag[1]) if token.type == "heading_open" else 0
            if not level and not lists and re.fullmatch(_BOLD_LINE, content):
                level = 7
            while level and headings and headings[-1][0] >= level:
                headings.pop()
            leads = (*filter(None, reversed(lists)), *(heading.text for _, heading in reversed(headings)))
            row = list(zip(headers, cells, strict=False))
            passages.append(Passage(content, line, leads, bool(lists), bool(level), row))
            if level:
                headings.append((level, passages[-1]))
    return sorted(passages + comments, key=lambda passage: passage.line)


def _comments(code: str, first: int, leads: tuple[str, ...]) -> Iterator[Passage]:
    """A comment speaks of the command or the entry of a file tree beside it, or else of the commands below it."""
    lines = code.splitlines()
    folders: list[tuple[int, str]] = []
    for at, line in enumerate(lines):
        before, mark, comment = (*re.split(_COMMENT, line[:MAX_CODE_LINE], maxsplit=1), "", "")[:3]
        entry = before.lstrip(_TREE).rstrip()
        depth = len(before) - len(before.lstrip(_TREE))
        if entry and " " not in entry:
            folders = [folder for folder in folders if folder[0] < depth]
            parent = folders[-1][1] if folders else ""
            if entry.endswith("/") and (at > 0 or entry in ("src/", "lib/", "app/")):
                folders.append((depth, entry))
            entry = parent + entry
        if mark and entry:
            yield Passage(f"`{entry}`: {comment}", first + at, leads, written=line.strip(_TREE))
        elif mark:
            below = list(takewhile(lambda each: each.strip() and not each.startswith("#"), lines[at + 1 : at + 9]))
            yield Passage(f"{comment.rstrip(':. ')}:", first + at, leads, block=below)


def _cells(tokens: list["Token"], row: int) -> list[str]:
    end = next(at for at in range(row, len(tokens)) if tokens[at].type == "tr_close")
    return [token.content for token in tokens[row:end] if token.type == "inline"]


def _without_comments(text: str) -> str:
    """The client never shows a comment to the model. Its lines stay, empty, so that the others keep their numbers."""
    parts, done = [], 0
    while (start := text.find("<!--", done)) >= 0 and (end := text.find("-->", start)) >= 0:
        if text[start - 1 : start] == "`":
            parts.append(text[done : start + 4])
            done = start + 4
        else:
            parts += (text[done:start], "\n" * text.count("\n", start, end))
            done = end + 3
    return "".join(parts) + text[done:]
