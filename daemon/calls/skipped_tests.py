"""The tests that an edit switches off, by skipping, deleting or commenting them out, and those that it switches on."""

import re

from context_graph.daemon.events.proposal import Proposal, Rewrite
from context_graph.daemon.lazy import lazy
from context_graph.daemon.shell.line import read_line
from context_graph.daemon.text.terms import terms_of

LONGEST_TEXT, MOST_TESTS = 100_000, 20
WHOLE_FILE = "*"
UNNAMED = "?"  # The edit does not show which test it is in.

_TEST_FILE = lazy(r"(?:^|[/_.-])(?:tests?|specs?)(?:[/_.-]|$)|[a-z](?:Tests?|Spec)\.\w+$|\.rs$")
_DEFINITION = lazy(
    r"(?:(?:async |pub |public )*(?:def|func|function|void|fn) (?P<name>\w+)"
    r"|(?P<x>x)?(?:it|test|describe|specify|context)(?P<mode>(?:\.\w+)*)[( ] ?(?P<q>['\"`])(?P<title>.{1,120}?)(?P=q))"
)
_MARKS_TEST = lazy(r"@Test\b|#\[(?:\w+::)?test\b")
_SKIPS_NEXT = lazy(
    r"@(?:[\w.]*\.)?(?:skip|xfail|expectedFailure|Disabled|Ignore)\b|#\[ignore\b|@tag :skip|@[\w.]*skip[Ii]f\(True"
)
_SKIPS_THIS = lazy(r"(?:t\.Skip(?:f|Now)?|pytest\.(?:skip|xfail)|self\.skipTest|this\.skip|\$this->markTestSkipped)\(")


def switched(proposal: Proposal, original: str = "") -> tuple[list[str], list[str]]:
    """The tests that go off and those that come on, each as `path::name`. `original` is a file that is written over."""
    off: list[str] = []
    on: list[str] = []
    line = read_line(proposal.command, proposal.cwd, proposal.project) if "rm " in proposal.command else None
    removals = [Rewrite(path.text, removes=True) for path in line.removes if terms_of(path.text).files] if line else []
    for rewrite in (*proposal.rewrites, *removals):
        if rewrite.path.startswith("/") or not _TEST_FILE.search(rewrite.path):
            continue
        if rewrite.removes:
            off.append(f"{rewrite.path}::{WHOLE_FILE}")
            continue
        before, after = _tests(original if rewrite.whole else rewrite.before), _tests(rewrite.after)
        skipped = [name for name, runs in after.items() if not runs and before.get(name, True)]
        gone = [name for name, runs in before.items() if runs and name not in after]
        come = [name for name, runs in after.items() if runs and not before.get(name)]
        if UNNAMED in before and UNNAMED not in after:
            come.append(UNNAMED)
        renamed = len(come) >= len(gone)
        off += [f"{rewrite.path}::{name}" for name in skipped + ([] if renamed else gone)]
        on += [f"{rewrite.path}::{name}" for name in come]
    return off[:MOST_TESTS], on[:MOST_TESTS]


def _tests(text: str) -> dict[str, bool]:
    """Each test that the text defines, and whether it runs."""
    tests: dict[str, bool] = {}
    current, marked, skipping, guarded = UNNAMED, False, False, False
    for line in text[:LONGEST_TEXT].splitlines():
        line = line.strip()[:300]
        if found := _DEFINITION.match(line):
            name = found["name"] or found["title"]
            if found["title"] or marked or skipping or name.lower().startswith("test"):
                current = name
                tests[name] = not (skipping or found["x"] or re.search("skip|todo|fixme|fail", found["mode"] or ""))
            marked = skipping = False
        elif _SKIPS_THIS.match(line) and not guarded:
            tests[current] = False
        marked |= bool(_MARKS_TEST.match(line))
        skipping |= bool(_SKIPS_NEXT.match(line))
        guarded = line.startswith(("if ", "except"))
    return tests | ({UNNAMED: False} if skipping else {})
