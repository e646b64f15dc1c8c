"""The sentences of a prompt that are the user's own, told apart from the logs, code and issues pasted into it."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from context_graph.daemon.rules.english.prose import SENTENCE_END
from context_graph.daemon.rules.english.vocabulary import regex

MAX_SCANNED = 20_000
MAX_LINE = 2_000

_BULLET = regex(r"\s*(?:(?:[-*•]|\d{1,2}[.)]|\(\d{1,2}\))\s+)?")
_FENCE = regex(r"```|~~~|\"\"\"")
_OPENING_TAG = regex(r"<([A-Za-z][\w-]{0,40})[^<>]{0,200}>")
_MACHINE = regex(
    r"\[?\d{4}-\d\d-\d\d|\[?\d\d:\d\d:\d\d|\[[\w .:/-]{1,24}\]:? |[$❯✗✓✖×⚠│|+] |>>>|//|/\*|E {2,}|Traceback \("
    r"|at \S+ \(|File \"|[=_]{4}|(?:npm|yarn|pnpm) (?:ERR|WARN|warn|error|notice)"
    r"|(?:ERROR|WARN(?:ING)?|INFO|DEBUG|FATAL|FAIL(?:ED)?|HINT)\b|(?:warning|hint|help|remote|fatal)(?:\[\w+\])?:"
    r"|(?:\S{1,200} )?[\w.]{0,80}(?:[Ee]rror|Exception|Warning)(?:\[\w+\])?: |\S{1,200}:\d+(?::\d+)?(?::| +-? ?\w+)"
    r"|\d+:\d+ +(?:error|warning)"
)
_ISSUE_HEADING = regex(
    r"(?i)[#* ]{0,8}(?:(?:bug |issue )?description|describe the \w+|(?:steps|how|code) to reproduce|to reproduce"
    r"|(?:expected|actual|current) (?:behaviou?r|results?|output|problem)|bug (?:report|summary))[*:? ]{0,8}$"
)
_SOURCE = (
    r"(?:logs?|output|errors?|warnings?|trace(?:back)?|issue|ticket|report|e-?mail|message|comments?|review|readme"
    r"|docs?|text|file|page|diff|this|following)"
)
_INTRODUCES_PASTE = regex(
    rf"(?i)(?:\b{_SOURCE}\b(?: [\w#./'-]{{1,40}}){{0,4}}|\b(?:says?|said|wrote|reads|prints|printed|got|get|shows))"
    r" ?:(?=\s|$)"
)
_STILL_THE_USER = regex(r"(?i)\b(?:rules?|remember|note|mind|(?:always|never|don.t|do not) \w+ th)")
# A log ends at a blank line. Nothing marks the end of pasted prose.
_PROSE = regex(r"(?i)\b(?:issue|ticket|report|e-?mail|comments?|review|readme|docs?|page|wrote)\b[^.]{0,40}$")
_INTRODUCES_RULES = regex(
    r"(?i)[#* ]{0,8}(?:[\w']+,? ){0,5}(?:rules?|constraints|conventions|from now on|going forward)"
    r"(?: (?:for|in|to|of|while|before|that|you) [\w' ]{1,40})?(?:\**:\**|(?<=rules))$"
)


class Voice(Enum):
    OWN = auto()
    LISTED_RULE = auto()  # An item under a heading such as "Rules:".
    AFTERWORD = auto()  # The last line after pasted text, which may be either's.


class Sentence(NamedTuple):
    start: int
    end: int
    voice: Voice


def own_sentences(prompt: str) -> Iterator[Sentence]:
    for start, end, voice in _own_lines(prompt):
        if voice is not Voice.LISTED_RULE:
            for match in SENTENCE_END.finditer(prompt, start, end):
                if match["end"]:
                    yield Sentence(start, match.end(), voice)
                    start = end - len(prompt[match.end() : end].lstrip())
        if start < end:
            yield Sentence(start, end, voice)


def _own_lines(prompt: str) -> Iterator[Sentence]:
    lines = _unfenced_lines(prompt)
    headings = [index for index, (_, line) in enumerate(lines) if _ISSUE_HEADING.match(line.strip())]
    prose_from = headings[0] - 1 if headings else len(lines)  # The line above an issue's first heading is its title.
    pasted = awaited = listing = False
    for index, (offset, line) in enumerate(lines):
        text = line.strip()
        if not text:
            pasted = awaited
            continue
        lead = _BULLET.match(line)
        start, end = offset + (lead.end() if lead else 0), offset + len(line.rstrip(" \t\r\n\\"))
        bulleted = bool(lead and lead[0].strip())
        awaited = False
        if len(text) > MAX_LINE or _MACHINE.match(prompt, start, end):
            pasted = True
        elif text.startswith(">") or (line.startswith(("    ", "\t")) and not bulleted):
            continue
        elif pasted or index >= prose_from:
            if index == len(lines) - 1:
                yield Sentence(start, end, Voice.AFTERWORD)
        elif _INTRODUCES_RULES.match(re.split(r"[.!?] ", text)[-1]):
            listing = True
            if stop := max(text.rfind(". ") + 1, 0):
                yield Sentence(start, offset + line.index(text) + stop, Voice.OWN)
        elif listing and bulleted:
            yield Sentence(start, end, Voice.LISTED_RULE)
        else:
            listing = False
            intro = _INTRODUCES_PASTE.search(prompt, start, end) if ":" in text else None
            if intro and not _STILL_THE_USER.search(prompt, start, intro.end()):
                awaited = pasted = intro.end() == end
                if pasted and _PROSE.search(prompt, start, end):
                    prose_from = index
                end = intro.end()
            yield Sentence(start, end, Voice.OWN)


def _unfenced_lines(prompt: str) -> list[tuple[int, str]]:
    """Each line with its offset. A block in fences or tags is left as one quoted line, and a blank one."""
    lines: list[tuple[int, str]] = []
    offset, closer = 0, ""
    for line in prompt[:MAX_SCANNED].rstrip().splitlines(keepends=True):
        text = line.strip()
        if closer:
            closer = "" if closer in text else closer
        elif opening := _FENCE.match(text) or _OPENING_TAG.match(text):
            closer = f"</{opening[1]}>" if opening.lastindex else opening[0]
            closer = "" if closer in text[opening.end() :] else closer
            lines += [(offset, ">"), (offset, "")]
        else:
            lines.append((offset, line))
            closer = "```" if text.count("```") % 2 else ""
        offset += len(line)
    if len(prompt) > MAX_SCANNED and lines:
        lines[-1] = (offset, "")  # Half a line could pass for a whole rule.
    return lines
