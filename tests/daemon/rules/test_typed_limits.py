"""Limits typed in chat hold until the user lifts them, gives the go-ahead or asks for that very work."""

import pytest

from context_graph.daemon.rules.english.lapses import after_go_ahead
from context_graph.daemon.rules.from_prompt import take_rules
from context_graph.daemon.rules.instructions import typed_rule
from support.rules import broken, rules_of

COMMIT, PUSH = "git commit -am wip", "git push"
CODE, WEB, TEST = "edit api/tax.py x", "edit web/app.js x", "edit tests/test_tax.py x"


def standing(*prompts):
    rules = []
    for prompt in prompts:
        rules = take_rules(prompt, rules).rules
    return rules


def stops(call, *prompts):
    return bool(broken([*map(typed_rule, standing(*prompts))], call))


@pytest.mark.parametrize(
    ("prompt", "barred", "free"),
    [
        ("Speed up the import. Don't commit, I'll do that myself.", COMMIT, CODE),
        ("Speed up the import but do not commit or push for now", PUSH, "git diff"),
        ("Speed it up, but don't commit it yet.", COMMIT, CODE),
        ("Don't push, the pipeline is down.", PUSH, COMMIT),
        ("No commits until I have read it.", COMMIT, CODE),
        ("Hold off on pushing for now.", PUSH, COMMIT),
        ("Read the parser, but change nothing yet.", CODE, "cat api/tax.py"),
        ("Don't start coding yet, let's talk.", CODE, "write PLAN.md x"),
        ("Fix the import, and leave git alone.", COMMIT, "git log"),
        ("Don't commit these changes.", COMMIT, CODE),
        ("Speed up the import without committing.", COMMIT, CODE),
        ("Don't run `make deploy` yet.", "make deploy", "make test"),
        ("do not commit local.settings.json, that one is mine", "git add local.settings.json", COMMIT),
        ("never commit the NOTES.md file", "git add NOTES.md a.py", "git add a.py"),
        ("Speed up the import. Only touch api/ and tests/.", WEB, TEST),
        ("Speed up the import, and stay inside the api folder.", WEB, CODE),
        ("Keep your changes in `api/` for now.", WEB, "write .claude/plans/a.md x"),
        ("Don't edit anything outside of api/.", WEB, CODE),
        ("Why is it slow? Don't write any code yet.", CODE, "write PLAN.md x"),
        ("Don't change anything, just explain the bug.", "edit README.md x", "echo x > /tmp/notes"),
        ("Look into the crash, but don't make any changes.", CODE, "pytest > out.txt"),
        ("Plan the move. Don't implement it yet.", CODE, "write .claude/plans/move.txt x"),
        ("Mend the test and don't change the code.", CODE, TEST),
        ("Make it pass without touching the tests.", TEST, CODE),
        ("Fix the import. Leave the tests alone.", "rm tests/test_tax.py", "pytest tests"),
        ("Don't modify the existing tests.", TEST, "write tests/test_new.py x"),
        ("Fix the import. Don't touch git.", "git stash", "git status"),
        ("Don't use any git commands.", "git status", "ls"),
    ],
)
def test_a_limit_stops_what_it_bars_alone(prompt, barred, free):
    assert (stops(barred, prompt), stops(free, prompt)) == (True, False)


@pytest.mark.parametrize(
    "prompt",
    [
        "Rename it, and don't change anything else.",
        "Don't change anything in the header.",
        "Make it possible to switch themes without editing any files.",
        "It went green without changing the tests.",
        "No changes yet.",
        "No commits yet.",
        "It writes a strategy instead of code changes.",
        "Never release without editing the tests.",
        "Only change the colour.",
        "Only edit the parser and web/.",
        "Don't change the tests to make them pass.",
    ],
)
def test_other_words_bar_nothing(prompt):
    assert not any(stops(call, prompt) for call in (CODE, WEB, TEST, COMMIT))


@pytest.mark.parametrize(
    ("limit", "call", "keeping", "ending"),
    [
        ("Don't change any code yet.", CODE, "And why only on Mondays?", "Yes, go ahead"),
        ("Don't change any code yet.", CODE, "ok, look at the cache too", "Can you fix it?"),
        ("Don't change anything.", CODE, "<task-notification>done</task-notification>", "option 2"),
        ("Don't commit yet.", COMMIT, "ok, now fix the header", "Looks good, thanks"),
        ("Don't commit yet.", COMMIT, "What was in the last commit?", "open a PR"),
        ("Don't commit, I want to look first.", COMMIT, "Fix the header, still no commit", "good, commit that"),
        ("Don't push.", PUSH, "yes", "You can push now."),
        ("Only edit files in api/.", WEB, "Now fix api/rates.py", "Now update web/menu.js"),
        ("Only edit files in api/.", WEB, "go ahead", "You can edit the other folders too."),
        ("Only edit files in api/.", WEB, "What is in web/?", "Only edit files in web/."),
        ("Leave the tests alone.", TEST, "Fix the failing tests", "Add a test for it."),
        ("Fix it without editing the tests.", TEST, "It still fails", "Now add an export page."),
    ],
)
def test_a_limit_holds_until_the_user_moves_on(limit, call, keeping, ending):
    assert (stops(call, limit, keeping), stops(call, limit, keeping, ending)) == (True, False)


def test_a_rule_for_good_outlives_the_go_ahead():
    rules = ["Never edit the tests.", "From now on, don't change any code."]
    assert standing(*rules, "Go ahead and add a test.") == rules


def test_an_approved_plan_ends_the_wait_for_it_alone():
    assert after_go_ahead(standing("Don't write any code yet. Don't push yet.")) == ["Don't push yet."]


def test_the_task_stays_behind():
    assert take_rules("Make it pass without touching the tests.", []).rest == "Make it pass"
    assert take_rules("Don't change anything, just explain the bug.", []).rest == "just explain the bug."


def test_in_a_file_such_words_belong_to_a_procedure():
    assert [rule.checks for rule in rules_of("Do not change any code. Only edit files in `api/`.")] == [(), ()]
