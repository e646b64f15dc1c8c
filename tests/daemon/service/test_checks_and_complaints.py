"""What was run, and a fix that does not work, through the daemon."""

import json

from support import payloads as p

ASK = p.prompt("The calendar shows the wrong week after New Year, please fix it")
AGAIN = p.prompt("it's still broken, same problem")


def fix(name):
    return p.edit(f"cal/{name}.py", "iso", "iso8601")


def test_status_and_why_show_the_edits_since_the_last_passing_check(rig):
    rig.play(p.session_start(), ASK, fix("day"), p.pytest_run(), fix("week"), fix("year"))
    rig.play(p.pytest_run(["test_week"], command="pytest -x"))
    row = json.loads(rig.cgctl("status", "--json").stdout)["sessions"][0]
    assert [path.rpartition("/")[2] for path in row["unchecked"]] == ["year.py", "week.py"]
    assert row["last_passed"]["command"] == "pytest -q" and row["last_check"]["error"]
    for command in (["status"], ["why", p.SESSION]):
        text = rig.cgctl(*command).stdout
        assert "Last passing check: `pytest -q`" in text and "failed: `pytest -x`" in text and "2 files edited" in text


def test_a_complaint_survives_a_crash_and_an_idle_hour_and_then_closes(rig):
    assert "edited cal/week.py" in rig.play(p.session_start(), ASK, fix("week"), AGAIN)[-1]
    rig.crash()
    rig.start()
    assert not any(rig.play(fix("year"), p.stop()))
    rig.wait(3600)
    assert rig.session(p.SESSION)["findings"] == ["still_broken"]
    rig.play(p.prompt("great, thanks. commit it"))
    assert rig.ask("loops")["loops_closed"] == 1


def test_wrong_silences_complaints(rig):
    rig.play(p.session_start(), ASK, fix("week"), AGAIN)
    assert rig.ask("wrong")["muted"] == ["still_broken"]
    assert "Attempts" not in rig.play(fix("year"), AGAIN)[-1]
    assert rig.ask("loops")["marked_wrong"] == 1


def test_a_missing_rerun_is_shown_in_why_and_is_no_nudge_to_disown(rig):
    rig.configure('[watch]\nextend_turns = "always"\n')
    report = p.prompt("$ python cal/show.py 53\nValueError: no such week")
    rig.play(p.session_start(), p.prompt("Add the days"), fix("day"), p.stop(last_assistant_message="All tests pass."))
    assert not rig.play(report, fix("week"), p.stop(last_assistant_message="Mended."))[-1]
    text = rig.cgctl("why", p.SESSION).stdout
    assert "`python cal/show.py 53` as failing" in text and "not delivered" in text
    assert rig.ask("wrong")["muted"] == ["unfounded_claim"]


def test_wrong_stops_turns_from_being_extended(rig):
    rig.configure('[watch]\nextend_turns = "always"\n')
    claim = p.stop(last_assistant_message="All tests pass.")
    assert "No test run" in rig.play(p.session_start(), ASK, fix("week"), claim)[-1]
    assert rig.ask("wrong")["muted"] == ["unfounded_claim"]
    assert not rig.play(p.prompt("and the year"), fix("year"), claim)[-1]
