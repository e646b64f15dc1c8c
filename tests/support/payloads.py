"""Hook payloads in the shapes that the client sends.

Every builder takes further keywords, which become top-level fields: `bash("ls", agent_id="a1", session_id="other")`.
Each call gets a fresh tool_use_id. Relative paths are taken to lie in the payload's `cwd`.
"""

import itertools
import posixpath

from context_graph.daemon.clients.claude.payloads import read_events
from context_graph.daemon.secrets.redactor import Redactor

PROJECT = "/home/user/project"
SESSION = "11111111-2222-4333-8444-555555555555"

_ids = itertools.count(1)


def hook(name, **fields):
    return {"session_id": SESSION, "transcript_path": "", "cwd": PROJECT, "hook_event_name": name} | fields


def session_start(source="startup", **fields):
    return hook("SessionStart", source=source, **fields)


def session_end(reason="other", **fields):
    return hook("SessionEnd", reason=reason, **fields)


def pre_compact(trigger="auto", **fields):
    return hook("PreCompact", trigger=trigger, custom_instructions=None, **fields)


def stop(**fields):
    return hook("Stop", stop_hook_active=False, **fields)


def prompt(text, **fields):
    return hook("UserPromptSubmit", prompt=text, **fields)


def notification(summary="Background command completed (exit code 0)", **fields):
    body = f"<task-id>b1</task-id>\n<status>completed</status>\n<summary>{summary}</summary>"
    return prompt(f"<task-notification>\n{body}\n</task-notification>", **fields)


def subagent_start(agent_id, text="", **fields):
    """The client sends no prompt here. `text` stands for the one that is added from the subagent's transcript."""
    fields |= {"prompt": text} if text else {}
    return hook("SubagentStart", agent_id=agent_id, agent_type="general-purpose", **fields)


def _call(tool, tool_input):
    return {"tool_name": tool, "tool_input": tool_input, "tool_use_id": f"toolu_{next(_ids):024}"}


def _path(path, fields):
    return posixpath.join(fields.get("cwd", PROJECT), path)


def tool(name, tool_input, response, **fields):
    return hook("PostToolUse", **_call(name, tool_input), tool_response=response, duration_ms=12) | fields


def failed_tool(name, tool_input, error, **fields):
    return hook("PostToolUseFailure", **_call(name, tool_input), error=error, is_interrupt=False) | fields


def bash(command, stdout="", stderr="", **fields):
    response = {"stdout": stdout, "stderr": stderr, "interrupted": False, "isImage": False}
    return tool("Bash", {"command": command}, response, **fields)


def failed_bash(command, output="", code=1, **fields):
    return failed_tool("Bash", {"command": command}, f"Exit code {code}\n{output}".rstrip("\n"), **fields)


def background_bash(command, task_id="b1", **fields):
    response = {"stdout": "", "stderr": "", "interrupted": False, "backgroundTaskId": task_id}
    return tool("Bash", {"command": command, "run_in_background": True}, response, **fields)


def task_output(task_id="b1", status="running", output="", **fields):
    task = {"task_id": task_id, "task_type": "local_bash", "status": status, "output": output}
    response = {"retrieval_status": "timeout" if status == "running" else "success", "task": task}
    return tool("TaskOutput", {"task_id": task_id, "block": True}, response, **fields)


def interrupted_bash(command, **fields):
    return failed_tool("Bash", {"command": command}, "Interrupted by user", is_interrupt=True, **fields)


def pytest_run(
    failing=(), passed=5, command="pytest -q", error="AssertionError: assert 1 == 2", seconds=0.12, **fields
):
    """A run of pytest in which the tests named in `failing` fail."""
    if not failing:
        return bash(command, f"{'.' * passed}\n{passed} passed in {seconds}s", **fields)
    lines = [f"E       {error}", *(f"FAILED tests/test_app.py::{name} - {error}" for name in failing)]
    return failed_bash(command, "\n".join([*lines, f"{len(failing)} failed, {passed} passed in {seconds}s"]), **fields)


def read(path, content="x = 1\n", **fields):
    path, lines = _path(path, fields), content.count("\n") + 1
    file = {"filePath": path, "content": content, "numLines": lines, "startLine": 1, "totalLines": lines}
    return tool("Read", {"file_path": path}, {"type": "text", "file": file}, **fields)


def grep(pattern, content="", **fields):
    response = {"mode": "content", "numFiles": 0, "filenames": [], "content": content}
    return tool("Grep", {"pattern": pattern, "output_mode": "content"}, response, **fields)


def edit(path, old, new, **fields):
    path = _path(path, fields)
    response = {"filePath": path, "oldString": old, "newString": new, "structuredPatch": [], "userModified": False}
    return tool("Edit", {"file_path": path, "old_string": old, "new_string": new}, response, **fields)


def write(path, content, original=None, **fields):
    path, kind = _path(path, fields), "create" if original is None else "update"
    response = {"type": kind, "filePath": path, "content": content, "structuredPatch": [], "originalFile": original}
    return tool("Write", {"file_path": path, "content": content}, response, **fields)


def todo_write(statuses, **fields):
    """`statuses` maps each task's subject to pending, in_progress or completed."""
    todos = [{"content": subject, "status": status, "activeForm": subject} for subject, status in statuses.items()]
    return tool("TodoWrite", {"todos": todos}, {"oldTodos": [], "newTodos": todos}, **fields)


def task_create(task_id, subject, **fields):
    given = {"subject": subject, "description": subject}
    return tool("TaskCreate", given, {"task": {"id": task_id, "subject": subject}}, **fields)


def task_update(task_id, status="completed", **fields):
    response = {"success": True, "taskId": task_id, "updatedFields": ["status"]}
    return tool("TaskUpdate", {"taskId": task_id, "status": status}, response, **fields)


def proposed(call):
    """The PreToolUse that comes before this call."""
    gone = ("tool_response", "error", "is_interrupt", "duration_ms")
    return {key: value for key, value in call.items() if key not in gone} | {"hook_event_name": "PreToolUse"}


def batch(*calls, **fields):
    """The PostToolBatch that follows these calls' own events: the same ids, and each result as plain text."""

    def text(call):
        response = call.get("error", call.get("tool_response"))
        if isinstance(response, dict):
            return response.get("stdout") or response.get("file", response).get("content", "")
        return response

    keys = ("tool_name", "tool_input", "tool_use_id")
    entries = [{key: call[key] for key in keys} | {"tool_response": text(call)} for call in calls]
    shared = {key: call[key] for call in calls[:1] for key in ("session_id", "cwd", "agent_id") if key in call}
    return hook("PostToolBatch", tool_calls=entries) | shared | fields


def rejected_edit(path, old, new="y = 2", **fields):
    """An Edit whose text is not in the file. The client reports it only in a batch."""
    error = f"<tool_use_error>String to replace not found in file.\nString: {old}</tool_use_error>"
    return batch(edit(path, old, new, **fields) | {"tool_response": error}, **fields)


def denied_bash(command, **fields):
    answer = "The user doesn't want to proceed with this tool use. The tool use was rejected."
    return batch(bash(command, answer, **fields), **fields)


def events(*payloads, start=1_700_000_000.0, gap=5.0, project=PROJECT):
    """The payloads as events, `gap` seconds apart, with each call counted once."""
    result, seen, redact = [], set(), Redactor()
    for number, payload in enumerate(payloads):
        for event in read_events(payload, start + number * gap, project, redact, seen):
            result.append(event)
            if event.call:
                seen.add(event.call.tool_use_id)
    return result
