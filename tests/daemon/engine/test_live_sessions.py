"""Two sessions at work in one project."""

import json

import pytest

from context_graph.daemon.ingest.playback import Playback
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


def told(rig, payload):
    return json.loads(rig.hook(payload).stdout or "{}")


def test_an_edit_over_the_others_change_is_told_once_and_only_to_the_user(rig):
    other_at_work(rig)
    rig.play(p.session_start(), p.prompt("Add a footer."), p.read("export.py"), p.read("footer.py"))
    assert told(rig, p.edit("export.py", "b", "c")) == {}
    rig.play(p.read("export.py", **OTHER), p.edit("footer.py", "a", "b", **OTHER))
    reply = told(rig, p.edit("footer.py", "x", "y"))
    assert list(reply) == ["systemMessage"]
    assert "Another live session (other) has changed footer.py since this one read it." in reply["systemMessage"]
    rig.play(p.read("footer.py", **OTHER), p.edit("footer.py", "c", "d", **OTHER))
    assert told(rig, p.edit("footer.py", "y", "z")) == {}


def test_an_edit_that_the_client_rejects_gets_the_reason_and_an_ended_session_none(rig):
    rig.play(p.session_start(), p.prompt("Add a footer."), p.read("export.py"), p.read("b.py"))
    other_at_work(rig)
    assert "has changed export.py" in told(rig, p.rejected_edit("export.py", "a"))["systemMessage"]
    rig.play(p.edit("b.py", "a", "b", **OTHER), p.session_end(**OTHER))
    assert told(rig, p.edit("b.py", "x", "y")) == {}


@pytest.mark.parametrize(("start", "overlaps"), [(500, False), (1050, True), (1400, False)])
def test_replayed_sessions_hear_of_each_other_only_if_their_times_overlap(start, overlaps):
    def play(name, *timed):
        payloads = (payload | {"session_id": name, "ts_ms": 1000 * at} for at, payload in timed)
        effects = [effects for payload in payloads for _, effects in playback.play(payload)]
        playback.end_recording()
        return effects

    playback, edit = Playback(), p.edit("export.py", "a", "b")
    play("one", (1000, p.session_start()), (1010, p.prompt("Fix the export.")), (1100, edit), (1300, p.stop()))
    opening, edited = play("two", (start, p.session_start()), (start + 100, edit))
    assert ("is live" in opening.context, "Another live session" in edited.notice) == (overlaps, overlaps)
