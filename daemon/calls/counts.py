"""The counts that test runners, compilers and linters print, read by the tables of `reports`."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cache
from typing import Literal

from context_graph.daemon.events.event import Check
from context_graph.daemon.lazy import lazy
from context_graph.daemon.shell.programs import reports
from context_graph.daemon.shell.programs.purposes import work_named
from context_graph.daemon.shell.work import Work

# A summary stands at the end of the output.
TAIL = 2500

# `web:test: ` of Turborepo, `apps/web test: ` of pnpm, `[lint] ` of mise, `web-1  | ` of Compose.
_LABEL = r"(?:\[[\w:. -]{1,40}\] |[\w@/.-]{1,60}+(?::[\w:-]{1,40}:| (?:test|lint|build|type)[\w:-]{0,30}:| {1,9}\|) )"
_NUMBERS = lazy(r"\{(passed|failed|total)\}")
_COUNT = lazy(
    r"(?<![\w.])(\d{1,6})(?:/\d+)? (?:tests? (?=passed|failed))?"
    r"(pass(?:ed|ing)?|fail(?:ed|ing|ures?)?|errors?|tests?|examples?|runs?|specs?)\b"
)
_NAMED_COUNT = lazy(
    r"(?<!expected )\b(failures|errors|failed|passed|succeeded|tests run|tests)(?:=|: {1,6})(\d{1,6})\b(?! [a-z])",
    re.IGNORECASE,
)
_SCORE = lazy(r"\n(\d{1,6})(?:/| of )(\d{1,6}) (?:tests |checks )?(?:passed|passing|ok)\b")  # A script's own.


def _lines(patterns: Iterable[str]) -> re.Pattern[str]:
    either = _NUMBERS.sub(r"\\d{1,6}", "|".join(patterns))
    return re.compile(rf"\n{_LABEL}??[ \t]{{0,12}}+((?:{either}).*)", re.MULTILINE)


@cache
def _finder(table: Literal["TOTALS", "PASSES", "FAULTS", "RED", "GREEN", "GAVE_UP", "EMPTY"]) -> re.Pattern[str]:
    """Compiled at first use, as most processes that import this never read any output."""
    return _lines(getattr(reports, table).values())


@cache
def _rows() -> dict[str, re.Pattern[str]]:
    return {tools: re.compile(_NUMBERS.sub(r"(?P<\1>\\d{1,6})", row)) for tools, row in reports.TOTALS.items()}


def count_checks(output: str) -> Check | None:
    output = "\n" + output.replace("\r", "")
    tail = "\n" + output[-TAIL:]
    check = _totals(tail) or _marks(output)
    if not (check and check.failed) and _finder("RED").search(tail):
        return Check(check.passed if check else 0, 1)
    return check or (Check() if _finder("GREEN").search(tail) else None)


def gave_up(output: str) -> bool:
    return bool(_finder("GAVE_UP").search("\n" + output[-TAIL:]))


def failing_work(output: str) -> Work | None:
    """Whether the totals that count failures are a test runner's, or only those of linters and compilers."""
    failing = {tools: counts for tools, counts in _by_tool(_tail(output)).items() if counts["failed"]}
    if any(counts["passed"] or counts["total"] or _work_of(tools) is Work.TEST for tools, counts in failing.items()):
        return Work.TEST
    works = {*map(_work_of, failing)}
    return Work.LINT if works and None not in works else None


def counts_no_test(output: str) -> bool:
    """Whether all the totals are a test runner's, and zero, or every line says so. The output must be whole."""
    if 0 < len(output) < TAIL and not _finder("EMPTY").sub("", _tail(output)).strip():
        return bool(output.strip())
    by_tool = _by_tool(_tail(output)) if len(output) < TAIL else {}
    return bool(by_tool) and all(
        _work_of(tools) in (None, Work.TEST) and not counts.total() for tools, counts in by_tool.items()
    )


def _work_of(tools: str) -> Work | None:
    """By the first tool that a row names."""
    return work_named(re.split(r"[ ,']", tools.lower())[0])


def _tail(output: str) -> str:
    return "\n" + output.replace("\r", "")[-TAIL:]


def _by_tool(tail: str) -> dict[str, Counter[str]]:
    by_tool: dict[str, Counter[str]] = {}
    for line in _finder("TOTALS").findall(tail):
        tools, found = next((tools, found) for tools, row in _rows().items() if (found := row.match(line)))
        if tools in reports.CUMULATIVE or tools not in by_tool:
            by_tool[tools] = Counter()
        by_tool[tools].update({name: int(number or 0) for name, number in found.groupdict().items()} or _tally(line))
    return by_tool


def _totals(tail: str) -> Check | None:
    if by_tool := _by_tool(tail):
        counts = sum(by_tool.values(), Counter[str]())
        return Check(max(counts["passed"], counts["total"] - counts["failed"]), counts["failed"])
    if scores := _SCORE.findall(tail):
        passed, total = map(int, scores[-1])
        return Check(passed, max(0, total - passed))
    return None


def _tally(line: str) -> Counter[str]:
    counts: Counter[str] = Counter()
    for word, number in [(word, number) for number, word in _COUNT.findall(line)] + _NAMED_COUNT.findall(line):
        word = word.lower()
        kind = "passed" if word.startswith(("pass", "succ")) else "failed" if word.startswith(("fail", "err")) else ""
        counts[kind or "total"] += int(number)
    return counts


def _marks(output: str) -> Check | None:
    passed, failed = len(_finder("PASSES").findall(output)), len(_finder("FAULTS").findall(output))
    return Check(passed, failed) if passed or failed else None
