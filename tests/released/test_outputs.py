"""A release's JSON fields are all still there. `outputs.py` made each record."""

import json

from released.outputs import HERE, collect, fields


def test_a_field_that_goes_or_changes_its_kind_is_noticed():
    before = fields({"rows": [{"ic": 1, "goal": "x", "note": None}]})
    assert before - fields({"rows": [{"ic": 0.5, "goal": ["x"], "new": 1}]}) == {".rows[].goal:text", ".rows[].note"}


def test_every_field_of_every_command_method_and_tool_is_still_there(tmp_path):
    now = collect(tmp_path)
    for record in HERE.glob("outputs-*.json"):
        missing = {name: sorted(set(old) - set(now[name])) for name, old in json.loads(record.read_text()).items()}
        assert {name: gone for name, gone in missing.items() if gone} == {}, record.name
