"""A typed password leaves no letters in its event, even if it is a plain word and the result says it back."""

import msgspec
import pytest

from support import payloads as p

CALLS = [
    lambda typed: p.tool("mcp__web__type", {"element": "Password box", "text": typed}, f"Typed {typed} into it"),
    lambda typed: p.failed_tool("mcp__web__fill", {"selector": "#pwd", "value": typed}, f"Could not enter {typed}"),
    lambda typed: p.tool("mcp__web__run", {"code": f"page.fill('#password', '{typed}')"}, f"It holds {typed}"),
    lambda typed: p.bash(f"agent-browser fill '#password' '{typed}'", f"Filled with {typed}"),
    lambda typed: p.write("login.spec.ts", f"await page.fill('#password', '{typed}');"),
]


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize("typed", ["vexingotter", "Vexing" + "7Otter9", "vexing otter!", "Otter(vexing)_9*"])
def test_no_letters_stay(call, typed):
    stored = msgspec.json.encode(p.events(call(typed))).decode().lower()
    assert "vexing" not in stored
    assert "otter" not in stored


def test_the_other_fields_of_a_form_stay():
    fields = [{"name": "Password", "value": "vexingotter"}, {"name": "Town", "value": "Bergen"}]
    (event,) = p.events(p.tool("mcp__web__fill_form", {"fields": fields}, "Done"))
    assert event.call.input_terms.words == ["password", "redacted", "town", "bergen"]
