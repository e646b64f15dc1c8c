"""How test runners, linters and compilers report their results. A new tool is one row.

Each pattern matches from the start of a line, after any indent and any label that a task runner puts there.
"""

# Lines of totals. `{passed}`, `{failed}` and `{total}` stand for numbers. In a row without them, every count on
# the line is read by the word beside it: "3 passed", "Failures: 2".
TOTALS = {
    "Ruff --fix": r"Found \d+ errors? \(\d+ fixed, {failed} remaining",
    "pytest, Playwright": r"(?:=+ )?\d+ (?:passed|failed|errors?|skipped)(?:,| in \d| \(\d|$)",
    "unittest, Django": r"Ran {total} tests? in ",
    "unittest's failures": r"FAILED \((?:failures|errors)",
    "SymPy": r"tests finished: ",
    "Jest, Vitest, Pest": r"Tests:? +\d+ (?:passed|failed|skipped|todo)",
    "Vitest's unhandled errors": r"Errors +{failed} errors?$",
    "Mocha, Cypress": r"\d+ (?:passing|failing)\b",
    "Bun": r"\d+ (?:pass|fail)$",
    "Deno": r"(?:ok|FAILED) \| \d+ passed",
    "AVA, CTest": r"(?:\d+% tests passed, )?\d+ tests? (?:failed|passed)",
    "node --test, TAP": r"[#ℹ] (?:pass +{passed}|fail +{failed})$",
    "Karma": r"TOTAL: (?:{failed} FAILED, )?{passed} SUCCESS",
    "ExUnit, RSpec, Minitest, Jasmine, Bats, Hspec": (
        r"(?:\d+ (?:doctests?|propert\w+), ){0,2}\d+ (?:tests?|examples?|runs?|specs?), \d+ (?:failures?|assertions?)"
    ),
    "cargo test": r"test result: ",
    "nextest": r"Summary \[.{1,20}\] +\d+ tests? run: {passed} passed(?:[^,]{0,30}, {failed} failed)?",
    "gotestsum": r"DONE {total} tests?(?:, \d+ skipped)?(?:, {failed} (?:failure|error))?",
    "Ginkgo": r"(?:SUCCESS|FAIL)! .{0,40}?{passed} Passed \| {failed} Failed",
    "Gradle": r"\d+ tests? completed, ",
    "Maven, JUnit": r"(?:\[\w+\] )?Tests run: \d+, +Failures: (?!.*Time elapsed)",
    "ScalaTest": r"Tests: succeeded {passed}, failed {failed}",
    "sbt": r"(?:Passed|Failed): Total \d+, Failed {failed}, Errors \d+, Passed {passed}",
    "clojure.test": r"Ran {total} tests containing ",
    "clojure.test's failures": r"\d+ failures, \d+ errors\.",
    "dotnet test": r"(?:Passed|Failed)! +- |Test summary: total: ",
    "MSBuild": r"{failed} Error\(s\)$",
    "PHPUnit": r"Tests: \d+, Assertions|OK \({passed} tests?, ",
    "testthat": r"\[ FAIL {failed} \| WARN \d+ \| SKIP \d+ \| PASS {passed} \]",
    "R CMD check": r"{failed} errors? [✔✖vx] \| ",
    "XCTest": r"Executed {total} tests?, with (?:\d+ tests? skipped and )?{failed} failures?",
    "Dart, Flutter": r"\d\d:\d\d \+{passed}(?: ~\d+)?(?: -{failed})?: (?:All tests passed|Some tests failed)",
    "GoogleTest": r"\[  (?:PASSED  \] {passed}|FAILED  \] {failed}) tests?\b",
    "Catch2, doctest": r"test cases: +\d+ \|(?: +{passed} passed)?(?: \|)?(?: +{failed} failed)?",
    "Catch2's success": r"All tests passed \(\d+ assertions? in {passed} test",
    "Zig": r"All {passed} tests passed|\d+ passed; \d+ skipped; \d+ failed",
    "Busted": r"{passed} success(?:es)? / {failed} failures? / ",
    "Cucumber": r"\d+ scenarios? \(",
    "a script's own": r"(?:=+ )?(?:Results?|Summary|Total): \d+(?:/\d+)? passed, \d+ failed",
    "mypy, Ruff, tsc, Biome": r"Found {failed} errors?\b",
    "Oxlint": r"Found \d+ warnings? and {failed} errors?",
    "ESLint, Stylelint": r"[✖⚠] \d+ problems? \({failed} errors?",
    "Pyright, Clang, javac": r"{failed} errors?(?:, \d+ warnings?| generated| found|$)",
    "svelte-check": r"svelte-check found {failed} errors?",
    "golangci-lint": r"{failed} issues?[.:]$",
    "RuboCop": r"\d+ files? inspected, (?:no|{failed}) offenses? detected(?!.*corrected)",
    "PHPStan": r"(?:\[ERROR\] )Found {failed} errors?",
    "Dialyzer": r"Total errors: {failed}, Skipped: 0",
    "SwiftLint": r"Done linting! Found \d+ violations?, {failed} serious",
    "Luacheck": r"Total: \d+ warnings? / {failed} errors?",
    "Black, Ruff format": r"{failed} files? would be reformatted",
}
# These print their totals again for each enclosing suite, so the last line holds them all.
CUMULATIVE = frozenset({"XCTest", "Karma"})

# Without totals, a line for each thing that passed or failed.
PASSES = {
    "go test": r"--- PASS: |ok  \t(?!.*\[no tests to run\])",
    "pre-commit": r"\w[^\n.]{1,70}\.{3,80}Passed$",
}
FAULTS = {
    "go test": r"--- FAIL: ",
    "go build, go vet": r"(?:vet: )?[^\s:]{1,200}\.go:\d+:\d+: ",
    "rustc": r"error\[E\d+\]",
    "tsc, C#": r"[^\s:(]{1,200}\(\d+,\d+\): error ",
    "GCC, Clang, Swift, GHC, Zig, Pyright": r"[^\s:(]{1,200}:\d+:\d+(?:: (?:fatal )?error:| - error[ :])",
    "Flake8, Pylint, Ruff": r"[^\s:]{1,200}\.py:\d+:\d+: [EF]\d{3,4}\b",
    "javac": r"[^\s:]{1,200}\.java:\d+: error: ",
    "ESLint": r"\d+:\d+ +error  ",
    "Biome, Oxlint, Vitest": r"× \S",
    "markdownlint": r"[^\s:]{1,200}\.md:\d+(?::\d+)? (?:error )?MD\d{3}/",
    "Kotlin": r"e: \S{1,300}\.kts?:",
    "ty": r"error\[[a-z-]{3,60}\]",
    "Bun": r"\(fail\) ",
    "pre-commit": r"\w[^\n.]{1,70}\.{3,80}Failed$",
}

# A line for each part in which no test ran.
EMPTY = {
    "go test": r"(?:ok|\?) +\t.*\[no test(?:s to run| files)\]",
}

# Verdicts without a count. A red one holds whatever else has passed.
RED = {
    "go test": r"FAIL(?:\t|$)",
    "Jest, Vitest": r"Test (?:Files|Suites:) +[1-9]\d* failed|No test(?: file)?s found, exiting with code 1",
    "pytest-cov": r"FAIL Required test coverage",
    "Dialyzer, Credo": r"Halting VM with exit status [1-9]",
    "Prettier": r"Code style issues found",
    "cargo": r"error: could not compile ",
    "Mix": r"== Compilation error in |\*\* \(Mix\) mix format failed",
    "Gradle, Maven, Xcode, MSBuild": r"(?:\*\* )?(?:BUILD|TEST|Build) FAIL(?:ED|URE)",
    "Next.js, Vite": r"Failed to compile\.|error during build:",
    "prove": r"Result: FAIL$",
    "Julia": r"ERROR: (?:LoadError: )?Some tests did not pass",
    "Swift Testing": r"✘ Test run with \d+ tests?.{0,40} failed",
    "ShellCheck": r"\^-{0,200}\^? SC\d+ \(error\)",
}
GREEN = {
    "Ruff, ty": r"All checks passed!",
    "mypy": r"Success: no issues found",
    "Biome": r"Checked \d+ files? in ",
    "Prettier": r"All matched files use Prettier",
    "Credo": r"\d+ mods/funs, found no issues",
    "Dart, Flutter": r"No issues found!",
    "PHPStan, Psalm": r"(?:\[OK\] )No errors|No errors found!",
    "prove": r"Result: PASS$",
    "Swift Testing": r"✔ Test run with \d+ tests?.{0,40} passed",
}

# What a launcher prints when the program beneath it exits with an error.
GAVE_UP = {
    "make": r"g?make(?:\[\d+\])?: \*\*\* ",
    "just, Task, Ninja": r"error: Recipe `|task: Failed to run task|ninja: build stopped",
    "npm": r"npm (?:ERR!|error) (?:code|Lifecycle|Missing script|Test failed)",
    "pnpm": r"[\u2009\[]?(?:ELIFECYCLE|ERR_PNPM_\w+)\b",
    "Yarn": r"error Command failed with exit code",
    "Bun": r"error: (?:script )?\".{1,80}\" exited with code",
    "Turborepo, mise": r"(?:mise )?ERROR +(?:run failed|task failed)",
    "Husky": r"husky - \S+ (?:script failed|hook exited)",
}
