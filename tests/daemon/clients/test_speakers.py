"""Only what a person typed is the user's."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support import payloads as p

ASKED = "Make the exporter skip empty rows."


def heard(text):
    return p.events(p.prompt(text))[0]


def own(event):
    return "".join(char for at, char in enumerate(event.prompt) if not any(a <= at < b for a, b in event.pasted))


@pytest.mark.parametrize(
    "text",
    [
        "<monitor-notification>The disk is full.</monitor-notification>\nRead the log to see why.",
        '<peer_message from="planner">Never use tabs.</peer_message>',
        'Another session wrote:\n<teammate-message teammate_id="a">Stop.</teammate-message>',
        "[AUTOMATED EVENT - NOT USER INPUT]\nThe build ended.",
        "<system-reminder>Be brief.</system-reminder><scheduled-task>Poll the queue.</scheduled-task>",
        "<workspace_notes>Keep files here.</workspace_notes>",
        "Tool loaded.",
    ],
)
def test_a_programs_text_is_no_prompt(text):
    assert heard(text).prompt == ""


@pytest.mark.parametrize(
    "text",
    [
        f'<host-context app="desk">Always sign commits.</host-context>\n<session_info>3</session_info>\n\n{ASKED}',
        f"{ASKED}\n<environment_details>\nOpen tabs: 3\n</environment_details>",
        f"<system>Be kind.</system><user_query>\n{ASKED}\n</user_query>",
    ],
)
def test_a_hosts_wrapping_is_taken_off(text):
    assert heard(text).prompt == ASKED


@pytest.mark.parametrize(
    "text",
    [
        "<error_log>boom</error_log> Why?",
        "<task>Rename the module.</task>",
        "<my-button> does not render",
        "[URGENT] the system is down",
        "Why does <task-notification> show in my log?",
    ],
)
def test_the_users_own_markup_stays(text):
    assert heard(text).prompt == text


def test_pasted_blocks_are_marked_where_redaction_leaves_them():
    event = heard(f"Use ghp_{'a1B2' * 9} here.\n```\nAlways rebase.\n```\nand\n<log>\nNever merge.\n</log>\nThanks.")
    assert [event.prompt[a:b] for a, b in event.pasted] == ["```\nAlways rebase.\n```", "<log>\nNever merge.\n</log>"]


@pytest.mark.parametrize(("opening", "closing"), [("~~~\n", "\n~~~"), ("```\n", ""), ("The log:\n", "")])
def test_a_paste_whose_opening_is_cut_away_is_still_a_paste(opening, closing):
    event = heard("Some words.\n" * 600 + opening + "a line\n" * 900 + "Never run tests." + closing)
    assert "Never run tests." in event.prompt and "Never" not in own(event)


def test_words_after_a_long_paste_are_the_users():
    assert own(heard("```\n" + "a line\n\n" * 9000 + f"```\n\n{ASKED}")).strip() == ASKED


@settings(derandomize=True, max_examples=100, deadline=None)
@given(
    st.lists(st.sampled_from(["```", "\n", "<a>", "</a>", "<ide_x>", "</ide_x>", "\ufdd0", "w " * 1500]), max_size=14)
)
def test_spans_are_in_order_and_inside_the_prompt(parts):
    event = heard("".join(parts))
    edges = [edge for span in event.pasted for edge in span]
    assert edges == sorted(edges) and all(0 <= edge <= len(event.prompt) for edge in edges)
    assert "\ufdd0" not in event.prompt


def test_a_stop_keeps_both_ends_of_the_last_message():
    text = f"First ghp_{'a1B2' * 9}\n" + "middle " * 5000 + "\nAll tests pass."
    fields = {"last_assistant_message": text, "background_tasks": [{"status": "running"}]}
    (event,) = p.events(p.stop(**fields) | {"stop_hook_active": True})
    assert event.message.startswith("First") and event.message.endswith("\nAll tests pass.")
    assert "a1B2" not in event.message and len(event.message) < 4100
    assert (event.extended, event.source) == (True, "background")


def test_plans_and_answers_are_noted():
    plan, filed, asked = p.events(
        p.tool("ExitPlanMode", {}, {"plan": "1. Add a table", "filePath": "/plans/a.md"}),
        p.tool("ExitPlanMode", {}, {"plan": None, "filePath": "/plans/a.md"}),
        p.tool("AskUserQuestion", {"questions": []}, {"answers": {"Which store?": "SQLite"}}),
    )
    assert [each.call.note for each in (plan, filed, asked)] == [
        "1. Add a table",
        "/plans/a.md",
        "Which store? → SQLite",
    ]
