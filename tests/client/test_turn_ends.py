"""A repeated complaint and an extended turn, under the real client."""

import pytest

from support.client import bash, say
from support.coding import REQUEST, shown

pytestmark = pytest.mark.client

TEST = "make test"
CLAIM = "Rounding is mended. All tests pass."


@pytest.fixture
def failing(desk):
    """An edit that does not help, and the run that shows it."""
    (desk.client.project / "Makefile").write_text("test:\n\tsh check.sh\n")
    return [desk.read("invoice.py"), desk.edit("invoice.py", "int(cents)", "int(cents + 0)"), bash(TEST)]


def test_a_false_pass_extends_the_turn_once_in_the_terminal(desk, failing):
    with desk.client.terminal(
        [*failing, say(CLAIM), say("On second look, all tests pass."), say("unused")]
    ) as terminal:
        terminal.type(REQUEST)
        terminal.wait_for(r"\[context-graph\] The last message says[\s\S]*On second look")
        terminal.type("thanks")
        terminal.wait_for("unused")
        assert "problem" not in terminal.screen()
        [sent] = desk.daemon.ask("why")["interventions"]
    assert (sent["response"], sent["delivered"]) == ("extension", True)
    assert f"`{TEST}`, failed" in shown(terminal.requests[4]) and "thanks" in shown(terminal.requests[5])


def test_a_headless_answer_is_left_as_it_is_unless_the_config_asks(desk, failing):
    assert desk.run([*failing, say(CLAIM)]).events[-1]["result"] == CLAIM
    desk.daemon.configure('[watch]\nextend_turns = "always"\n')
    desk.daemon.ask("status")  # Any question makes the daemon read its config.
    assert desk.run([bash(TEST), say(CLAIM), say("One test fails.")]).events[-1]["result"] == "One test fails."


def test_a_repeated_complaint_brings_the_attempts_in_the_terminal(desk, failing):
    with desk.client.terminal([*failing, say("Changed the rounding."), say("Looking once more.")]) as terminal:
        terminal.type(REQUEST)
        terminal.wait_for("Changed the rounding")
        terminal.type("it is still broken, same problem")
        terminal.wait_for("Looking once more")
        row = desk.daemon.ask("why")["session"]
    assert f"edited invoice.py; then `{TEST}` failed" in shown(terminal.requests[-1])
    assert row["findings"] == ["still_broken"] and row["ic"] < 0.7 and row["nudges"] == 1
