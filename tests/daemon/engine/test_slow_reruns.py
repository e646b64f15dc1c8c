"""A slow check that is run again only to filter its output otherwise."""

import json

import pytest

from context_graph.daemon.clients.recordings import read_payloads
from context_graph.daemon.ingest.playback import Playback
from support import payloads as p


def run(ending, seconds=75, check="cargo test"):
    return p.bash(f"{check} 2>&1{ending}", "test a ... ok", duration_ms=1000 * seconds)


def hints(rig, *payloads, **options):
    return [text for text in rig.play(p.prompt("Add a parser."), *payloads, **options) if "run twice" in text]


def test_the_second_run_is_told_once_how_long_it_took_and_that_a_file_keeps_it_all(rig):
    (hint,) = hints(rig, run(" | tail -5"), p.read("a.rs"), run(" | awk '/ok/'"), run(" | head"))
    assert "`cargo test`" in hint and "took 1 min 15 s" in hint and "a file" in hint


@pytest.mark.parametrize(
    "between",
    [p.edit("a.rs", "a", "b"), p.bash("git stash"), p.bash("cargo fmt"), p.bash("./reset.sh"), p.prompt("Again.")],
)
def test_a_run_after_a_change_or_a_prompt_has_its_reason(rig, between):
    assert hints(rig, run(" | tail -5"), between, run(" | grep ok")) == []


@pytest.mark.parametrize(
    "second",
    [
        run(" | tail -5"),
        run(" | grep ok", seconds=2),
        run(" | grep ok", check="cargo test parser"),
        run(" | grep ok", check="cd core && cargo test"),
        run(" | grep ok", check="RUST_LOG=debug cargo test"),
        run(" | tee /tmp/all.log"),
    ],
)
def test_the_same_line_a_quick_run_another_check_and_a_kept_output_are_left_alone(rig, second):
    assert hints(rig, run(" | tail -5"), second) == []


def test_a_wait_for_permission_does_not_make_a_check_slow(rig):
    assert hints(rig, run(" | tail -5", seconds=1), run(" | grep ok", seconds=1), gap=300) == []


@pytest.mark.parametrize(("waits", "said"), [((50, 20), ["came back after 20 s"]), ((2, 50), [])])
def test_a_transcript_gives_only_the_quicker_wait(waits, said):
    def record(kind, minute, second, block):
        at, message = f"2026-01-01T10:0{minute}:{second:02}Z", {"id": f"m{minute}", "content": [block]}
        return json.dumps({"type": kind, "uuid": at, "timestamp": at, "cwd": p.PROJECT, "message": message}).encode()

    lines = []
    for minute, (wait, ending) in enumerate(zip(waits, ("tail", "head"), strict=True)):
        use = {"type": "tool_use", "id": ending, "name": "Bash", "input": {"command": f"cargo test | {ending}"}}
        result = {"type": "tool_result", "tool_use_id": ending, "content": "ok"}
        lines += [record("assistant", minute, 0, use), record("user", minute, wait, result)]
    playback = Playback()
    told = [effects.context for each in read_payloads(lines, print) for _, effects in playback.play(each)]
    found = [text for text in told if "run twice" in text]
    assert len(found) == len(said) and all(words in text for words, text in zip(said, found, strict=True))


@pytest.mark.parametrize(
    ("output", "span"),
    [
        ("==== 7 passed in 1.31s ====", None),
        ("Tests: 7 passed, 7 total\nTime:        2.1 s", None),
        ("Ran 7 tests across 2 files. [310.00ms]", None),
        ("7 passed in 41.2s", "41 s"),
        ("BUILD SUCCESSFUL in 1m 5s", "1 min 5 s"),
        ("test a ... ok (2ms)", "1 min 30 s"),
    ],
)
def test_the_time_between_events_gives_way_to_the_checks_own(rig, output, span):
    runs = (p.bash(f"make test | {ending}", output, duration_ms=None) for ending in ("tail", "head -40"))
    told = hints(rig, *runs, gap=90)
    assert [text.partition("came back after ")[2].partition(".")[0] for text in told] == ([span] if span else [])
