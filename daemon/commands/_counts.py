"""The counts that test runners, compilers and linters print."""

import re

from context_graph.daemon.events._event import Check

# A summary stands at the end of the output.
TAIL = 2500

_COUNT = re.compile(
    r"(?<![\w.])(\d{1,6}) (?:tests? (?=passed|failed))?"
    r"(passed|passing|failed|failing|failures?|errors?|tests?|examples?|runs?)\b"
)
_NAMED_COUNT = re.compile(r"\b(failures|errors|failed|passed|tests run|tests)(?:=|: {1,6})(\d{1,6})\b", re.IGNORECASE)

# The lines that carry counts, each with the tools that print it.
_SUMMARIES = (
    r"(?:=+ )?\d+ (?:passed|failed|errors?|skipped)(?:,| in \d| \(\d)",  # pytest, Playwright
    r"Tests:? +\d+ (?:passed|failed|skipped|todo)",  # Jest, Vitest
    r"\d+ (?:passing|failing)\b",  # Mocha
    r"test result: ",  # cargo test
    r"tests finished: ",  # SymPy
    r"(?:\d+ doctests?, )?\d+ (?:tests?|examples?|runs?), \d+ (?:failures?|assertions?)",  # ExUnit, RSpec, Minitest
    r"\d+ tests completed, ",  # Gradle
    r"(?:\d+% tests passed, )?\d+ tests? (?:failed|passed)",  # CTest
    r"\d+ (?:passed|failed)$",  # Playwright
    r"Found \d+ errors?\b",  # mypy, ruff, tsc
    r"✖ \d+ problems?",  # ESLint
    r"\d+ errors?(?:, \d+ warnings?| generated|$)",  # Pyright, clang, javac
    r"(?:FAILED \(|(?:Passed|Failed)! +- |Tests: \d+, Assertions)",  # unittest, dotnet, PHPUnit
)
_SUMMARY = re.compile(rf"\n[ \t]{{0,12}}((?:{'|'.join(_SUMMARIES)}).*)", re.MULTILINE)
_MAVEN = re.compile(r"Tests run: \d+, +Failures: .*")
_UNITTEST = re.compile(r"\nRan (\d{1,6}) tests? in ")
_SCORE = re.compile(r"\n(\d{1,6})(?:/| of )(\d{1,6}) (?:tests |checks )?(?:passed|passing|ok)\b")  # A script's own.
_TAP = re.compile(r"\n[#ℹ] (pass|fail) +(\d{1,6})\b")  # node --test

# Tools without a summary: a line for each thing that passed, or for each that failed.
_MARKS = re.compile(
    r"\n(?:(?P<passed>--- PASS: |ok  \t)|--- FAIL: "  # go test
    r"|error\[E\d+\]"  # rustc
    r"|[^\s:(]{1,200}(?:\(\d+,\d+\): error |:\d+:\d+(?:: (?:fatal )?error:| - error )|(?<=\.go):\d+:\d+: ))"
)
_ALL_CLEAR = ("All checks passed!", "Success: no issues found")


def count_checks(output: str) -> Check | None:
    tail = "\n" + output[-TAIL:]
    passed = failed = total = 0
    lines = _SUMMARY.findall(tail) + _MAVEN.findall(tail)[-1:]
    for line in lines:
        counts = [(word, count) for count, word in _COUNT.findall(line)] + _NAMED_COUNT.findall(line)
        for word, count in counts:
            word = word.lower()
            if word.startswith("pass"):
                passed += int(count)
            elif word.startswith(("fail", "error")):
                failed += int(count) if f"expected failures={count}" not in line or word != "failures" else 0
            else:
                total += int(count)
    total += sum(map(int, _UNITTEST.findall(tail)))
    for word, count in _TAP.findall(tail):
        passed, failed = (passed + int(count), failed) if word == "pass" else (passed, failed + int(count))
    if lines or total or passed or failed:
        return Check(max(passed, total - failed), failed)
    if scores := _SCORE.findall(tail):
        passed, total = map(int, scores[-1])
        return Check(passed, max(0, total - passed))
    marks = _MARKS.findall("\n" + output)
    if marks:
        return Check(len(marks) - marks.count(""), marks.count(""))
    return Check() if any(phrase in tail for phrase in _ALL_CLEAR) else None
