"""Rules as people write them stop the calls that break them, and no look-alike."""

from pathlib import Path

import pytest

from support.rules import broken, rules_of

EXAMPLES = [block.splitlines() for block in Path(__file__).with_name("examples.txt").read_text().split("\n\n")[1:]]


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example[0][:60])
def test_a_rule_stops_its_breaks_alone(example):
    markdown, *calls = example
    rules = rules_of(markdown)
    assert [("- " if broken(rules, call[2:]) else "+ ") + call[2:] for call in calls] == calls
