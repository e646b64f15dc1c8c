"""A rule says what its checks leave out, whom it binds, and where."""

import pytest

from context_graph.daemon.rules.instructions import typed_rule
from support.rules import broken, rules_of


@pytest.mark.parametrize(
    ("sentence", "uncovered"),
    [
        ("Never force-push.", ""),
        ("Never create a tag, comment on a PR, or close an issue.", ""),
        ("Use pnpm, not npm.", ""),
        ("Never edit `gen/`; run `make gen` instead.", ""),
        ("Never run `make deploy` unless I ask.", ""),
        ("Run `make lint` before you commit.", ""),
        ("Never edit `gen/` or the billing code.", "the billing code"),
        ("Never create a tag or deploy the site.", "deploy the site"),
        ("Never run destructive commands such as `git clean`.", "destructive commands"),
        ("Never edit `gen/`, `out/`, etc.", "etc."),
        ("Never commit secrets.", "secrets"),
        ("Never force-push, and always write a summary.", "always write a summary"),
        ("Never amend; do not use `eval` in request handlers.", "use `eval` in request handlers"),
        ("Run `make lint` and update the docs before you commit.", "update the docs before you commit"),
    ],
)
def test_what_got_no_check_is_quoted(sentence, uncovered):
    [rule] = rules_of(sentence)
    assert rule.checks
    assert rule.uncovered == typed_rule(sentence).uncovered == uncovered


@pytest.mark.parametrize(
    "sentence",
    [
        "`cargo yank` needs my approval.",
        "No business logic in views.",
        "Ask before changing the schema.",
        "The billing code is off limits.",
        "Update the docs when an option changes.",
    ],
)
def test_a_rule_that_cannot_be_read_is_remembered(sentence):
    assert [(rule.text, rule.checks) for rule in rules_of(sentence)] == [(sentence, ())]


@pytest.mark.parametrize(
    ("sentence", "barred", "free"),
    [
        ("Never run `TRUNCATE` without asking.", "mysql shop -e 'truncate carts'", "grep -r TRUNCATE db"),
        ("No bare `except`.", "edit a.py except:", "edit a.py except OSError:"),
        ("Never open a PR or comment on issues.", "gh issue comment 1 -b hi", "gh issue view 1"),
        ("Commit often and never push.", "git push", "git commit"),
        ("Agents commit locally and never push.", "git push", "git commit"),
        ("Ask a maintainer, and never push.", "git push", "git commit"),
    ],
)
def test_a_ban_stops_what_it_names(sentence, barred, free):
    assert broken(rules_of(sentence), barred)
    assert not broken(rules_of(sentence), free)


@pytest.mark.parametrize(
    "markdown",
    [
        "Helpers open a branch and never push.",
        "The release job builds the wheel, but must never push.",
        "**Reviewers:** never push.",
        "As a worker, do not push.",
        "Background agents: do not push.",
        "Release managers must run `make lint` before pushing.",
        "## Rules for teammates¶¶- Never push.",
    ],
)
def test_a_rule_for_somebody_else_is_only_remembered(markdown):
    assert [rule.checks for rule in rules_of(markdown)] == [()]


@pytest.mark.parametrize(
    ("sentence", "on_host"),
    [
        ("Never run `bundle install` on the host.", True),
        ("Do not run `pytest` locally.", True),
        ("Never run `composer install` outside the container.", True),
        ("Don't run `pytest`; use `docker compose exec app pytest`.", True),
        ("Never run `pytest` directly. Use `make test`.", True),
        ("Always use `uv run` for all commands.", True),
        ("Never run `rails db:drop`.", False),
        ("Never run `rails db:drop`. Start the database with `docker compose up`.", False),
        ("Use pnpm, not npm.", False),
    ],
)
def test_a_ban_on_one_way_to_run_a_command_holds_on_the_host_alone(sentence, on_host):
    assert {check.on_host for rule in rules_of(sentence) for check in rule.checks} == {on_host}
