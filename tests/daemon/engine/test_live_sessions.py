"""Two sessions at work in one project."""

import json

from support import payloads as p

OTHER = {"session_id": "other"}


def other_at_work(rig):
    rig.play(p.session_start(**OTHER), p.prompt("Fix the export.", **OTHER), p.edit("export.py", "a", "b", **OTHER))


def test_a_session_that_starts_beside_another_hears_that_it_is_live(rig):
    other_at_work(rig)
    (text,) = rig.play(p.session_start())
    assert "Another session is live in this project" in text
    assert "Fix the export." in text
    assert "last session" not in text


def test_one_that_has_ended_or_long_been_silent_is_history(rig):
    other_at_work(rig)
    assert "last session" in rig.play(p.session_start(), gap=3600)[0]
    rig.play(p.edit("export.py", "b", "c", **OTHER), p.session_end(**OTHER))
    assert "last session" in rig.play(p.session_start(session_id="third"))[0]


def test_a_live_one_is_named_beside_the_history_of_a_later_one(rig):
    other_at_work(rig)
    rig.play(p.session_start(), p.prompt("Add a footer."), p.edit("footer.py", "a", "b"), p.session_end())
    (text,) = rig.play(p.session_start(session_id="third"))
    assert "Add a footer." in text.partition("last session")[2]
    assert 'project:\n- it was asked "Fix the export."; it has edited export.py' in text


def test_an_edit_over_the_others_change_is_told_once_to_agent_and_user(rig):
    other_at_work(rig)
    rig.play(p.session_start(), p.prompt("Add a footer."), p.read("export.py"), p.read("footer.py"))
    assert rig.play(p.edit("export.py", "b", "c")) == [""]
    rig.play(p.read("export.py", **OTHER), p.edit("footer.py", "a", "b", **OTHER))
    told = json.loads(rig.hook(p.edit("footer.py", "x", "y")).stdout)
    for text in (told["systemMessage"], told["hookSpecificOutput"]["additionalContext"]):
        assert "Another live session (other) has changed footer.py since this one read it." in text
    rig.play(p.read("footer.py", **OTHER), p.edit("footer.py", "c", "d", **OTHER))
    assert rig.play(p.edit("footer.py", "y", "z")) == [""]


def test_an_edit_that_the_client_rejects_gets_the_reason_and_an_ended_session_none(rig):
    rig.play(p.session_start(), p.prompt("Add a footer."), p.read("export.py"), p.read("b.py"))
    other_at_work(rig)
    assert "has changed export.py" in rig.play(p.rejected_edit("export.py", "a"))[0]
    rig.play(p.edit("b.py", "a", "b", **OTHER), p.session_end(**OTHER))
    assert rig.play(p.edit("b.py", "x", "y")) == [""]
