"""The plain words that follow the brief line."""

from support import payloads as p
from support.guard import begin, headline


def test_a_loop_is_named_with_its_count_and_goes_when_it_clears(rig):
    begin(rig)
    rig.play(*(p.failed_bash("make dist", "ld: cannot find -lzebra") for _ in range(6)))
    assert headline(rig) == rig.session(p.SESSION)["headline"] == "stuck on `make dist` ×6"
    rig.play(p.prompt("Leave that, and explain the tax rules."))
    assert headline(rig) == ""


def test_edited_code_is_unchecked_until_a_check_passes(rig):
    begin(rig)
    rig.play(*(p.edit(name, "a", "b") for name in ("a.py", "b.py", "c.py", "README.md")))
    assert headline(rig) == "3 files unchecked"
    rig.play(p.pytest_run())
    assert headline(rig) == ""


def test_a_turn_that_ends_on_an_error_needs_the_user_until_work_goes_on(rig):
    begin(rig)
    rig.play(p.edit("a.py", "a", "b"), p.hook("StopFailure", error="rate_limit"))
    assert headline(rig) == "needs you: the turn ended on a limit (rate limit)"
    rig.play(p.hook("StopFailure", error="server_error"))
    assert headline(rig) == "needs you: the turn ended on an API error (server error)"
    rig.play(p.prompt("go on"))
    assert headline(rig) == "1 file unchecked"


def test_plain_leaves_the_blocks_out_and_keeps_the_brief(rig):
    assert rig.play(p.session_start(), p.prompt("Fix the export."), plain="1") == ["", ""]
    (text,) = rig.play(p.session_start("compact"), plain="1")
    assert text.startswith("[context-graph]")
    assert "Fix the export." in text
