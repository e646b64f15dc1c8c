"""A transcript gives the stops, batches and refusals that the hooks would have had."""

import pytest

from context_graph.daemon.clients.recordings import read_payloads
from support import payloads as p
from support.records import Records


def events(records):
    return p.events(*read_payloads(records.lines, pytest.fail))[1:]


def test_each_turn_ends_in_one_stop_with_its_last_message():
    records = Records().user("Fix it").says("Looking.", message="m").uses("a", message="m").result("a").says("Fixed.")
    records.add("system", subtype="stop_hook_summary").user("Stop hook feedback: test it", isMeta=True).says("Tested.")
    records.add("system", subtype="stop_hook_summary").add("system", subtype="turn_duration")
    records.user("Thanks").says("Welcome.")
    stops = [(event.message, event.extended) for event in events(records) if event.name == "Stop"]
    assert stops == [("Fixed.", False), ("Tested.", True), ("Welcome.", False)]


def test_an_interrupt_or_an_error_of_the_api_is_no_stop():
    records = Records().user("Go").says("I will").user("[Request interrupted by user]")
    records.user("Again").says("Overloaded", isApiErrorMessage=True)
    assert [event.name for event in events(records)] == ["UserPromptSubmit", "Interrupt", "UserPromptSubmit"]


def test_a_stop_knows_of_work_in_the_background():
    records = Records().user("Build").uses("a").result("a", toolUseResult={"backgroundTaskId": "j"}).says("Started.")
    records.user("<task-notification><task-id>j</task-id></task-notification>").says("Built.")
    assert [event.source for event in events(records) if event.name == "Stop"] == ["background", ""]


def test_calls_of_one_message_are_one_batch_however_their_results_interleave():
    records = Records().uses("a", message="m").result("a").uses("b", message="m").result("b").uses("c").result("c")
    assert [(bool(event.call), event.batch) for event in events(records)] == [
        (True, []),
        (True, []),
        (False, ["a", "b"]),
        (True, ["c"]),
    ]


@pytest.mark.parametrize(
    ("text", "marks", "outcome"),
    [
        ("Use the wiki.", {"toolDenialKind": "user-rejected"}, "refused"),
        ("PreToolUse:Bash hook error: No.", {}, "refused"),
        ("<tool_use_error>Blocked: sleep</tool_use_error>", {"toolDenialKind": "permission-rule"}, "rejected"),
        ("Exit code 2\nPermission denied", {}, "failed"),
    ],
)
def test_a_call_that_was_stopped_never_ran(text, marks, outcome):
    (event,) = events(Records().uses("a").result("a", text, error=True, **marks))
    assert event.call.outcome == outcome


def test_the_transcripts_own_marks_say_who_spoke():
    records = Records().user("Poll the queue.", isMeta=True, promptSource="system").says("Empty.")
    records.user("Rebase now.", origin={"kind": "peer"}).says("No.").user("Add a flag.", origin={"kind": "human"})
    assert [event.prompt for event in events(records) if event.name == "UserPromptSubmit"] == ["", "", "Add a flag."]
