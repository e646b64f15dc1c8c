"""A reader of plain words and signs, for the part of a line that the grammar cannot parse or that is past its limits.

It follows quotes and brackets, and nothing else. A word with an expansion in it is unknown.
"""

from typing import NamedTuple

from context_graph.daemon.lazy import lazy
from context_graph.daemon.shell.parts import Word

MAX_STEPS = 20_000

_BLANK = lazy(r"(?:[ \t\r]|\\\n|#[^\n]*+)*+")
_SIGN = lazy(r"&&|\|[|&]?|(?:\d?>>?|&>>?)[|!&]?(?!\()|\d?<(?:<<|&)?(?!\()|[;&\n)]|\((?!\()")
_TEST = lazy(r"\[\[ [^\n]{0,500}? \]\]")
_OUTSIDE = lazy(r"""[\s;&|<>()'"`\\]|\$[{']""")
_IN_BRACKETS = lazy(r"""[(){}'"`\\]""")
_WITHIN = {'"': lazy(r'["`\\]|\$[({]'), "'": lazy("'"), "$'": lazy(r"['\\]"), "`": lazy(r"[`\\]")}
_CLOSERS = {"(": ")", "$(": ")", "${": "}", "$'": "'", '"': '"', "'": "'", "`": "`"}
_PART = lazy(r"""(?s)'([^']*+)'|"((?:[^"\\]|\\.)*+)"|\\(.)|([^'"\\]++)""")
_ESCAPED_IN_QUOTES = lazy(r'\\(?:\n|([$`"\\]))')
_EXPANDS = lazy(r"(?<!\\)(?:\$[\w{(@*]|`)")


class Token(NamedTuple):
    word: Word
    is_sign: bool


def tokens(command: str, code: str, at: int) -> list[Token]:
    """`code` is the command without its here-documents. There are none if a quote or a bracket is left open."""
    found: list[Token] = []
    stack: list[str] = []
    start = at
    for _ in range(MAX_STEPS):
        if not stack and start == at:
            start = at = blank.end() if (blank := _BLANK.match(code, at)) else at
            if at >= len(code):
                break
            if whole := _SIGN.match(code, at) or _TEST.match(code, at):
                found.append(Token(Word(whole[0], True, at, whole.end()), whole[0][0] != "["))
                start = at = whole.end()
                continue
            at += code[at] in "<>"
        mark = (_WITHIN.get(stack[-1], _IN_BRACKETS) if stack else _OUTSIDE).search(code, at)
        if mark and mark[0] == "\\":
            at = min(mark.end() + 1, len(code))
        elif mark and stack and mark[0] == _CLOSERS[stack[-1]]:
            stack.pop()
            at = mark.end()
        elif mark and (stack or mark[0] in _CLOSERS):
            stack += [mark[0]] if mark[0] in _CLOSERS else []
            at = mark.end()
        elif stack:
            return []
        else:
            at = max(mark.start() if mark else len(code), start + 1)
            found.append(Token(_word(command, start, at), False))
            start = at
    return found


def _word(command: str, start: int, end: int) -> Word:
    texts, known, glob = [], True, False
    for single, double, escaped, bare in _PART.findall(command, start, end):
        texts.append(single or _ESCAPED_IN_QUOTES.sub(r"\1", double) or escaped.strip("\n") or bare)
        known &= not (_EXPANDS.search(double) or any(sign in bare for sign in "$`({"))
        glob |= "*" in bare or "?" in bare
    return Word("".join(texts), known, start, end, glob)
