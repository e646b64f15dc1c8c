"""A transcript, built record by record. Each follows the one before unless it is given a `parentUuid`."""

import json

from support.payloads import PROJECT, SESSION


class Records:
    def __init__(self):
        self.lines, self.last = [], None

    def add(self, kind, content=None, message=None, **fields):
        uuid = f"r{len(self.lines)}"
        body = {"role": kind, "content": content} | ({"id": message or uuid} if kind == "assistant" else {})
        common = {"type": kind, "uuid": uuid, "parentUuid": self.last, "sessionId": SESSION, "cwd": PROJECT}
        self.lines.append(json.dumps(common | {"message": body} | fields).encode() + b"\n")
        self.last = uuid
        return self

    def user(self, text, **fields):
        return self.add("user", text, **fields)

    def says(self, text, **fields):
        return self.add("assistant", [{"type": "text", "text": text}], **fields)

    def uses(self, call_id, command="make", **fields):
        block = {"type": "tool_use", "id": call_id, "name": "Bash", "input": {"command": command}}
        return self.add("assistant", [block], **fields)

    def result(self, call_id, text="out", error=False, **fields):
        block = {"type": "tool_result", "tool_use_id": call_id, "content": text, "is_error": error}
        return self.add("user", [block], **fields)
