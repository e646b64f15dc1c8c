"""An installed product with a live daemon, and the means to time it."""

import json
import os
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import contextmanager
from unittest.mock import patch

import psutil

from context_graph.daemon.clients.opencode.install import loader
from context_graph.daemon.control import client
from context_graph.shm import bell, spool
from support.instance import COMMANDS, OBSERVE, Instance
from support.payloads import PROJECT, SESSION

FLOOR = [sys.executable, "-I", "-S", "-c", "pass"]


class Stage(Instance):
    def install(self):
        settings = self.root / "settings.json"
        done = self.cgctl("install", "--settings", settings, "--no-service", "--yes")
        assert done.returncode == 0, done.stderr
        written = json.loads(settings.read_text())
        self.commands = {event: groups[0]["hooks"][0]["command"] for event, groups in written["hooks"].items()}
        self.commands["statusLine"] = written["statusLine"]["command"]
        self.env |= {"CLAUDE_PROJECT_DIR": str(self.project), "CLAUDE_CODE_SESSION_ID": SESSION}
        self.sent = 0

    def install_codex(self):
        assert self.cgctl("install", "--client", "codex", "--no-service", "--yes").returncode == 0
        hooks = json.loads((self.root / "home/.codex/hooks.json").read_text())["hooks"]
        self.commands |= {f"codex{event}": groups[0]["hooks"][0]["command"] for event, groups in hooks.items()}

    def install_opencode(self):
        assert self.cgctl("install", "--client", "opencode", "--no-service", "--yes").returncode == 0
        hooks = loader.setup_in(loader.load(self.root / "home/.config/opencode/plugins/context-graph.js"))["hooks"]
        self.commands |= {f"opencode{event}": hook["command"] for event, hook in hooks.items()}

    def install_copilot(self):
        assert self.cgctl("install", "--client", "copilot", "--no-service", "--yes").returncode == 0
        hooks = json.loads((self.root / "home/.copilot/hooks/context-graph.json").read_text())["hooks"]
        self.commands |= {f"copilot{event}": groups[0]["hooks"][0]["command"] for event, groups in hooks.items()}

    def encode(self, payload):
        return json.dumps(payload).replace(PROJECT, str(self.project)).encode()

    def launch(self, argv, stdin=b""):
        """Start a process as the client does, with pipes. Returns the function that finishes it."""
        (child_in, feed), (output, child_out) = os.pipe(), os.pipe()
        actions = [(os.POSIX_SPAWN_DUP2, child_in, 0), (os.POSIX_SPAWN_DUP2, child_out, 1)]
        actions.append((os.POSIX_SPAWN_OPEN, 2, os.devnull, os.O_WRONLY, 0))
        began = time.perf_counter()
        pid = os.posix_spawn(argv[0], argv, self.env, file_actions=actions)
        os.close(child_out)
        spool.write_all(feed, stdin)
        os.close(feed)
        os.close(child_in)

        def finish():
            with open(output, "rb") as pipe:
                text = pipe.read()
            status = os.waitpid(pid, 0)[1]
            seconds = time.perf_counter() - began
            assert status == 0, f"{argv} ended with status {status}"
            return seconds, text.decode()

        return finish

    def launch_hook(self, payload, client=""):
        event = payload["hook_event_name"]
        self.sent += event not in ("PreToolUse", "statusLine")
        return self.launch(["/bin/sh", "-c", self.commands[client + event]], self.encode(payload))

    def time_hook(self, payload, expected="", client=""):
        seconds, text = self.launch_hook(payload, client)()
        assert expected in text and "=?" not in text, f"{payload['hook_event_name']} printed {text!r}"
        return seconds

    def feed(self, payloads, at_once=1):
        """Do a hook's part from this process, for runs too long to start a process for each event."""
        for number, payload in enumerate(payloads, 1):
            arguments = COMMANDS.get(payload["hook_event_name"], OBSERVE)
            self._send(arguments, self.encode(payload), wait=number % at_once == 0)

    def feed_bytes(self, data):
        self._send(COMMANDS["PostToolUse"], data)

    def _send(self, arguments, data, wait=True):
        _, command, *flags = arguments.split()
        fields = {"command": command, "project": str(self.project), "deadline": 2**62}
        ticket = spool.write(self.home, fields | {flag[2:]: "1" for flag in flags}, data)
        bell.ring(self.home, ticket)
        self.sent += 1
        deadline = time.monotonic() + 300
        # Not by its reply: a daemon that writes its store anew makes a new segment too.
        while wait and os.path.exists(f"{self.home.spool}/{ticket}"):
            assert time.monotonic() < deadline, "the daemon did not answer"
            time.sleep(0.0003)

    def settle(self):
        """Wait until the daemon has indexed all that it has taken. A search makes it do so."""
        self.ask("recall", query="settle")

    def peak_megabytes(self):
        """Only Linux keeps the peak."""
        if sys.platform != "linux":
            return self.megabytes()[0]
        with open(f"/proc/{self.process.pid}/status") as status:
            return next(int(line.split()[1]) for line in status if line.startswith("VmHWM")) * 1024 / 1e6

    def cpu(self):
        """The daemon's CPU seconds, all its threads included, in finer steps than `times` gives."""
        pid = self.process.pid
        if sys.platform != "linux":
            return sum(psutil.Process(pid).cpu_times()[:2])
        return time.clock_gettime((~pid << 3) | 2)  # The id of that process's CPU clock, as glibc makes it.

    def megabytes(self):
        """Resident in all, and without the libraries and LevelDB tables that are mapped from files."""
        memory = psutil.Process(self.process.pid).memory_info()
        return memory.rss / 1e6, (memory.rss - getattr(memory, "shared", 0)) / 1e6

    def check_count(self):
        daemon = self.ask("status")["daemon"]
        assert (daemon["events"], daemon["dropped"], daemon["set_aside"]) == (self.sent, 0, 0), (self.sent, daemon)


class Earlier(Stage):
    """The daemon and `cgctl` of f8944a3, on this release's interpreter and dependencies. It reads the same spool."""

    protocol = 2

    def install(self):
        self.sent = 0

    def ask(self, method, **params):
        with patch.object(client, "PROTOCOL", self.protocol):
            return super().ask(method, **params)


class FirstRelease(Earlier):
    """The same of 6513280."""

    protocol = 1


@contextmanager
def stage(first_release=None, earlier=None):
    """Each is the folder in which 6513280 or f8944a3 is installed, to run it in place of this one."""
    with tempfile.TemporaryDirectory(prefix="cg-bench-") as root:
        env = {"PYTHONPATH": folder} if (folder := first_release or earlier) else {}
        made = (FirstRelease if first_release else Earlier if earlier else Stage)(root, **env)
        try:
            made.install()
            yield made.start()
            made.check_count()
        finally:
            made.close()


def interleave(stage, rounds, trials):
    """Each trial's times, and the floor's, taken in turn so that all meet the same machine."""
    times = defaultdict(list)
    for _ in range(rounds):
        for name, trial in trials.items():
            times["floor"].append(stage.launch(FLOOR)()[0])
            times[name].append(trial())
    return times


def floor_of(stage):
    return statistics.median(stage.launch(FLOOR)()[0] for _ in range(40))


def p95(times):
    return statistics.quantiles(times, n=20)[-1]
