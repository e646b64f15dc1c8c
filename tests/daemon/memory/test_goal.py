"""A goal is named only when it is sure. Otherwise the requests are quoted."""

from context_graph.daemon.memory.graph import Graph
from context_graph.daemon.messages.briefs import brief
from support import payloads as p
from support.digests import digest_of
from support.scenes import turn

MOVED_ON = [
    *turn("Make the invoice list sortable.", "invoices.py"),
    p.bash("git commit -am 'Sort invoices'"),
    *turn("and the totals too", "totals.py"),
]


def told(*payloads):
    fresh = (payload | {"tool_use_id": f"t{n}"} for n, payload in enumerate(payloads))
    return brief(digest_of(p.events(*fresh)), Graph(), "compact")


def test_after_a_commit_the_requests_are_quoted_in_order_with_what_was_committed():
    assert told(*MOVED_ON).splitlines()[1:4] == [
        "The user's latest requests, oldest first:",
        '- "Make the invoice list sortable." (then committed: "Sort invoices")',
        '- "and the totals too"',
    ]


def test_status_and_goal_quote_the_requests_too(rig):
    rig.play(p.session_start(), *MOVED_ON[:4])
    assert rig.session(p.SESSION)["goal"] == "Make the invoice list sortable."
    rig.play(*MOVED_ON[4:])
    session = rig.session(p.SESSION)
    assert (session["goal"], session["requests"]) == ("", ["Make the invoice list sortable.", "and the totals too"])
    assert 'asked "and the totals' in rig.cgctl("status", COLUMNS="200").stdout
    assert rig.cgctl("goal").stdout.startswith("No goal is sure.")


def test_looks_are_not_commands_that_work():
    looks = ("cgctl status", "curl -s localhost:8000/health || echo down", "python seed.py || true", "lsof -i :80")
    text = told(p.prompt("Seed the shop."), *map(p.bash, looks), p.bash("python seed.py --small"), p.pytest_run())
    assert "Commands that work: `pytest -q`, `python seed.py --small`" in text.splitlines()


def test_a_failure_is_not_said_to_lack_a_rerun_that_it_had():
    broken = [p.prompt("Mend the totals."), p.pytest_run(["test_sum"], error="KeyError: 'x'"), p.edit("a.py", "a", "b")]
    assert "without a rerun" in told(*broken)
    assert "without a rerun" not in told(*broken, p.pytest_run(["test_sum"], error="KeyError: 'x'"))
    assert "without a rerun" not in told(*broken, p.pytest_run(command="uv run pytest tests/test_a.py"))


def test_a_remark_that_takes_the_work_to_another_file_leaves_no_goal_sure():
    first = turn("Make the invoice list sortable.", "invoices.py")
    assert "Current goal" in told(*first, *turn("no, make it the other way round", "invoices.py"))
    assert "Current goal" not in told(*first, *turn("no, make it the other way round", "compass.py"))
