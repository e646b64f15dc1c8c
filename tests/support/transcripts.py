"""Hook payloads written out as the transcript that the client would have kept of them."""

import json
from datetime import UTC, datetime, timedelta

from support.payloads import PROJECT, SESSION


def transcript(payloads, project=PROJECT, session_id=SESSION):
    began, lines = datetime.now(UTC) - timedelta(hours=1), []
    for number, payload in enumerate(payloads):
        for part, (kind, content, extra) in enumerate(_records(payload)):
            record = {
                "type": kind,
                "uuid": f"{payload.get('tool_use_id') or payload['prompt']}-{part}",
                "sessionId": session_id,
                "cwd": PROJECT,
                "timestamp": (began + timedelta(seconds=5 * number)).isoformat(),
                "message": {"role": kind, "content": content},
            }
            lines.append(json.dumps(record | extra).replace(PROJECT, str(project)) + "\n")
    return "".join(lines)


def _records(payload):
    if "prompt" in payload:
        yield "user", payload["prompt"], {}
    elif name := payload.get("tool_use_id"):
        yield (
            "assistant",
            [{"type": "tool_use", "id": name, "name": payload["tool_name"], "input": payload["tool_input"]}],
            {},
        )
        result = {"type": "tool_result", "tool_use_id": name, "content": payload.get("error", "ok")}
        yield "user", [result | {"is_error": "error" in payload}], {"toolUseResult": payload.get("tool_response")}
