"""Words that leave the goal are scored. Only an edit in another part of the tree makes them drift."""

import pytest

from context_graph.daemon.findings.drift.territory import MAX_PARTS, Territory
from context_graph.daemon.ingest.playback import Playback
from support import payloads as p
from support.work import INVOICES, SPRITES, Subject, at_work

LOOKS = [p.read(f"graphics/{name}_{n}.py", name) for n in range(5) for name in SPRITES.symbols]


def after_sound_work(*payloads):
    playback = Playback()
    script = [p.prompt(INVOICES.request), *INVOICES.calls(24), *payloads]
    return playback, [effects for each in script for _, effects in playback.play(each)]


def sprites_in(path):
    return Subject("", path, SPRITES.symbols).calls(20)


def test_looking_elsewhere_is_scored_but_is_no_finding_and_no_crisis():
    playback, results = after_sound_work(*LOOKS)
    assert not any(effects.intervention or effects.moment.findings for effects in results)
    assert min(effects.moment.facets[0] for effects in results[1:]) < 0.5
    assert min(effects.moment.ic for effects in results) > 0.7 and not playback.dreams


@pytest.mark.parametrize("path", ["billing/sprite.py", "/tmp/try/sprite.py", "graphics/notes.md"])
def test_an_edit_at_home_or_to_a_scratch_file_or_a_document_bears_nothing_out(path):
    assert at_work().strays(*sprites_in(path)) and not at_work().drifts(*sprites_in(path))


@pytest.mark.parametrize("path", ["graphics/sprite.py", "/srv/games/arcade/sprite.py"])
def test_an_edit_in_another_tree_is_told_as_that(path):
    text = next(each.intervention.text for each in after_sound_work(*sprites_in(path))[1] if each.intervention)
    assert f"edited {path}, in a part of the tree" in text and INVOICES.path in text


def test_a_folder_that_the_task_has_been_in_is_not_another_tree():
    agent = at_work(calls=2)
    agent.does(p.read("graphics/logo.py"), *INVOICES.calls(24))
    assert not agent.drifts(*SPRITES.calls(30))


def test_a_long_look_with_no_edit_becomes_part_of_the_goal():
    assert not at_work().drifts(*LOOKS, *SPRITES.calls(20))


def test_the_parts_that_are_kept_are_bounded():
    territory = Territory()
    territory.enter((f"area{n}/a.py" for n in range(2 * MAX_PARTS)), 1)
    assert len(territory.entered) == MAX_PARTS
