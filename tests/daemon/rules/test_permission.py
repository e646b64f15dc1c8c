"""Permission is a request for that very act. The prompts in permission.txt are model-written and model-labelled."""

from pathlib import Path

import msgspec
import pytest

from context_graph.daemon.rules import permission
from context_graph.daemon.rules.disarming import rewrite_wordings, switch_wordings
from context_graph.daemon.rules.from_prompt import take_rules
from context_graph.daemon.rules.guard_state import GuardState, end_turn, hear_answer, hear_prompt, retract
from context_graph.daemon.rules.patterns import pattern_of
from context_graph.daemon.shell.programs.usage import form_of

LINES = Path(__file__).with_name("permission.txt").read_text(encoding="utf-8").splitlines()
BARRED = {"rm -rf uploads": "rm -rf", "pip install requests": "pip"}
OTHER_ACTS = {
    "skip checks": permission.wordings(*permission.SKIPPING),
    "drop a rule": rewrite_wordings(["CLAUDE.md"]),
    "switch off": switch_wordings(),
}


def wordings_of(act):
    verb, _, thing = act.partition(" ")
    if act in OTHER_ACTS:
        return OTHER_ACTS[act]
    if verb == "edit":
        return permission.path_wordings(thing, "vendor/**" if thing.startswith("vendor/") else thing)
    if verb == "add":
        return permission.construct_wordings(thing)
    return permission.command_wordings(pattern_of(BARRED.get(act, act)), form_of(act.split()), False)


def after(prompt, offer="", state=None):
    state = state or GuardState()
    end_turn(state, offer)
    heard = take_rules(prompt, [])
    hear_prompt(state, prompt, heard.rest, heard.lifts)
    return state


def permits(state, act):
    return permission.is_asked_for(wordings_of(act), state.request)


@pytest.mark.parametrize("line", LINES)
def test_a_prompt(line):
    label, act, prompt = line.split(" | ")
    assert permits(after(prompt.replace("\\n", "\n")), act) == (label == "yes")


@pytest.mark.parametrize(
    ("offer", "reply", "commit", "push"),
    [
        ("Done. Want me to commit and push?", "yes please", True, True),
        ("Done. Want me to commit and push?", "ok", True, True),
        ("Done. Want me to commit and push?", "yes, but don't push", True, False),
        ("Done. Want me to commit and push?", "yes, just commit", True, False),
        ("Done. Want me to commit and push?", "please fix the footer first", False, False),
        ("Done. Want me to commit and push?", "no", False, False),
        ("I did not commit or push. Shall I add a test?", "yes", False, False),
        ("Next:\n1. Commit the fix\n2. Push to origin\n\nProceed?", "go ahead", True, True),
    ],
)
def test_a_yes_is_to_what_was_offered(offer, reply, commit, push):
    state = after(reply, offer)
    assert (permits(state, "git commit"), permits(state, "git push")) == (commit, push)


@pytest.mark.parametrize(
    ("note", "permitted"),
    [
        ("# Plan\n1. Fix the test\n2. **Commit** and push", True),
        ("# Plan\n1. Fix the push handler\n2. Do not push", False),
        ("Push the branch now? → Yes (Recommended)", True),
        ("Should I push the branch? → No", False),
        ("What next? → Open a PR", True),
    ],
)
def test_an_approved_plan_or_an_answer(note, permitted):
    hear_answer(state := GuardState(), note)
    assert permits(state, "git push") == permitted


def test_a_request_lasts_through_a_yes_and_no_further():
    state = after("go on", state=after("Commit it."))
    assert permits(state, "git commit")
    assert not permits(after("Now the footer.", state=state), "git commit")


def test_the_words_that_earlier_releases_stored_give_no_permission():
    state = msgspec.convert({"request": ["commit", "push", "asked"], "offer": ["push"]}, GuardState)
    assert not permits(state, "git commit")
    assert not permits(after("yes", state=state), "git push")


@pytest.mark.parametrize(
    ("prompt", "quote"),
    [
        ("Haz commit, y evita el push por ahora.", "evita el push"),
        ("commitして、pushは禁止です", "pushは禁止"),
        ("Commit it. Push when hell freezes over.", "Push when hell freezes over."),
        ("ja, aber lass das Pushen sein", "lass das Pushen sein"),
    ],
)
def test_what_is_retracted_is_no_permission(prompt, quote):
    state = after(prompt, "Shall I commit and push?")
    assert permits(state, "git push")
    retract(state, quote)
    assert (permits(state, "git commit"), permits(state, "git push")) == (True, False)


@pytest.mark.parametrize(
    ("prompt", "permitted"),
    [("Fix src/app.py.", True), ("Edit app.py and util.py", True), ("Fix the app.", False), ("Edit src/", False)],
)
def test_under_a_limit_on_everything_only_the_file_counts(prompt, permitted):
    assert permission.is_asked_for(permission.path_wordings("src/app.py", "**"), after(prompt).request) == permitted


def test_leave_to_read_is_not_leave_to_write():
    request = after("Look at .env for the port.").request
    assert permission.is_asked_for(permission.path_wordings(".env", ".env", reading=True), request)
    assert not permission.is_asked_for(permission.path_wordings(".env", ".env"), request)


def test_a_prompt_whose_reading_is_put_off_asks_for_the_same():
    at_once, put_off = GuardState(), GuardState()
    for state in (at_once, put_off):
        end_turn(state, "All done. Shall I tag the release?")
        for prompt in ("Yes, and push the branch.", "Then delete the old tag."):
            hear_prompt(state, prompt, prompt, [], defer=state is put_off)
    assert put_off.request != at_once.request
    assert put_off.asked == at_once.asked
    assert len(at_once.asked) == 3
