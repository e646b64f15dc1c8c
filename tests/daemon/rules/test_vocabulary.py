"""The word lists hold their own examples, and cost nothing until they are used."""

import re
import subprocess
import sys

import pytest

from context_graph.daemon.rules.english.acts import RUNNERS
from context_graph.daemon.rules.english.typed import normal
from context_graph.daemon.rules.english.vocabulary import regex, rows
from context_graph.daemon.rules.from_prompt import take_rules
from context_graph.daemon.shell.programs.wrappers import WRAPPERS

OF_LASTING_RULES = """courtesy never dont told stop forbidden cue declared conduct making kind things part stands
lasting_deed lasting_habit lasting_lack habit""".split()  # noqa: SIM905


@pytest.mark.parametrize("name", rows())
def test_each_row_is_found_in_its_example(name):
    assert [example for pattern, example in rows()[name] if not regex(pattern).search(normal(example))] == []


@pytest.mark.parametrize("name", OF_LASTING_RULES)
def test_an_example_of_a_lasting_rule_is_taken(name):
    assert [example for _, example in rows()[name] if take_rules(example, []).given != [example]] == []


@pytest.mark.parametrize("name", ["once", "product", "not_an_order"])
def test_an_example_of_a_remark_is_not(name):
    assert [example for _, example in rows()[name] if take_rules(example, []).given] == []


def test_the_shell_reader_sees_through_every_runner():
    assert set(RUNNERS) <= WRAPPERS.keys()


def test_importing_the_grammar_compiles_nothing():
    script = """
import re, sys
compiled = re._compile
re._compile = lambda *given: print(sys._getframe(2).f_globals["__name__"]) or compiled(*given)
import context_graph.daemon.rules.from_prompt, context_graph.daemon.rules.instructions
"""
    modules = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert re.findall(r"rules\.(?:english.*|from_prompt|instructions|markdown|stems)", modules) == []
