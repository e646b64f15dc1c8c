import msgspec
import pytest

from context_graph.daemon.calls.record import COMMAND_LIMIT
from context_graph.daemon.clients.calls import INPUT_END, RESULT_END
from context_graph.daemon.clients.claude.payloads import read_events, with_prompt
from context_graph.daemon.clients.prompts import PROMPT_HEAD
from context_graph.daemon.events.event import Task
from context_graph.daemon.secrets.redactor import Redactor
from context_graph.daemon.text.excerpts import MARGIN, excerpt
from support import payloads as p

KEY = "ghp_" + "Zq7xWv9K" * 4


def one(payload):
    (event,) = p.events(payload)
    return event


def test_an_unknown_event_is_still_an_event():
    event = one(p.hook("SomethingNew", agent_id="a1", prompt="not taken"))
    assert (event.name, event.session_id, event.agent_id, event.prompt) == ("SomethingNew", p.SESSION, "a1", "")


def test_source_is_the_source_the_reason_or_the_trigger():
    events = p.events(p.session_start("resume"), p.session_end("clear"), p.pre_compact("manual"))
    assert [event.source for event in events] == ["resume", "clear", "manual"]


def test_only_the_users_words_are_a_prompt():
    assert one(p.notification()).prompt == ""
    assert one(p.prompt("<system-reminder>x</system-reminder>\nFix parse_header")).prompt == "Fix parse_header"
    assert one(p.prompt("<div> is not closed")).prompt == "<div> is not closed"


def test_a_subagent_has_its_own_prompt():
    bare = one(p.subagent_start("a1"))
    assert with_prompt(bare, "Find parse_header", Redactor()) == one(p.subagent_start("a1", "Find parse_header"))
    assert bare.prompt == ""


def test_a_long_prompt_keeps_both_ends():
    prompt = one(p.prompt("Look at this log. " + "line\n" * 50_000 + "Why does it fail?")).prompt
    assert prompt.startswith("Look at this log.") and prompt.endswith("Why does it fail?") and len(prompt) < 8100


def test_a_batch_gives_only_the_calls_not_seen():
    first, second = p.bash("ls", "a.py"), p.read("a.py")
    batch = p.batch(first, second, second)

    def tools(payload, seen):
        return [event.call and event.call.tool for event in read_events(payload, 0.0, p.PROJECT, Redactor(), seen)]

    assert tools(batch, set()) == ["Bash", "Read"]
    assert tools(batch, {first["tool_use_id"]}) == ["Read"]
    assert tools(batch, {first["tool_use_id"], second["tool_use_id"]}) == [None]
    assert tools(first, {first["tool_use_id"]}) == [None]


def test_a_call_that_only_its_batch_reports_never_ran():
    for payload in (p.bash("git commit -m x > log", "Ask first."), p.write("a.py", "x")):
        call = one(p.batch(payload)).call
        assert (call.outcome, call.writes, call.changes_workspace) == ("refused", [], False)
    failed = p.failed_bash("make", "a.c:1:2: error: no")
    assert one(p.batch(failed)).call == one(failed).call


def test_a_description_does_not_make_another_call():
    plain, described, other = (
        one(p.tool("Bash", given, "")).call.input_digest
        for given in ({"command": "ls"}, {"command": "ls", "description": "List", "timeout": 5}, {"command": "ls -a"})
    )
    assert plain == described != other


def test_long_texts_that_differ_only_in_the_middle_are_told_apart():
    first, second = (
        one(p.bash(f"{'x' * 40_000}{n}{'y' * 40_000}", f"{'x ' * 40_000}{n}{'y' * 40_000}")).call for n in "12"
    )
    assert first.input_digest != second.input_digest and first.result_digest != second.result_digest


def test_paths_are_relative_only_inside_the_project():
    assert one(p.read("a.py", cwd=p.PROJECT + "/src")).call.reads == ["src/a.py"]
    assert one(p.edit(p.PROJECT + "-old/a.py", "x", "y")).call.writes == [p.PROJECT + "-old/a.py"]
    assert one(p.rejected_edit("a.py", "x")).call.writes == []


def test_tasks():
    todo = one(p.todo_write({"Parse": "completed", "Test": "in_progress"})).call
    assert todo.replaces_tasks and todo.tasks == [Task("1", "Parse", False), Task("2", "Test", True)]
    assert one(p.task_create("4", "Ship")).call.tasks == [Task("4", "Ship")]
    assert one(p.task_update("4")).call.tasks == [Task("4", "", False)]


def leaks(payload):
    stored = msgspec.json.encode(p.events(payload)).decode().lower()
    return "ghp_z" in stored or "zq7x" in stored or "wv9k" in stored


@pytest.mark.parametrize(
    "payload",
    [
        p.prompt(f"use {KEY}"),
        p.failed_bash(f"curl -H 'X: {KEY}' > {KEY}.txt", f"Error: bad key {KEY}"),
        p.bash("env", f"X={KEY[:6]}\x1b[0m{KEY[6:]}"),
        p.edit(f"{KEY}/a.py", KEY, KEY + " "),
        p.rejected_edit("a.py", KEY),
        p.todo_write({f"rotate {KEY}": "pending"}),
        p.tool("mcp__db__login", {"password": "Zq7xWv9K"}, {"session": {"api_key": "Zq7xWv9K1"}}),
    ],
)
def test_no_secret_reaches_an_event(payload):
    assert not leaks(payload)


@pytest.mark.parametrize("cut", [100, 120, 200, COMMAND_LIMIT, RESULT_END, INPUT_END, PROMPT_HEAD])
@pytest.mark.parametrize("size", [0, 60_000])
def test_no_secret_leaks_across_a_cut(cut, size):
    for inside in (9, 14, len(KEY) - 6):
        near_start = f"Error: {' ' * (cut - inside - 7)}{KEY} {'. ' * size}"
        near_end = f"{'. ' * size}{KEY}{' ' * (cut - inside)}."
        for text in (near_start, near_end):
            assert not leaks(p.failed_bash(text, text)) and not leaks(p.prompt(text))


def test_redaction_cannot_pull_the_ragged_edge_into_view():
    long_secret = "ghp_" + "A1" * (MARGIN // 2)
    text = long_secret + " " * (100 + MARGIN - len(long_secret) - 10) + KEY + " ." * MARGIN
    assert "ghp_Z" in Redactor()(text[: 100 + MARGIN])[:120]
    assert "ghp_" not in excerpt(text, Redactor(), 100)


def test_a_summary_is_one_printable_line():
    call = one(p.bash(f"# check it\ncd {p.PROJECT} && pytest \\\n  -q\x07\x1b[2J\nls")).call
    assert call.summary == "pytest -q ; ls"
