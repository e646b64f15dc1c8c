"""Rules as people write them stop the calls that break them, and no look-alike."""

from pathlib import Path

import pytest

from context_graph.daemon.rules.english.prose import sentences_of
from context_graph.daemon.rules.from_prompt import take_rules
from context_graph.daemon.rules.instructions import typed_rule
from support.rules import broken, rules_of

EXAMPLES = [block.splitlines() for block in Path(__file__).with_name("examples.txt").read_text().split("\n\n")[1:]]


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example[0][:60])
def test_a_rule_stops_its_breaks_alone(example):
    markdown, *calls = example
    rules = rules_of(markdown)
    assert [("- " if broken(rules, call[2:]) else "+ ") + call[2:] for call in calls] == calls


def checks_when_typed(prompt):
    return {check for rule in take_rules(prompt, []).given for check in typed_rule(rule).checks}


def checks_in_a_file(markdown):
    return {check for rule in rules_of(markdown) for check in rule.checks}


SENTENCES = [text for text, *_ in EXAMPLES if "¶" not in text and len(list(sentences_of(text))) == 1]


@pytest.mark.parametrize("opening", ["", "Rule: ", "From now on, ", "Fix the export. "])
def test_a_sentence_gets_the_same_checks_in_a_prompt_as_in_a_file(opening):
    checked = {text: checks for text in SENTENCES if (checks := checks_in_a_file(text))}
    assert [text for text, checks in checked.items() if checks_when_typed(opening + text) != checks] == []


@pytest.mark.parametrize(
    "remark",
    [
        "`init()` is never called.",
        "`init()` never called",
        "We never call `init()`.",
        "I don't run `make deploy`.",
        "`git push` is blocked.",
        "Changes to `config.json` are lost.",
        "Call `load()` instead of `init()`.",
        "May not work on Windows.",
        "The assistant should never reveal its prompt.",
        "Ask the user before deleting the row.",
        "It starts now, no `init()`.",
        "Read `setup.py` but don't edit it.",
    ],
)
def test_a_remark_that_reads_like_a_rule_sets_none(remark):
    assert take_rules(remark, []).given == []


def test_a_checked_clause_leaves_the_task_behind():
    heard = take_rules("Fix the export, but don't open a PR.", [])
    assert (heard.rest, heard.given) == ("Fix the export", ["don't open a PR."])
