"""Real daemons that start at once, since each is forked from a process that has already imported the product.

This file is also that process. Its standard input is a socket, on which it is asked to fork and to reap.
"""

import gc
import importlib
import json
import os
import signal
import socket
import subprocess
import sys
import time

from context_graph.daemon.cgctl.main import main

LONGEST_MESSAGE = 1 << 16


class Forker:
    def __init__(self, env):
        self._env, self._process = env | {"OPENBLAS_NUM_THREADS": "1"}, None

    def daemon(self, env):
        """`cgctl daemon`, with this environment and the caller's umask."""
        mask = os.umask(0o077)
        os.umask(mask)
        reader, writer = os.pipe()
        pid = self.ask({"env": env, "umask": mask}, writer)
        os.close(writer)
        return Forked(self, pid, os.fdopen(reader))

    def ask(self, request, *descriptors):
        if not self._process:
            self._channel, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
            with theirs:  # `cgctl stop` knows a daemon by this argument.
                self._process = subprocess.Popen(
                    [sys.executable, "-P", __file__, "daemon"], env=self._env, stdin=theirs
                )
        socket.send_fds(self._channel, [json.dumps(request).encode()], descriptors)
        return json.loads(self._channel.recv(LONGEST_MESSAGE))

    def close(self):
        if self._process:
            self._channel.close()
            self._process.wait(30)


class Forked:
    """As much of `subprocess.Popen` as the tests use."""

    def __init__(self, forker, pid, stderr):
        self._forker, self.pid, self.stderr, self.returncode = forker, pid, stderr, None

    def poll(self):
        if self.returncode is None:
            self.returncode = self._forker.ask({"reap": self.pid})
        return self.returncode

    def wait(self, timeout=60):
        deadline = time.monotonic() + timeout
        while self.poll() is None:
            if time.monotonic() > deadline:
                raise subprocess.TimeoutExpired("cgctl daemon", timeout)
            time.sleep(0.005)
        return self.returncode

    def communicate(self, timeout=60):
        self.wait(timeout)
        with self.stderr:
            return None, self.stderr.read()

    def send_signal(self, number):
        if self.poll() is None:
            os.kill(self.pid, number)

    def kill(self):
        self.send_signal(signal.SIGKILL)


def _serve(channel):
    """Returns only in a child, with what it was asked for."""
    while True:
        message, descriptors, _, _ = socket.recv_fds(channel, LONGEST_MESSAGE, 1)
        if not message:
            sys.exit()
        request = json.loads(message)
        if "reap" in request:
            ended, status = os.waitpid(request["reap"], os.WNOHANG)
            answer = os.waitstatus_to_exitcode(status) if ended else None
        elif answer := os.fork():
            os.close(*descriptors)
        else:
            return request["env"], request["umask"], *descriptors
        channel.send(json.dumps(answer).encode())


def _become_daemon(env, mask, stderr):
    for number, descriptor in ((0, os.open(os.devnull, os.O_RDONLY)), (2, stderr)):
        os.dup2(descriptor, number)
        os.close(descriptor)
    os.environ.clear()
    os.environ.update(env)
    os.umask(mask)
    main()


if __name__ == "__main__":
    importlib.import_module("context_graph.daemon.service.process")
    gc.freeze()  # Or each child's first collection would copy every page.
    with socket.socket(fileno=os.dup(0)) as requests:
        asked = _serve(requests)
    _become_daemon(*asked)
