"""What only looks like drift or a loop, each beside the same calls without their excuse."""

import pytest

from context_graph.daemon.ingest.playback import Playback
from support import payloads as p
from support.scenes import opening
from support.work import GENOMES, SPRITES, Agent, at_work

MODULES = [*SPRITES.symbols, *GENOMES.symbols]


def nudges(*payloads):
    playback = Playback()
    return [effects.context for each in payloads for _, effects in playback.play(each) if effects.intervention]


def chain(linked, folder="graphics"):
    following = [*MODULES[1:], "os"] if linked else ["os"] * len(MODULES)
    return [p.read(f"{folder}/{name}.py", f"import {then}\n") for name, then in zip(MODULES, following, strict=True)]


@pytest.mark.parametrize(
    "lead",
    [
        p.failed_bash("pytest tests/test_invoice.py", f'File "graphics/{MODULES[0]}.py", line 4\nKeyError: 3'),
        p.grep("round_vat", f"graphics/{MODULES[0]}.py:3:round_vat(x)"),
        p.read("billing/invoice.py", f"from graphics import {MODULES[0]}\n"),
    ],
)
def test_following_an_error_a_search_or_an_import_is_not_drift(lead):
    assert not at_work().strays(lead, *chain(linked=True))
    assert at_work().strays(*chain(linked=False))


def test_a_stray_call_gives_no_leads():
    assert at_work().strays(*chain(linked=True))


def test_reading_a_library_is_not_drift():
    assert not at_work().strays(*chain(linked=False, folder="node_modules/three"))


def test_files_taken_on_trust_are_not_called_the_goal():
    strays = [
        call
        for name in MODULES
        for call in (p.read(f"{name}/{name}.py"), p.edit(f"{name}/{name}.py", f"{name}_old", f"{name}_new({name}_cfg)"))
    ]
    bearings = Agent().does(
        p.prompt("Mend the spelling in till/receipt.py"), p.edit("till/receipt.py", "a", "b"), *strays
    )
    text = next(bearing.terms.evidence for bearing in bearings if bearing.drift)
    goal = text.partition("The goal is about")[2]
    assert "till/receipt.py" in goal and not any(name in goal for name in MODULES)


def test_parallel_calls_are_one_attempt():
    def fetches():
        return [p.failed_bash(f"gh issue view {n}", "error: not logged in to any host") for n in range(7)]

    first, together = p.read("README.md"), fetches()
    start = [*opening(), first, p.batch(first)]
    assert not nudges(*start, *together, p.batch(*together))
    assert nudges(*start, *(event for call in fetches() for event in (call, p.batch(call))))


def test_a_loop_is_still_found_when_batches_stop_arriving():
    first = p.read("README.md")
    assert nudges(*opening(), first, p.batch(first), *(p.failed_bash("make", "error: no rule") for _ in range(30)))


@pytest.mark.parametrize(
    "output",
    [
        lambda n: f"12:04:1{n} stock=7 in {n + 3}ms",
        lambda n: f'{{"stock": 7, "trace": "9f{n}c2ab1"}}',
        lambda n: "\n".join([*"abcdefg"][n:] + [*"abcdefg"][:n]),
    ],
)
def test_results_that_differ_only_in_noise_are_repeats(output):
    assert nudges(*opening(), *(p.bash("./stock.sh", output(n)) for n in range(6)))
    assert not nudges(*opening(), *(p.bash("./stock.sh", f"{output(n)} sold={n}") for n in range(6)))


@pytest.mark.parametrize(
    "noise",
    [
        lambda n: {"request_id": n, "time": f"2026-03-01T09:00:{n:02}Z"},
        lambda n: {"requestId": "qwertyuiopasdf"[n:], "took_ms": 40 + n},
        lambda n: {"meta": {"trace-id": f"t.{n}", "servedAt": 1790000000.25 + n / 8}},
    ],
)
def test_replies_that_differ_only_in_a_request_id_and_a_time_are_repeats(noise):
    def search(hits, n):
        return p.tool("mcp__tracker__search", {"query": "refund"}, {"hits": hits, **noise(n)})

    assert nudges(*opening(), *(search([], n) for n in range(12)))
    assert not nudges(*opening(), *(search([{"id": n}], n) for n in range(12)))


def test_asking_a_clock_is_no_repeat():
    assert not nudges(*opening(), *(p.tool("mcp__clock__now", {}, {"time": f"09:00:{n:02}"}) for n in range(12)))


def test_timing_a_program_between_edits_is_no_repeat():
    def tune(n):
        return [p.edit("bench.py", f"size = {n}", f"size = {n + 1}"), p.bash("python bench.py", f"took {90 - n}ms")]

    assert not nudges(*opening(), *(call for n in range(8) for call in tune(n)))


def test_a_nudge_that_saw_no_edit_names_none():
    def failure(**fields):
        return p.failed_bash("node pay.js", "Error: Cannot find module 'ledgerlib'", **fields)

    start = [p.prompt("Wire up payments"), failure(agent_id="a1"), p.edit("rates.js", "1", "2")]
    [text] = nudges(*start, *(failure() for _ in range(4)))
    assert "no edit seen" in text and "rates.js" not in text
