"""Short ids."""

import pytest

from context_graph.daemon.text.ids import named_by, short_id

RANDOM, TIMED = "5be1c0de-712c-46da-8544-68be78600a26", "01a2c993-785d-73c3-8ca4-9bbe58715ccd"
SHORT = {
    RANDOM: "5be1c0de",
    f"{RANDOM}+41": "5be1c0de+41",
    TIMED: "58715ccd",
    "ses_4c1f2a9b3ffeKq7ZtW0mXb81Ra": "0mXb81Ra",
}


@pytest.mark.parametrize(("whole", "short"), SHORT.items())
def test_a_short_id_is_the_part_that_differs_and_names_its_session_alone(whole, short):
    assert short_id(whole) == short
    assert named_by(short, list(SHORT)) == named_by(whole, list(SHORT)) == [whole]


def test_a_start_of_either_form_names_all_that_have_it():
    assert named_by("5", list(SHORT)) == [RANDOM, f"{RANDOM}+41", TIMED]
    assert named_by("01a2", list(SHORT)) == [TIMED]
