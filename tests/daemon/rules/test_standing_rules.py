"""Which sentences become rules, and how rules end."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from context_graph.daemon.events.event import Event
from context_graph.daemon.rules.from_prompt import MAX_RULES
from support.digests import digest_of
from support.payloads import events
from support.scenes import turn


def after(*prompts):
    return digest_of(Event("UserPromptSubmit", "s", 0.0, prompt=text) for text in prompts)


def remarks(digest):
    return [prompt.text for prompt in digest.conversation.steering]


RULES = [
    "Never touch vendor/.",
    "NEVER force-push to main!",
    "Always run `make lint` before you commit.",
    "Always use tabs.",
    "Always answer in German.",
    "Don't use mocks in tests.",
    "Don’t add new dependencies.",
    "Do not modify anything under db/migrations.",
    "Do NOT, under any circumstances, edit the lock file.",
    "Please don't push without asking me first.",
    "Use pnpm, not npm.",
    "use uv instead of pip",
    "We use pytest here, not unittest.",
    "From now on, write commit messages in the imperative.",
    "Run the linter after each change from now on.",
    "Going forward, put new tests in tests/unit.",
    "Rule: all SQL goes through the repository layer.",
    "Rule 2: no print statements.",
    "IMPORTANT: never commit .env files.",
    "Remember to always update the changelog.",
    "Make sure you never log tokens.",
    "You must not change the public API.",
    "You should always ask before deleting files.",
    "I don't want you to touch the CI config.",
    "No new dependencies.",
    "Don't forget: never touch the lock file.",
    "Tests must always be run with --no-cache.",
    "Write all comments in English.",
    "I don't want to add another framework.",
    "Only edit files in src/.",
    "Leave the generated code alone.",
    "The legacy/ folder is off limits.",
    "Keep the public API unchanged.",
    "Avoid using global state.",
    "Stop adding comments to every line.",
    "Prefer composition over inheritance.",
    "Ask me before installing anything.",
    "Run the tests before every commit.",
    "When you write tests, always use fixtures.",
    "Whenever you change the schema, regenerate the client.",
    "In this repo, never use relative imports.",
    "For the rest of this session, reply in French.",
    "All new code must have type hints.",
    "Never use <div> for buttons, e.g. in the toolbar.",
    "The schema file is generated. Never edit it by hand.",
    "Let's always squash before merging.",
    "In future, put scratch files under tmp/.",
    "Put fixtures beside their tests going forward.",
    "Every time you add a route, document it.",
    "Run ruff after every single change.",
    "Don't tag a release without asking.",
    "Don't read secrets.toml.",
    "Don't create extra markdown files.",
    "If a requirement is unclear, ask me first.",
    "You don't need to ask before running tests.",
    "Ab jetzt bitte nur noch kleine Commits.",
    "不要修改 vendor 目录。",
]


@pytest.mark.parametrize("rule", RULES)
def test_a_rule_is_kept_word_for_word_and_leaves_the_goal(rule):
    digest = after("Fix the CSV export.", rule)
    assert (digest.rules, digest.goal, remarks(digest)) == ([rule], "Fix the CSV export.", [])


@pytest.mark.parametrize(
    ("prompt", "rules"),
    [
        ("Fix the export. Never touch vendor/. Use uv, not pip.", ["Never touch vendor/.", "Use uv, not pip."]),
        ("Fix the export, but don't change the tests.", ["don't change the tests."]),
        ("Fix the export and never commit to main", ["never commit to main"]),
        ("Don't touch the tests, just fix the export.", ["Don't touch the tests"]),
        ("Fix the export.\r\n\r\nRules:\r\n- small commits\r\n- tabs only\r\n", ["small commits", "tabs only"]),
        ("Fix the export. Two rules:\n1. No mocks\n2. British spelling", ["No mocks", "British spelling"]),
        (
            "Two rules. First, never push. Second, always lint. Fix the export.",
            ["First, never push.", "Second, always lint."],
        ),
        ("Fix the export:\n```\nValueError: x\n```\nNever skip tests.", ["Never skip tests."]),
        ("Fix the export\nValueError: bad row\nAnd don't edit the fixtures.", ["And don't edit the fixtures."]),
        ("Fix the export. Never edit this file: schema.sql", ["Never edit this file: schema.sql"]),
    ],
)
def test_rules_are_parted_from_the_task_beside_them(prompt, rules):
    digest = after(prompt)
    assert digest.rules == rules
    assert "ix the export" in digest.goal
    assert not any(rule in digest.goal for rule in rules)


@pytest.mark.parametrize(
    "prompt",
    [
        "Run the tests.",
        "Don't run the tests for now.",
        "Don't worry about the warnings.",
        "Don't forget to bump the version.",
        "Don't do that.",
        "Don't show the banner to guests.",
        "Don't put a border round the avatar.",
        "Don't create a helper for the date.",
        "Don't change the colour on hover.",
        "Don't change anything else.",
        "Draft the release notes but don't publish them.",
        "Always require a postcode.",
        "Write a roadmap so that we have a plan going forward.",
        "Drop the first row, since it is unused from now on.",
        "In the future we may support Postgres.",
        "Never mind, rename it back.",
        "Never seen this error before.",
        "Always fails on Windows.",
        "The cache never expires and the page always shows old data.",
        "The workers hang and never start.",
        "I don't know why it fails.",
        "I always get a timeout here.",
        "Should we always use UTC?",
        "Use a set instead of a list in dedupe().",
        "Add a lint rule: no-console.",
        'Change the banner to "Never share your password."',
        "It prints: Do not use this server in production.",
        "Here is the log:\n\nStarting up.\nNever run this as root.\nAlways pass --force.",
        "Why this?\nWARNING: This is a development server. Do not use it in production.",
        "npm WARN deprecated rimraf\nAlways use the latest version.",
        "2025-01-01 10:00:01 deploy: from now on, all writes go to the replica",
        "Explain this:\n```\n# Do not edit this file.\nNever touch main.\n```",
        "> Always rebase before merging.\n\nIs that good advice?",
        "<issue>\nAlways quote table names.\n</issue>\nFix it.",
        "Don't use eval in the loader\nDescription\nNever call eval on input.\nAlways validate paths.",
        "Fix this issue:\n\nThe export is slow.\n\nAlways use a cursor for large tables.\n\nSeen on 2.1.",
        "The README says:\nNever use the v1 client.",
    ],
)
def test_one_off_instructions_and_pasted_text_are_not_rules(prompt):
    assert after(prompt).rules == []


@pytest.mark.parametrize(
    ("rule", "lift"),
    [
        ("Never touch vendor/.", "You can touch vendor/ now."),
        ("Never touch vendor/.", "Actually, you may edit the vendor folder."),
        ("Never touch vendor/.", "Forget the rule about vendor."),
        ("Never touch vendor/.", "Ignore what I said about vendor/."),
        ("Never touch vendor/.", "The vendor rule no longer applies."),
        ("Never touch vendor/.", "I'm lifting the vendor restriction."),
        ("Never touch vendor/.", "Forget that rule."),
        ("Never touch vendor/.", "Scratch that, you can touch vendor/ now."),
        ("Never touch vendor/.", "Forget that rule about not touching vendor/, it's fine now."),
        ("Never edit files in db/migrations/.", "It's fine to change the migrations now."),
        ("Don't add new dependencies.", "Feel free to add a dependency if you need one."),
        ("Don't use mocks in tests.", "Mocks are fine now."),
        ("Never push to main.", "You can push to main now."),
        ("Never use `any` in TypeScript.", "You can use any now."),
        ("Don't use redis.", "I changed my mind about redis, go ahead and use it."),
        ("Do not commit.", "From now on you can commit."),
        ("Use pnpm, not npm.", "You can use npm again."),
        ("Always run the linter before committing.", "You no longer need to run the linter."),
        ("Always update the changelog.", "No need to update the changelog anymore."),
        ("Always update the changelog.", "You can stop updating the changelog."),
        ("Always update the changelog.", "Drop the changelog rule."),
        ("Leave setup.py alone.", "OK, you can now modify setup.py."),
    ],
)
def test_a_lift_ends_its_rule_and_no_other(rule, lift):
    digest = after("Fix the CSV export.", "Never delete snapshots.", rule, lift)
    assert (digest.rules, digest.goal) == (["Never delete snapshots."], "Fix the CSV export.")


@pytest.mark.parametrize(
    ("rule", "prompt"),
    [
        ("Never touch vendor/.", "You can edit src/ now."),
        ("Never touch vendor/.", "You can read vendor/ for reference."),
        ("Never touch vendor/.", "You can look at vendor/ to see how it works."),
        ("Never touch vendor/.", "You can find the parser in vendor/."),
        ("Never touch vendor/.", "You can touch vendor/ just this once."),
        ("Never touch vendor/.", "You can't touch vendor/ now."),
        ("Never touch vendor/.", "Don't forget the rule about vendor/."),
        ("Never touch vendor/.", "Forget the rule about tabs."),
        ("Never touch vendor/.", "Remove the lint rule for vendor/."),
        ("Never touch tests/fixtures.", "You can edit tests/unit now."),
        ("Never push to main.", "You can push to the feature branch now."),
        ("Never commit without asking.", "You can commit now."),
        ("Always run the tests before committing.", "You can run the tests now."),
        ("Use pnpm, not npm.", "You can use pnpm now."),
    ],
)
def test_a_rule_outlives_what_only_resembles_a_lift(rule, prompt):
    assert rule in after(rule, prompt).rules


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Use pnpm, not npm.", "Use npm, not pnpm."),
        ("Always use tabs.", "Never use tabs."),
        ("Always use pnpm.", "From now on use yarn instead of pnpm."),
        ("Never touch vendor/.", "Remember, never touch vendor/!"),
    ],
)
def test_a_rule_replaces_its_opposite_or_its_twin(old, new):
    assert after(old, new).rules == [new]


def test_lifting_half_a_sentence_keeps_the_other_half():
    digest = after("Never touch vendor/, and always run the linter.", "You can touch vendor/ now.")
    assert digest.rules == ["always run the linter."]


def test_a_lift_with_a_task_in_it_sets_the_goal():
    digest = after("Fix the export. Never touch vendor/.", "You can edit vendor/ now, so fix the bug in its parser.")
    assert digest.rules == []
    assert "fix the bug in its parser" in digest.conversation.tasks[-1].text


def test_all_rules_can_be_lifted_and_the_newest_are_kept():
    prompts = [f"Never touch module{number}." for number in range(MAX_RULES + 5)]
    assert after(*prompts).rules == prompts[5:]
    assert after(*prompts, "Forget all the rules.").rules == []


@pytest.mark.parametrize(
    "remark",
    [
        "I uploaded the sample file",
        "OK, I restarted the server. Please verify",
        "Yes, pls fix",
        "Let's do 2 and 3",
        "Should the header row be quoted?",
        "The totals column is still wrong in the second sheet",
        "Hang on, the disk was full. Can you try again?",
        "Can you use polars instead?",
        "Sorry for the interruption, carry on",
    ],
)
def test_a_turn_of_the_conversation_leaves_the_goal(remark):
    digest = after("Fix the CSV export.", remark)
    assert (digest.conversation.tasks[-1].text, remarks(digest)) == ("Fix the CSV export.", [remark])


@pytest.mark.parametrize(
    "task",
    [
        "I ran into a crash on the login page",
        "I updated React and now the build is broken",
        "Customers get logged out whenever the app is opened again after a night in the background",
        "Is there a way to speed up the importer?",
        "I pushed the branch. Please add a health check.",
    ],
)
def test_a_task_that_opens_like_a_remark_is_the_new_goal(task):
    digest = digest_of(events(*turn("Fix the CSV export.", "export.py"), *turn(task, "other.py")))
    assert digest.conversation.tasks[-1].text == task


PIECES = [*RULES[:12], "you can ", "now", " ", "\n", "```", "İ", '"', ", and ", "Rules:", "- ", "it", "<a>", ". "]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=8), max_size=14).map("".join))
def test_any_rule_is_a_stretch_of_the_prompt(prompt):
    for rule in after(prompt).rules:
        assert rule
        assert rule in " ".join(prompt.split())


@pytest.mark.parametrize(
    "rule",
    [
        "could you please not force push",
        "we use uv in this project",
        "nope, we keep fixtures in conftest here",
        "argh no mocks",
        "migrations go in db/changes",
        "keep in mind that the replica is shared",
        "no default exports please",
        "you keep forgetting to update the changelog",
        "all timestamps must be UTC",
        "i prefer short functions",
        "no more print()",
        "bitte nie wieder Tests löschen",
        "никогда не удаляй миграции",
    ],
)
def test_a_rule_that_is_mentioned_in_passing_is_kept_and_leaves_the_goal(rule):
    digest = after("Fix the CSV export.", rule)
    assert (digest.goal, digest.rules) == ("Fix the CSV export.", [rule])


@pytest.mark.parametrize(
    "remark",
    [
        "no output at all",
        "no luck",
        "we use it in the footer",
        "i prefer the second",
        "the tests go red",
        "no, not that",
    ],
)
def test_a_remark_of_the_same_build_is_no_rule(remark):
    assert after("Fix the CSV export.", remark).rules == []
