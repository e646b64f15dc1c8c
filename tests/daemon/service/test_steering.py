import os

import pytest

from context_graph.daemon.service.methods.asking import RefusalError
from context_graph.shm.reader import UNKNOWN_BRIEF, format_brief
from support import payloads as p
from support.scenes import nudges, opening, stuck
from support.work import INVOICES, SPRITES


def test_a_muted_session_is_scored_and_silent_until_unmuted(rig):
    rig.play(*opening())
    rig.ask("mute")
    rig.crash()
    rig.start()
    assert not any(rig.play(*stuck(10)))
    assert rig.session(p.SESSION)["status"] == "Critical"
    rig.ask("mute", undo=True)
    assert nudges(rig.play(*stuck(1)))


def test_a_muted_kind_is_silent_in_later_sessions_and_other_kinds_are_not(rig):
    rig.ask("mute", kind="drift")
    rig.restart()
    assert not any(rig.play(*opening(calls=24), *SPRITES.calls(16))[2:])
    assert rig.session(p.SESSION)["findings"] == ["drift"]
    assert nudges(rig.play(*stuck(5)))
    with pytest.raises(RefusalError, match="same_failure"):
        rig.ask("mute", kind="boredom")


def test_wrong_marks_the_nudge_and_mutes_its_finding(rig):
    rig.play(*opening())
    with pytest.raises(RefusalError, match="no nudge"):
        rig.ask("wrong")
    (text,) = nudges(rig.play(*stuck(4)))
    assert rig.ask("wrong")["nudge"]["text"] == text
    assert not any(rig.play(*stuck(20)))
    assert rig.ask("why")["interventions"][0]["wrong"]
    assert [rig.ask("loops")[key] for key in ("marked_wrong", "loops_timed_out")] == [1, 0]


def test_a_project_that_is_off_leaves_no_trace(rig):
    rig.play(*opening())
    rig.ask("switch", off=True)
    assert format_brief(p.SESSION, rig.home) == UNKNOWN_BRIEF
    rig.restart()
    assert not any(rig.play(*stuck(5), *opening(SPRITES, session_id="hidden")))
    assert not any(b"sprite" in value or b"zebra" in value for _, value in rig.core.store.database.scan())
    assert format_brief(p.SESSION, rig.home) == UNKNOWN_BRIEF
    assert any(rig.play(*opening(session_id="elsewhere"), project=rig.root))
    rig.ask("switch", off=False)
    assert nudges(rig.play(*stuck(5)))


def test_a_goal_set_by_the_user_ends_drift(rig):
    assert nudges(rig.play(*opening(calls=24), *SPRITES.calls(14)))
    assert rig.ask("goal", text=SPRITES.request)["goal"] == SPRITES.request
    assert not any(rig.play(*SPRITES.calls(40)[14:]))
    assert rig.session(p.SESSION)["status"] == "Healthy"


def test_pins_are_kept_once_limited_and_removed_by_number_or_words(rig):
    for rule in ("Use tabs.", "Use  tabs.", "Use pnpm.", "Never push."):
        pins = rig.ask("pin", rule=rule)["pins"]
    assert pins == ["Use tabs.", "Use pnpm.", "Never push."]
    with pytest.raises(RefusalError, match="at most 300"):
        rig.ask("pin", rule="x" * 301)
    with pytest.raises(RefusalError, match="2 pinned rules match"):
        rig.ask("unpin", rule="use")
    rig.ask("unpin", rule="PNPM")
    rig.ask("unpin", rule="1")
    rig.restart()
    assert rig.ask("pin")["pins"] == ["Never push."]


def test_a_dream_is_recorded_and_needs_news_or_force(rig):
    rig.play(*opening())
    dream = rig.ask("dream", rationale="Before lunch")["dream"]
    assert (dream["rationale"], dream["phase"], bool(dream["changes"])) == ("Before lunch", "full_cycle", True)
    assert not rig.ask("dream")["dreamed"]
    assert rig.ask("dream", force=True)["dream"]["changes"] == []
    assert rig.ask("why")["dreams"][0] == dream


def test_brief_shows_what_a_compaction_would_inject(rig):
    rig.play(*opening(), *stuck(1))
    expected = rig.ask("brief", trigger="compact")["brief"]
    assert INVOICES.request in expected
    assert rig.play(p.session_start("compact"))[0].endswith(expected)


def test_a_session_is_found_by_prefix_client_caller_or_project(rig):
    rig.play(p.session_start(session_id="abc1"), client=str(os.getpid()))
    rig.play(p.session_start(session_id="abc2"), p.session_start(session_id="xyz"))

    def found(**where):
        return rig.ask("why", **where)["session"]["session_id"]

    assert [found(), found(session_id="x"), found(caller="abc2")] == ["xyz", "xyz", "abc2"]
    assert found(folder=str(rig.project / "src")) == "xyz"
    assert rig.ask("pin", folder=str(rig.project / "src"))["repository"] == str(rig.project)
    assert found(client_pids=[os.getpid()], caller="abc2") == "abc1"
    for where, message in [({"session_id": "abc"}, "2 sessions"), ({"session_id": "q"}, "no session")]:
        with pytest.raises(RefusalError, match=message):
            found(**where)
    with pytest.raises(RefusalError, match="No session has been seen"):
        found(folder=str(rig.root))
