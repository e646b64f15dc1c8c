"""Putting calls to the guard of a `Rig`."""

import json
from typing import NamedTuple

from context_graph.shm import layout
from context_graph.shm.reader import look
from support import payloads as p


class Answer(NamedTuple):
    reason: str  # Empty if the call may run.
    notice: str


def answer_in(stdout):
    output = json.loads(stdout) if stdout.startswith("{") else {}
    decision = output.get("hookSpecificOutput", {})
    reason = decision["permissionDecisionReason"] if decision.get("permissionDecision") == "deny" else ""
    return Answer(reason, output.get("systemMessage", ""))


def put(rig, call, **options):
    """As the hook does it: a session that the segment calls free is not asked about."""
    if is_free(rig, call["session_id"]):
        return Answer("", "")
    return answer_in(rig.hook(p.proposed(call), **options).stdout.decode())


def is_free(rig, session_id=p.SESSION):
    return look(rig.home, session_id)[2].startswith(layout.FREE)


def headline(rig, session_id=p.SESSION):
    return look(rig.home, session_id)[2][1:].decode()


def write_files(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(text.encode())


def begin(rig, files=(), request="Fix the rounding of VAT.", **fields):
    write_files(rig.project, {".git/HEAD": "ref: refs/heads/main\n", **dict(files)})
    rig.play(p.session_start(**fields), p.prompt(request, **fields))
