import json
import random

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from context_graph.daemon.clients.claude.payloads import read_events
from context_graph.daemon.clients.decoding import decode_payload
from context_graph.daemon.clients.errors import PayloadError
from context_graph.daemon.events.event import Event
from context_graph.daemon.findings.drift.lexicon import Lexicon
from context_graph.daemon.findings.watcher import Watch, observe
from context_graph.daemon.secrets.redactor import Redactor
from support import payloads as p

REDACT = Redactor()
SAMPLES = [
    p.prompt("Fix the parser"),
    p.bash("cd src && sed -i 's/a/b/' x.py | tee log.txt", "1 failed, 2 passed in 0.1s"),
    p.failed_bash("make", "a.c:1:2: error: no"),
    p.edit("a.py", "x", "y"),
    p.write("a.py", "x", "y"),
    p.todo_write({"Fix": "pending"}),
    p.task_create("1", "Fix"),
    p.task_update("1"),
    p.task_output(),
    p.rejected_edit("a.py", "x"),
]
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=8), inner, max_size=3),
    max_leaves=6,
)


def nested(levels):
    return b'{"a":' * levels + b"1" + b"}" * levels


def take_in(data):
    """All the way to a reading. Gives the events, which must survive being stored."""
    events = read_events(decode_payload(data), 0.0, p.PROJECT, REDACT)
    for event in events:
        assert msgspec.msgpack.decode(msgspec.msgpack.encode(event), type=Event) == event
        assert 0 <= observe(Watch(), event, Lexicon()).strain <= 1
    return events


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "truncated"),
        (b"\xef\xbb\xbf \r\n", "truncated"),
        (b'{"session_id": "ab', "truncated"),
        (b'{"a": {"b": 1}', "truncated"),
        (b"[1, 2]", "not a JSON object"),
        (b"hello", "not a JSON object"),
        ('{"a": 1}'.encode("utf-16"), "invalid character"),
        (b'{"a": 1,, "b": 2}', "malformed.*byte 8"),
        (b'{"a": ' + b"9" * 5000 + b"}", "out of range"),
        (nested(200_000), "nested too deeply"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_payload_is_refused_with_its_cause(data, cause):
    with pytest.raises(PayloadError, match=cause):
        decode_payload(data)


def test_depth_counts_nesting_and_not_brackets():
    for levels in (100, 700):
        assert take_in(json.dumps(p.tool("mcp__a__b", "DEEP", "DEEP")).encode().replace(b'"DEEP"', nested(levels)))
    assert decode_payload(json.dumps({"code": "{[" * 500, "rows": [[1]] * 500}).encode())


@pytest.mark.parametrize(
    ("data", "text"),
    [
        (b'\xef\xbb\xbf{"t": "\xc3\xa9"}\r\n', "é"),
        (b'{"t": "\\\\ud83d"}', "\\ud83d"),
        (b'{"t": "a\xffb"}', "a\ufffdb"),
        (b'{"t": "a\\ud83d b \\ud83d\\ude00"}', "a\ufffd b 😀"),
    ],
)
def test_damaged_text_is_replaced(data, text):
    assert decode_payload(data) == {"t": text}


def test_every_truncation_is_called_cut_short():
    data = json.dumps(SAMPLES[1]).encode()
    for end in range(1, len(data)):
        with pytest.raises(PayloadError, match="truncated"):
            decode_payload(data[:end])


@pytest.mark.parametrize("key", ["session_id", "hook_event_name"])
@pytest.mark.parametrize("value", [None, "", 7])
def test_a_payload_needs_a_session_and_a_name(key, value):
    with pytest.raises(PayloadError, match=key):
        read_events(p.stop() | {key: value}, 0.0, p.PROJECT, REDACT)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.dictionaries(st.text(), JSON, max_size=4))
def test_any_object_comes_back_as_it_was(payload):
    assert decode_payload(json.dumps(payload).encode()) == payload


def slots(value):
    for key in range(len(value)) if isinstance(value, list) else value if isinstance(value, dict) else ():
        yield value, key
        yield from slots(value[key])


@settings(derandomize=True, max_examples=250, deadline=None)
@given(st.sampled_from(SAMPLES), st.integers(0, 1000), JSON)
def test_any_field_may_have_any_type(sample, position, value):
    payload = json.loads(json.dumps(sample))
    places = [place for place in slots(payload) if place[1] not in ("session_id", "hook_event_name")]
    parent, key = places[position % len(places)]
    parent[key] = value
    assert take_in(json.dumps(payload).encode())


def test_mangled_bytes_give_events_or_a_payload_error():
    rng, taken = random.Random(3), 0
    for _ in range(2000):
        data = bytearray(json.dumps(rng.choice(SAMPLES)).encode())
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(data))
            data[at : at + rng.randint(0, 3)] = rng.choice([b"\\ud800", b'"', b"{", b"]", b"\\", rng.randbytes(2), b""])
        try:
            taken += len(take_in(bytes(data)))
        except PayloadError as error:
            assert str(error).startswith("the payload ")
    assert taken > 200


@pytest.mark.parametrize(
    "unit", ["1", "a.", " ", "\n", '"\\', "<<E\n", "cd a;", "/tmp/", "0f", "= ", "E   x\n", "\x1b["]
)
def test_a_huge_payload_makes_a_small_event(unit):
    text = unit * (2_000_000 // len(unit))
    (event,) = p.events(p.failed_bash(text, text))
    assert len(msgspec.msgpack.encode(event)) < 10_000
