"""`cgctl demo` shows what the daemon answers, and leaves nothing behind however it ends."""

import os
import pty
import re
import signal
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest

from context_graph.daemon.cgctl.commands import demo
from context_graph.shm.home import Home
from support.instance import BIN, queue_exists, remove_ipc, segment_bytes, wait_until


@pytest.fixture
def temporary(instance):
    """The demo's TMPDIR: awkwardly named, and inside a repository."""
    folder = instance.root / 'it\'s a "tmp" $é'
    folder.mkdir()
    (instance.root / ".git").mkdir()
    instance.env["TMPDIR"] = str(folder)
    return folder


@contextmanager
def playing(instance, *flags):
    """The demo on a terminal: its process, and the lines that it shows."""
    ours, theirs = pty.openpty()
    command = [BIN / "cgctl", "demo", *flags]
    with (
        open(ours, encoding="utf-8") as screen,
        subprocess.Popen(command, env=instance.env, stdout=theirs, stderr=subprocess.PIPE, process_group=0) as process,
    ):
        os.close(theirs)
        try:
            yield process, screen
        finally:
            process.terminate()


def read_to(screen, text):
    return next(line for line in screen if text in line)


@contextmanager
def leaving_nothing(process, temporary):
    root = wait_until(lambda: next(temporary.iterdir(), None))
    home = Home(str(root / "state"))
    daemon = psutil.Process(int(Path(home.lock).read_text()))
    assert segment_bytes(home.name)
    try:
        yield daemon
        process.wait(30)
        assert not daemon.is_running() and not list(temporary.iterdir())
        assert segment_bytes(home.name) is None and not queue_exists(home.name)
    finally:
        with suppress(psutil.NoSuchProcess):
            daemon.kill()
        remove_ipc(home)


def test_it_tells_the_whole_story_on_one_screen(running, temporary):
    done = running.cgctl("demo", CLAUDE_CODE_SESSION_ID="real", CLAUDE_PID=str(os.getpid()))
    assert (done.returncode, done.stderr) == (0, "")
    lines = done.stdout.splitlines()
    assert len(lines) <= 44 and max(map(len, lines)) < 80 and "\x1b" not in done.stdout
    labels = [
        label for label in re.findall(r"^ *([a-z]+) ", done.stdout, re.MULTILINE) if label not in ("user", "agent")
    ]
    assert list(dict.fromkeys(labels)) == ["rule", "hint", "stop", "nudge", "compact", "brief", "cgctl", "audit"]
    flowing = " ".join(done.stdout.replace("│", "").split())
    assert "Stops a commit" in flowing and "while the suite is red" in flowing.partition("was not run")[2]
    assert "In CLAUDE.md:4, change `pytest` to `uv run pytest`" in flowing
    restored = done.stdout.rpartition("compact ")[2]
    assert "refunds lose a cent" in restored and "Commands that work: `uv run pytest`" in restored

    assert running.ask("status")["daemon"]["events"] == 0
    assert not list(temporary.iterdir()) and not list((running.root / "home").iterdir())


def test_on_a_terminal_it_pauses_and_paints(instance, temporary):
    with playing(instance) as (_, screen):
        began = time.monotonic()
        assert "\x1b[32m" in read_to(screen, "uv run pytest")
        assert time.monotonic() - began >= demo.TEXT_PAUSE


def test_fast_runs_to_the_end_and_leaves_nothing(instance, temporary):
    with playing(instance, "--fast") as (process, screen):
        read_to(screen, "user")
        with leaving_nothing(process, temporary):
            read_to(screen, "Commands that work")
        assert process.returncode == 0


@pytest.mark.parametrize(("send", "number"), [(os.killpg, signal.SIGINT), (os.kill, signal.SIGTERM)])
def test_an_interrupt_leaves_nothing(instance, temporary, send, number):
    with playing(instance) as (process, screen):
        read_to(screen, "user")
        with leaving_nothing(process, temporary):
            send(process.pid, number)
            send(process.pid, number)
        assert (process.returncode, process.stderr.read()) == (128 + number, b"")


def test_the_death_of_its_daemon_is_an_error_and_leaves_nothing(instance, temporary):
    with playing(instance) as (process, screen):
        read_to(screen, "user")
        with leaving_nothing(process, temporary) as daemon:
            daemon.kill()
        assert process.returncode == 1 and b"temporary daemon stopped" in process.stderr.read()
