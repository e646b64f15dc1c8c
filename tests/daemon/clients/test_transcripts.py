"""Transcripts and payload files, read as hook payloads."""

import itertools
import json
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from context_graph.daemon.clients.recordings import MAX_LINE_BYTES, FormatError, first_prompt, read_payloads

ids = itertools.count()


def record(kind, content=None, **fields):
    common = {"uuid": f"u{next(ids)}", "sessionId": "s", "cwd": "/p", "timestamp": "2025-01-01T00:00:01.500Z"}
    return {"type": kind, **common, "message": {"role": kind, "content": content}} | fields


def use(call_id, **fields):
    return record(
        "assistant", [{"type": "tool_use", "id": call_id, "name": "Bash", "input": {"command": "ls"}}], **fields
    )


def result(call_id, text="out", error=False, **fields):
    block = {"type": "tool_result", "tool_use_id": call_id, "content": text, "is_error": error}
    return record("user", [block], **fields)


def encode(*records):
    return [each if isinstance(each, bytes) else json.dumps(each).encode() + b"\n" for each in records]


def read(*records, warnings=None):
    def warn(number, reason):
        assert warnings is not None, reason
        warnings.append((number, reason))

    return list(read_payloads(encode(*records), warn))


def names(payloads):
    return [payload["hook_event_name"] for payload in payloads]


SESSION = [record("user", "Fix it"), use("t1"), use("t2"), result("t2", "Exit code 1", True), result("t1"), use("t3")]


def test_a_transcript_becomes_payloads():
    start, prompt, failed, passed, batch = payloads = read(*SESSION)
    assert names(payloads) == ["SessionStart", "UserPromptSubmit", "PostToolUseFailure", "PostToolUse", "PostToolBatch"]
    assert batch["tool_calls"] == [{"tool_use_id": "t2"}, {"tool_use_id": "t1"}]
    assert (start["source"], prompt["prompt"]) == ("startup", "Fix it")
    assert (failed["tool_use_id"], failed["error"], failed["is_interrupt"]) == ("t2", "Exit code 1", False)
    assert (passed["tool_input"], passed["tool_response"]["stdout"]) == ({"command": "ls"}, "out")
    assert {(each["session_id"], each["cwd"], each["ts_ms"]) for each in payloads} == {("s", "/p", 1735689601500)}


def test_the_structured_result_is_preferred():
    assert read(use("t"), result("t", toolUseResult={"stdout": "raw"}))[-1]["tool_response"] == {"stdout": "raw"}


def test_record_ids_are_unique_and_survive_growth_and_repeats():
    payloads = read(*SESSION)
    assert len({payload["record_id"] for payload in payloads}) == len(payloads)
    assert read(*SESSION, *SESSION) == payloads
    assert read(*SESSION, record("user", "More"))[:-1] == payloads


def test_hook_payloads_pass_through():
    payload = {"hook_event_name": "Stop", "session_id": "s"}
    assert read(payload, payload) == [payload, payload]


@pytest.mark.parametrize(
    ("said", "prompts"),
    [
        (record("user", "Skill text", isMeta=True), []),
        (record("user", "<local-command-stdout>ok</local-command-stdout>"), []),
        (record("user", "<bash-input>ls</bash-input>"), []),
        (record("user", "<command-message>fix</command-message><command-name>/fix</command-name>"), ["/fix"]),
        (record("user", [{"type": "text", "text": t} for t in ("<ide_selection>x</ide_selection>", "Hi")]), ["Hi"]),
        (record("attachment", attachment={"type": "queued_command", "prompt": "And this"}), ["And this"]),
        (record("user", "Summary", isCompactSummary=True), []),
    ],
)
def test_only_the_users_words_are_prompts(said, prompts):
    assert [payload["prompt"] for payload in read(said) if "prompt" in payload] == prompts


def test_a_slash_command_is_a_prompt_only_if_the_model_is_asked():
    def prompts(*following):
        command = record("user", "<command-name>/tidy</command-name>\n<command-args>the export</command-args>")
        return [payload["prompt"] for payload in read(command, *following) if "prompt" in payload]

    assert prompts(use("t")) == prompts(record("user", "Tidy what is named.", isMeta=True)) == ["/tidy the export"]
    printed = record("user", "<local-command-stdout>Done</local-command-stdout>")
    assert prompts(printed) == prompts() == []
    assert prompts(printed, record("user", "Go on"), use("t")) == ["Go on"]
    assert prompts(printed, use("t")) == ["/tidy the export"]


def test_interrupts_are_marked():
    refusal = result("t", "The user doesn't want to proceed with this tool use.", True)
    *_, refused, interrupt = read(use("t"), refusal, record("user", "[Request interrupted by user for tool use]"))
    assert refused["is_interrupt"]
    assert interrupt["hook_event_name"] == "Interrupt"


@pytest.mark.parametrize("form", ["b", "s", "bs"])
def test_each_compaction_counts_once(form):
    marks = {"b": ("system", {"subtype": "compact_boundary"}), "s": ("user", {"isCompactSummary": True})}
    records = [each for _ in range(2) for each in (*(record(marks[m][0], "x", **marks[m][1]) for m in form), use("t"))]
    payloads = read(*records)
    assert names(payloads) == ["PreCompact", "SessionStart"] * 2
    assert payloads[1]["source"] == "compact"


def test_interleaved_sidechains_keep_their_own_agents():
    one, two = (record("user", text, isSidechain=True, parentUuid=None) for text in ("Job one", "Job two"))
    call = use("t", isSidechain=True, parentUuid=one["uuid"])
    first, second, done = payloads = read(one, two, call, result("t", isSidechain=True, parentUuid=call["uuid"]))
    assert names(payloads) == ["SubagentStart", "SubagentStart", "PostToolUse"]
    assert done["agent_id"] == first["agent_id"] != second["agent_id"]
    assert first_prompt(encode(one, call)) == first["prompt"] == "Job one"


def test_a_subagent_inside_progress_records():
    inner = [record("user", "Job"), use("t"), result("t")]
    payloads = read(*(record("progress", data={"type": "agent_progress", "agentId": "a", "message": m}) for m in inner))
    assert [(each["hook_event_name"], each["agent_id"]) for each in payloads] == [
        ("SubagentStart", "a"),
        ("PostToolUse", "a"),
    ]


def test_bom_crlf_and_blank_lines_read_like_clean():
    lines = [line for each in encode(*SESSION) for line in (each.replace(b"\n", b"\r\n"), b" \r\n")]
    assert read(b"\xef\xbb\xbf" + lines[0], *lines[1:]) == read(*SESSION)
    assert read(b"\xef\xbb\xbf\r\n", *lines) == read(*SESSION)


def test_another_encoding_is_refused_as_that():
    lines = b"".join(encode(*SESSION)).decode().encode("utf-16").splitlines(keepends=True)
    with pytest.raises(FormatError, match=r"line 1: .*not a JSON object in UTF-8"):
        list(read_payloads(lines, pytest.fail))


def test_half_an_emoji_and_stray_bytes_lose_no_record():
    line = encode(record("user", "a\ud83d b😀 ?"))[0].replace(b"?", b"\xff")
    assert read(line)[-1]["prompt"] == "a\ufffd b😀 \ufffd"


def test_bad_lines_are_named_and_skipped():
    warnings = []
    bad = [b"[1]", b"x" * (MAX_LINE_BYTES + 1), b'{"a":' * 100_000, b"{}"]
    assert read(b'{"type": "us', *SESSION, *bad, {"type": "new-kind"}, warnings=warnings) == read(*SESSION)
    assert [number for number, _ in warnings] == [1, 8, 9, 10, 11]
    assert "torn" in warnings[0][1]
    assert "32 MiB" in warnings[2][1]


@pytest.mark.parametrize("lines", [[b"a,b\n", b"1,2\n"], [b'{"type": "user", "name": "x"}'], itertools.repeat(b"\x00")])
def test_another_format_is_refused(lines):
    with pytest.raises(FormatError, match="neither a Claude Code transcript nor"):
        list(read_payloads(lines, pytest.fail))
    assert first_prompt(lines) == ""


def test_no_conversation_yields_nothing():
    assert read() == read(b"\n") == read({"type": "summary", "summary": "x"}) == []


def test_reading_is_lazy():
    endless = (encode(record("user", "Hi"))[0] for _ in itertools.count())
    assert len(list(itertools.islice(read_payloads(endless, pytest.fail), 5))) == 5


WORDS = st.sampled_from(
    [
        "type",
        "user",
        "assistant",
        "system",
        "attachment",
        "progress",
        "agent_progress",
        "message",
        "content",
        "text",
        "tool_use",
        "tool_result",
        "id",
        "tool_use_id",
        "uuid",
        "data",
        "timestamp",
        "isSidechain",
        "agentId",
        "subtype",
        "is_error",
    ]
)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=4),
    max_leaves=8,
)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.tuples(st.sampled_from(SESSION), st.dictionaries(WORDS, values, max_size=3)), max_size=6))
def test_fields_of_any_shape_give_well_formed_payloads(changes):
    for payload in read(
        SESSION[0], *(base | {"uuid": f"c{n}"} | change for n, (base, change) in enumerate(changes)), warnings=[]
    ):
        assert all(isinstance(payload[key], str) and payload[key] for key in ("session_id", "record_id"))


def test_damaged_bytes_never_cost_the_lines_around_them():
    chance, last = random.Random(1), record("user", "The end")
    for _ in range(500):
        data = bytearray(b"".join(encode(*SESSION)))
        for _ in range(4):
            at = chance.randrange(len(data))
            data[at : at + chance.randrange(20)] = chance.randbytes(chance.randrange(4))
        assert read(*bytes(data).splitlines(), last, warnings=[])[-1]["prompt"] == "The end"
