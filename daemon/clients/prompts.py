"""The user's own words in a prompt: without what a host wraps round them, and with what they pasted marked."""

import re

import msgspec

from context_graph.daemon.events.event import Event
from context_graph.daemon.lazy import lazy
from context_graph.daemon.secrets.redactor import Redactor
from context_graph.daemon.text.excerpts import excerpt
from context_graph.daemon.text.terms import terms_of

# A long prompt is mostly something pasted, with the request before or after it.
PROMPT_HEAD, PROMPT_TAIL = 6000, 2000
MAX_WRAPPERS = 16

# Programs frame their text in elements, and nobody can list those. The words of an element's name say whose it is.
_SENT = frozenset({"notification", "message", "event", "wakeup", "tick", "scheduled", "cron", "hook", "local"})
_HOSTS = frozenset({"system", "ide", "environment", "host", "app", "reminder", "workspace", "metadata"})
_TYPED = frozenset({"user", "human"})
_REQUESTS = frozenset({"query", "request", "prompt", "input", "message", "task"})
_PASTED = frozenset(
    {"pasted", "log", "logs", "error", "output", "trace", "code", "diff", "issue", "bug", "report", "ticket", "example"}
    | {"criteria", "requirements", "spec", "test", "commit", "plan", "task", "goal"}
)
_OPENING = lazy(r"<([A-Za-z][\w-]{0,60})(?:\s[^<>]{0,1000})?>")
_CLOSING = lazy(r"</([A-Za-z][\w-]{0,60})>\Z")
_BLOCK = lazy(r"(`{3,80}|~{3,80})|^[ \t]{0,8}<([A-Za-z][\w-]{0,60})(?: [^<>\n]{0,200})?>", re.MULTILINE)
# These two mark a pasted span while the text is redacted and cut, both of which move it.
_BEGINS, _ENDS = "\ufdd0", "\ufdd1"
_MARKS = lazy(f"([{_BEGINS}{_ENDS}])")
_CUT = "\n…\n"
_MAX_BLOCKS = 500


def with_words(event: Event, text: str, redact: Redactor) -> Event:
    """A copy of the event with this text for its prompt."""
    marked = _marked(_MARKS.sub("", text))
    kept = excerpt(marked, redact, PROMPT_HEAD, PROMPT_TAIL)
    prompt, pasted = _spans(kept)
    if kept.startswith(_CUT, PROMPT_HEAD) and len(kept) > PROMPT_HEAD + PROMPT_TAIL:
        # Whatever introduced the text after the cut is gone. Only a last paragraph can be told from it.
        cut = PROMPT_HEAD - len(_MARKS.findall(kept, 0, PROMPT_HEAD))
        paragraph = prompt.rfind("\n\n", cut + len(_CUT))
        pasted = _merged([*pasted, (cut, paragraph if paragraph > 0 else len(prompt))])
    return msgspec.structs.replace(event, prompt=prompt, prompt_terms=terms_of(prompt), pasted=pasted)


def unwrapped(text: str) -> str:
    """The text without a host's elements at either end, or nothing if a program sent all of it."""
    text = text.strip()
    for _ in range(MAX_WRAPPERS):
        if opening := _OPENING.match(text):
            words = set(re.split(r"[-_]", opening[1].lower()))
            inside, closed, rest = text[opening.end() :].partition(f"</{opening[1]}>")
            if words & _TYPED and words & _REQUESTS and "hook" not in words:
                text = f"{inside.strip()}\n{rest}".strip()
                continue
            if "notification" in words or (len(words) > 1 and words & _SENT and not words & (_PASTED - {"task"})):
                return ""
            if closed and (words & _HOSTS or (len(words) > 1 and not words & _PASTED)):
                text = rest.lstrip()
                continue
        closing = _CLOSING.search(text, max(0, len(text) - 64))
        if not closing or not _HOSTS.intersection(re.split(r"[-_]", closing[1].lower())):
            break
        before, opened, _ = text.rpartition(f"<{closing[1]}")
        if not opened:
            break
        text = before.rstrip()
    return text


def _marked(text: str) -> str:
    """Blocks in fences or in tags are pasted. A fence that is never closed runs to the end."""
    parts, done, at = [], 0, 0
    unclosed: set[str] = set()
    for _ in range(_MAX_BLOCKS):
        if not (block := _BLOCK.search(text, at)):
            break
        closer, at = block[1] or f"</{block[2]}>", block.end()
        end = -1 if closer in unclosed or len(unclosed) > 8 else text.find(closer, at)
        if end < 0 and not (block[1] and text[max(0, block.start() - 1) : block.start()] in "\n"):
            unclosed.add(closer)
            continue
        at = end + len(closer) if end >= 0 else len(text)
        if block[1] or not block[2].lower().endswith(("rules", "constraints", "instructions", "task")):
            parts += [text[done : block.start()], _BEGINS, text[block.start() : at], _ENDS]
            done = at
    return "".join([*parts, text[done:]])


def _spans(marked: str) -> tuple[str, list[tuple[int, int]]]:
    """A mark whose partner went with the cut reaches to the cut."""
    head, tail = marked[:PROMPT_HEAD], marked[PROMPT_HEAD:]
    text, spans = "", []
    for piece in (head, tail) if tail.startswith(_CUT) else (marked,):
        start, inside = len(text), False
        for part in _MARKS.split(piece):
            if part == _BEGINS:
                start, inside = len(text), True
            elif part == _ENDS:
                spans.append((start, len(text)))
                inside = False
            else:
                text += part
        spans += [(start, len(text))] if inside else []
    return text, _merged(spans)


def _merged(spans: list[tuple[int, int]]) -> list[tuple[int, int]]:
    merged: list[tuple[int, int]] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return merged
