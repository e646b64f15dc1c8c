"""The daemon inside the test's own process, on a clock that the test moves. Store, spool and segment are real."""

import asyncio
import json
import time
from contextlib import aclosing, closing
from pathlib import Path

import msgspec

from context_graph.daemon.service.control import ControlServer, answers
from context_graph.daemon.service.daemon import Daemon
from context_graph.shm import layout, spool
from context_graph.shm.home import Home, ensure_private
from context_graph.shm.reader import Reader
from context_graph.shm.reply import Reply
from support.in_process import invoke
from support.instance import COMMANDS, OBSERVE, context_of, remove_ipc, scratch_environment
from support.payloads import PROJECT


class FakeClock:
    def __init__(self):
        self.now, self.awake = time.time(), 1000.0

    def wall(self):
        return self.now

    def steady(self):
        return self.awake

    def patience(self, _seconds):
        return None

    def advance(self, seconds):
        self.now += seconds
        self.awake += seconds

    def jump(self, seconds):
        """The wall clock alone, as when it is set or the machine sleeps."""
        self.now += seconds


class Rig:
    def __init__(self, root, config=""):
        self.root = Path(root).resolve()
        self.project = self.root / "project"
        self.project.mkdir(parents=True, exist_ok=True)
        self.home = Home(str(self.root / "state"))
        self.clock = FakeClock()
        self.loop = asyncio.new_event_loop()
        ensure_private(self.home.state)
        Path(self.home.config).write_text(config)
        self.daemon = Daemon(self.home, self.clock)

    @property
    def core(self):
        return self.daemon.core

    def configure(self, text):
        Path(self.home.config).write_text(text)
        self.core.refresh_config()

    def stop(self):
        self.core.close()
        self.daemon = None

    def crash(self):
        """Stop without storing anything more."""
        self.core.publisher.close()
        self.core.store.abandon()
        self.daemon = None

    def start(self):
        self.daemon = Daemon(self.home, self.clock)
        self.work()

    def restart(self):
        self.stop()
        self.start()

    def close(self):
        if self.daemon:
            self.stop()
        self.loop.close()
        remove_ipc(self.home)

    def spool(self, payload, project=None, awaited=True, gap=5.0, **fields):
        """Leave a payload as its hook would, `gap` seconds after the one before."""
        self.clock.advance(gap)
        project = str(project or self.project)
        _, command, *flags = COMMANDS.get(payload["hook_event_name"], OBSERVE).split()
        command = "guard" if "--guard" in flags else command
        header = {"command": command, "project": project, "wall": int(self.clock.now * 1e9)}
        header |= {flag[2:]: "1" for flag in flags} | ({"deadline": 2**62} if awaited else {}) | fields
        data = json.dumps(payload).replace(PROJECT, json.dumps(project)[1:-1]).encode()
        return spool.write(self.home, header, data)

    def work(self):
        while self.daemon.work():
            pass

    def hook(self, payload, receipt=True, **options):
        ticket = self.spool(payload, **options)
        self.work()
        reader = Reader(self.home)
        reply = Reply.decode(reader.find(layout.REPLIES, ticket))
        reader.close()
        if reply.receipt and receipt:
            spool.write(self.home, {"command": "receipt", "wall": int(self.clock.now * 1e9)}, reply.receipt)
            self.work()
        return reply

    def play(self, *payloads, **options):
        """What each of these hooks gave the model."""
        return [context_of(self.hook(payload, **options).stdout.decode()) for payload in payloads]

    def wait(self, seconds):
        """Let this much time pass, and the timers run."""
        self.clock.advance(seconds)
        self.daemon.tick()
        self.work()
        while job := self.daemon.upkeep():
            self.loop.run_until_complete(job())

    def ask(self, method, **params):
        async def first():
            async with aclosing(answers(self.daemon, method, {"folder": str(self.project), **params})) as results:
                return await anext(results)

        result = json.loads(msgspec.json.encode(self.loop.run_until_complete(first())))
        self.work()
        return result

    def cgctl(self, *arguments, stdin=b"", cwd=None, **env):
        """A command in this process, answered over the real control socket. A stopped rig is a daemon that is down."""
        command = (arguments, scratch_environment(self.root) | env, cwd or self.project, stdin)

        async def served():
            with closing(ControlServer(self.daemon, self.work)) as server:
                await server.start()
                done = await asyncio.to_thread(invoke, *command)
            await asyncio.gather(*asyncio.all_tasks() - {asyncio.current_task()})  # A handler tidies after it answers.
            return done

        return self.loop.run_until_complete(served()) if self.daemon else invoke(*command)

    def session(self, session_id):
        return self.ask("why", session_id=session_id)["session"]
