"""A payload of megabytes is read like a small one."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from context_graph.daemon.clients.decoding import decode_payload, unescaped
from context_graph.daemon.clients.errors import PayloadError
from support import payloads as p

LARGE = 1 << 20
ROWS = [{"id": number, "name": f"d\\{number}é"} for number in range(40_000)]
TEXT = 'a "line" of 😀 \\ text\n' * 80_000
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=8), inner, max_size=3),
    max_leaves=6,
)


@pytest.mark.parametrize("ascii_only", [True, False])
@pytest.mark.parametrize(
    "payload",
    [
        p.tool("mcp__db__query", {"sql": "select"}, {"rows": ROWS}),
        p.failed_bash("pytest", TEXT + "2 failed, 3 passed in 1s"),
        p.hook("PostToolBatch", tool_calls=[p.tool("mcp__db__put", {"rows": ROWS}, "No."), p.bash("ls") | {"x": 1}]),
    ],
    ids=["rows", "text", "batch"],
)
def test_the_event_is_the_same(payload, ascii_only):
    data = json.dumps(payload, ensure_ascii=ascii_only, indent=None if ascii_only else 1).encode()
    assert len(data) > LARGE
    assert p.events(decode_payload(b"\xef\xbb\xbf" + data + b"\r\n")) == p.events(payload)


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.dictionaries(st.text(max_size=8), VALUES, max_size=5))
def test_fields_beside_a_large_one_are_whole(fields):
    decoded = decode_payload(json.dumps({"the large one": "x" * LARGE, **fields}).encode())
    del decoded["the large one"]
    assert decoded == fields


def test_half_an_emoji_and_stray_bytes_cost_one_character_each():
    data = json.dumps({"rows": ROWS, "k\ud83d": "a\ud83d ?"}).encode().replace(b"?", b"\xff")
    assert decode_payload(data)["k\ufffd"] == "a\ufffd \ufffd"


@pytest.mark.parametrize(("ending", "cause"), [(b"", "truncated"), (b",,}", "malformed")])
def test_a_damaged_one_is_refused_with_its_cause(ending, cause):
    with pytest.raises(PayloadError, match=cause):
        decode_payload(json.dumps({"rows": ROWS}).encode()[:-1] + ending)


@pytest.mark.parametrize(
    ("data", "text"),
    [
        (rb'{"a": "x\ny\u0041\/", "b": "to\"rn', '{"a": "x\nyA/", "b": "to"rn'),
        (rb'{"a": "x\ny\u00', '{"a": "x\ny'),
        (rb'{"a": "\ud83d\ude00 \ud83d \\q \q secret"}', '{"a": "😀 \ufffd \\q '),
        (b"no json", "no json"),
    ],
)
def test_a_torn_payload_reads_with_its_escapes_undone(data, text):
    assert unescaped(data) == text
