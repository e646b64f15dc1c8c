"""A scripted model behind the Messages API, for the real client to talk to.

A script is a list of turns, served in order. When it runs out the model says "done", which ends the client's turn.
"""

import itertools
import json
import threading
from dataclasses import dataclass, field, replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

COMPACTION_MARK = "REMINDER: Do NOT call any"
SUMMARY = "<summary>The session so far, as the scripted model tells it.</summary>"
_serials = itertools.count(1)


@dataclass(frozen=True)
class Turn:
    blocks: list = field(default_factory=list)
    agent: str = ""


def say(text):
    """Answer in words, which ends the turn."""
    return Turn([{"type": "text", "text": text}])


def call(tool, /, **arguments):
    return Turn([{"type": "tool_use", "name": tool, "input": arguments}])


def bash(command):
    return call("Bash", command=command)


def together(*turns):
    """Several calls in one message, which the client may run in parallel."""
    return Turn([block for turn in turns for block in turn.blocks])


def subagent(mark, *turns):
    """Turns for the subagent whose prompt holds `mark`. Splice them into the script with `*`."""
    return [replace(turn, agent=mark) for turn in turns]


def text_of(value):
    """Every string in a request or a part of one, a line each."""
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return "\n".join(filter(None, map(text_of, value)))
    return value if isinstance(value, str) else ""


class Model:
    """An item of the script may also be a function from the request to a turn. It runs while the client waits, so
    it can react to what the model was shown, or look at the daemon in mid-session."""

    def __init__(self, script):
        self.unused = list(script)
        self.requests = []  # Those of the agent and its subagents: not titles, not compaction.
        self.side_requests = []
        self.errors = []
        self._agents = {turn.agent for turn in self.unused if isinstance(turn, Turn)} - {""}
        self._lock = threading.Lock()

    def answer(self, request):
        if not request.get("tools") or COMPACTION_MARK in text_of(request["messages"][-2:]):
            self.side_requests.append(request)
            return say(SUMMARY if request.get("tools") else "ok")
        opening = text_of(request["messages"][0])
        agent = next((mark for mark in self._agents if mark in opening), "")
        with self._lock:
            self.requests.append(request)
            due = (index for index, turn in enumerate(self.unused) if getattr(turn, "agent", "") == agent)
            index = next(due, None)
            turn = say("done") if index is None else self.unused.pop(index)
        try:
            return turn(request) if callable(turn) else turn
        except Exception as error:  # Raised again in the test's own thread, when the session ends.
            self.errors.append(error)
            return say("the script failed")

    def serve(self, listener):
        return serve(listener, _Handler, self)


def serve(listener, handler, model):
    """Serve on a socket that is already listening. The caller shuts the server down."""
    server = ThreadingHTTPServer(listener.getsockname(), handler, bind_and_activate=False)
    server.socket.close()
    server.socket, server.model = listener, model
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    return server


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        route = self.path.partition("?")[0]
        if route == "/v1/messages/count_tokens":
            self._send("application/json", json.dumps({"input_tokens": 1}))
        elif route != "/v1/messages":
            self.send_error(404)
        elif request.get("stream"):
            events = _stream(_message(self.server.model.answer(request), request))
            self._send("text/event-stream", "".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in events))
        else:
            self._send("application/json", json.dumps(_message(self.server.model.answer(request), request)))

    def _send(self, kind, text):
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        """The requests are kept on the model instead."""


def _message(turn, request):
    content = [{**block, "id": f"toolu_{next(_serials):024}"} if "name" in block else block for block in turn.blocks]
    return {
        "id": f"msg_{next(_serials):024}",
        "type": "message",
        "role": "assistant",
        "model": request["model"],
        "content": content,
        "stop_reason": "tool_use" if any("name" in block for block in content) else "end_turn",
        "usage": {"input_tokens": 1, "output_tokens": 1},
    }


def _stream(message):
    yield {"type": "message_start", "message": {**message, "content": [], "stop_reason": None}}
    for index, block in enumerate(message["content"]):
        if "name" in block:
            blank, delta = {"input": {}}, {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        else:
            blank, delta = {"text": ""}, {"type": "text_delta", "text": block["text"]}
        yield {"type": "content_block_start", "index": index, "content_block": block | blank}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    yield {"type": "message_delta", "delta": {"stop_reason": message["stop_reason"]}, "usage": message["usage"]}
    yield {"type": "message_stop"}
