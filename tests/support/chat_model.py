"""A scripted model behind OpenAI's chat completions, for a real client to talk to.

A script is a list of turns, served in order. When it runs out the model says "done", which ends the client's turn.
"""

import itertools
import json
from http.server import BaseHTTPRequestHandler

from support.client_model import serve, text_of

ASIDE = "The session so far, as the scripted model tells it."
_serials = itertools.count(1)


def words(text):
    return {"content": text}


def tool(name, /, **arguments):
    return {"tool_calls": [{"name": name, "arguments": json.dumps(arguments)}]}


def together(*turns):
    """Several calls in one message."""
    return {"tool_calls": [call for turn in turns for call in turn["tool_calls"]]}


def using(tokens, turn):
    """The turn, reported to have had this many tokens in its context."""
    return turn | {"tokens": tokens}


class Script:
    """A turn may also be a function from the request to one. A request with no tools, as for a title, takes none."""

    def __init__(self, turns):
        self.unused, self.requests, self.errors, self.output = list(turns), [], [], ""

    def shown(self, index=-1):
        return text_of(self.requests[index]["messages"])

    def results(self, index=-1):
        """What each call returned, as text."""
        return [text_of(each["content"]) for each in self.requests[index]["messages"] if each["role"] == "tool"]

    def answer(self, request):
        if not request.get("tools"):
            return words(ASIDE)
        self.requests.append(request)
        turn = self.unused.pop(0) if self.unused else words("done")
        try:
            return turn(request) if callable(turn) else turn
        except Exception as error:  # Raised again in the test's own thread, when the session ends.
            self.errors.append(error)
            return words("the script failed")

    def serve(self, listener):
        return serve(listener, _Handler, self)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        turn = self.server.model.answer(request)
        message = {"role": "assistant", "content": turn.get("content")}
        for index, call in enumerate(turn.get("tool_calls", ())):
            entry = {"index": index, "id": f"call_{next(_serials)}", "type": "function", "function": call}
            message.setdefault("tool_calls", []).append(entry)
        tokens, reason = turn.get("tokens", 10), "tool_calls" if "tool_calls" in message else "stop"
        usage = {"prompt_tokens": tokens, "completion_tokens": 1, "total_tokens": tokens + 1}
        head = {"id": f"chat_{next(_serials)}", "created": 1, "model": request["model"]}
        if request.get("stream"):
            head["object"] = "chat.completion.chunk"
            chunks = [
                head | {"choices": [{"index": 0, "delta": message, "finish_reason": None}]},
                head | {"choices": [{"index": 0, "delta": {}, "finish_reason": reason}], "usage": usage},
            ]
            kind, body = (
                "text/event-stream",
                "".join(f"data: {each}\n\n" for each in (*map(json.dumps, chunks), "[DONE]")),
            )
        else:
            choice = {"index": 0, "message": message, "finish_reason": reason}
            kind = "application/json"
            body = json.dumps(head | {"object": "chat.completion", "choices": [choice], "usage": usage})
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body.encode())))
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        """The requests are kept on the script instead."""
