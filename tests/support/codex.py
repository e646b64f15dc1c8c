"""The real Codex CLI, confined as `support.client` confines Claude Code, with a scripted model on the Responses API.

codex = Codex(tmp_path)
codex.install("--client", "codex")
codex.approve_hooks()
model = codex.run([shell("make test"), patch(added="notes.md"), words("fixed")], "fix the build")
"""

import contextlib
import itertools
import json
import os
import shutil
import subprocess
import sys
import tempfile
from http.server import BaseHTTPRequestHandler
from pathlib import Path

import psutil

from support.client import KEY, PORT, TIMEOUT, Client, Terminal, text_of, unavailable
from support.client_model import serve
from support.instance import wait_until

CONFIG = f"""\
# The scratch user's own comment.
model = "gpt-5.5"
model_provider = "script"
check_for_update_on_startup = false
sandbox_mode = "danger-full-access"
analytics.enabled = false
features = {{ apps = false, plugins = false, daemon_auto_start = false }}

[model_providers.script]
name = "script"
base_url = "http://127.0.0.1:{PORT}/v1"
env_key = "SCRIPT_KEY"
request_max_retries = 0
stream_max_retries = 0
"""
FULL_CONTEXT = 260_000  # Tokens, at which the client compacts.
_serials = itertools.count(1)


def words(text):
    return {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}


def tool(name, /, namespace=None, **arguments):
    item = {"type": "function_call", "name": name, "arguments": json.dumps(arguments)}
    return item | {"namespace": namespace} if namespace else item


def tool_search(query):
    """The client lists the tools of MCP servers only when asked."""
    return {"type": "tool_search_call", "execution": "client", "arguments": {"query": query}}


def shell(command, **options):
    return tool("exec_command", cmd=command, **options)


def free_form(name, text):
    return {"type": "custom_tool_call", "name": name, "input": text}


def patch(*lines):
    return free_form("apply_patch", "\n".join(["*** Begin Patch", *lines, "*** End Patch", ""]))


def filling_the_context(item):
    return item | {"tokens": FULL_CONTEXT}


def rewind(terminal):
    """Take the last prompt back, and clear it from the line to which it returns."""
    terminal.wait_for(r"(?s)\A(?!.*esc to interrupt)")
    terminal.press("Escape")
    terminal.wait_for("esc again")
    terminal.press("Escape")
    terminal.wait_for("(?i)enter|↵|⏎")
    terminal.press("Enter")
    terminal.wait_for("Conversation reverted")
    terminal.press("C-u")


class Script:
    """An item may also be a function from the request to one."""

    def __init__(self, items):
        self.unused, self.requests, self.errors, self.output = list(items), [], [], ""

    def shown(self, index=-1):
        return text_of(self.requests[index]["input"])

    def results(self):
        """What each function call returned, as text."""
        return [
            text_of(item["output"]) for item in self.requests[-1]["input"] if item["type"] == "function_call_output"
        ]

    def answer(self, request):
        if "CONTEXT CHECKPOINT COMPACTION" in text_of(request["input"][-1:]):
            return words("The session so far, as the scripted model tells it.")
        self.requests.append(request)
        item = self.unused.pop(0) if self.unused else words("done")
        return item(request) if callable(item) else dict(item)

    def serve(self, listener):
        return serve(listener, _Handler, self)


class Scripts:
    """A script for each prompt, for sessions and subagents that share one model."""

    def __init__(self, scripts):
        self._scripts, self.errors = scripts, []

    def answer(self, request):
        said = [item["content"][-1]["text"] for item in request["input"] if item.get("role") == "user"]
        prompt = next((text for text in reversed(said) if text in self._scripts), None)
        if prompt and request.get("tools"):
            return self._scripts[prompt].answer(request)
        return words("A title")  # The terminal asks for one, and offers no tools with that request.

    def serve(self, listener):
        return serve(listener, _Handler, self)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        item = self.server.model.answer(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        serial, tokens = next(_serials), item.pop("tokens", 10)
        item["id" if item["type"] == "message" else "call_id"] = f"item_{serial}"
        usage = {"input_tokens": tokens, "output_tokens": 1, "total_tokens": tokens + 1}
        events = [
            {"type": "response.created", "response": {"id": f"r{serial}"}},
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": {"id": f"r{serial}", "usage": usage}},
        ]
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        self.wfile.write("".join(f"event: {each['type']}\ndata: {json.dumps(each)}\n\n" for each in events).encode())

    def log_message(self, *_):
        """The requests are kept on the script instead."""


class Codex(Client):
    def __init__(self, root, env=None):
        super().__init__(root, {"SCRIPT_KEY": KEY} | (env or {}))
        self.folder = self.home / ".codex"
        self.folder.mkdir(exist_ok=True)
        self.config = self.folder / "config.toml"
        self.config.write_text(CONFIG)

    @staticmethod
    def _binary():
        found = next(Path(sys.prefix).glob("clients/node_modules/@openai/codex-*/vendor/*/bin/codex"), None)
        return str(found or unavailable("Codex is not installed: EXTRAS=test,client tests/run"))

    @property
    def transcripts(self):
        return sorted(self.folder.glob("sessions/*/*/*/*.jsonl"))

    def approve_hooks(self):
        """As the user does in `/hooks`."""
        asked = [("initialize", {"clientInfo": {"name": "tests", "version": "1"}})]
        asked.append(("hooks/list", {"cwds": [str(self.project)]}))
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
        with self._confined([self._command, "app-server"], Script([]), None, TIMEOUT, **pipes) as server:
            for number, (method, params) in enumerate(asked):
                print(json.dumps({"id": number, "method": method, "params": params}), file=server.stdin, flush=True)
                reply = next(each for each in map(json.loads, server.stdout) if each.get("id") == number)
        self.listed = reply["result"]["data"][0]
        with self.config.open("a") as config:
            for hook in self.listed["hooks"]:
                config.write(f'\n[hooks.state."{hook["key"]}"]\ntrusted_hash = "{hook["currentHash"]}"\n')

    def run(self, items=(), prompt="go", args=(), resume=False):
        script = Script(items)
        command = [self._command, "exec", "--skip-git-repo-check", *args, *["resume", "--last"] * resume, prompt]
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        with self._confined(command, script, None, TIMEOUT, **pipes) as process:
            script.output = process.communicate()[0]
        assert (process.returncode, script.unused) == (0, []), script.output
        return script

    @contextlib.contextmanager
    def shared_server(self, scripts, folders):
        """Yields a function that opens a terminal, from one of the folders and a first prompt.

        The first terminal would start the same server by itself, but from a copy of 400 MB and with an updater.
        """
        tmux = shutil.which("tmux") or unavailable("tmux is not installed")
        self._configure_terminals(folders)
        model, link = Scripts(scripts), self.folder / "app-server-control/app-server-control.sock"
        with contextlib.ExitStack() as stack:
            short = stack.enter_context(tempfile.TemporaryDirectory(prefix="cg-"))
            control = [tmux, "-u", "-f", os.devnull, "-S", f"{short}/tmux"]
            panes = stack.enter_context(
                self._confined([*control, "-D"], model, None, TIMEOUT, stdin=subprocess.DEVNULL)
            )
            stack.callback(_kill_descendants, panes.pid)

            def start(folder, *arguments):
                terminal = Terminal(model, control=control, env=self.env)
                terminal.open([self._command, *arguments], folder, 120)
                return terminal

            start(self.home, "app-server", "--listen", "unix://")
            wait_until(link.exists)
            for leftover in (link.resolve(), link.resolve().with_suffix(".lock")):  # Both lie outside the home.
                stack.callback(leftover.unlink, missing_ok=True)
            yield start

    def _configure_terminals(self, folders):
        """A terminal asks whether to trust a folder, and whether to replace a model that it knows to be old."""
        server = "[mcp_servers.context-graph]\n"
        text = self.config.read_text().replace(", daemon_auto_start = false", "").replace('"gpt-5.5"', '"script"')
        text = text.replace(server, f"{server}required = true\n")  # A script is quicker than the server's start.
        self.config.write_text(text + "".join(f'\n[projects."{each}"]\ntrust_level = "trusted"\n' for each in folders))


def _kill_descendants(pid):
    with contextlib.suppress(psutil.NoSuchProcess):
        for process in psutil.Process(pid).children(recursive=True):
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
