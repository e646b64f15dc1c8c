import re
import shlex
import signal
import subprocess

import psutil
import pytest

from context_graph.daemon.cgctl.views.dashboard import Dashboard
from support import payloads as p
from support.instance import wait_until
from support.programs import need
from support.scenes import opening, stuck
from support.work import SPRITES


class Terminal:
    """A shell in a tmux server of its own."""

    def __init__(self, instance, columns):
        self.instance = instance
        self.argv = [need("tmux"), "-u", "-f", "/dev/null", "-S", "tmux.sock"]
        self.tmux("new-session", "-d", "-x", str(columns), "-y", "24", "PS1='ready> ' sh -i")
        self.shows("ready>")

    def tmux(self, *arguments):
        options = {"env": self.instance.env, "cwd": self.instance.root, "stdin": subprocess.DEVNULL}
        return subprocess.check_output([*self.argv, *arguments], timeout=30, **options).decode()

    def type(self, line):
        self.tmux("send-keys", line, "Enter")

    def screen(self, *flags):
        return self.tmux("capture-pane", "-p", *flags)

    def shows(self, pattern):
        return wait_until(lambda: re.search(pattern, text := self.screen()) and text, what=pattern)

    def modes(self, name):
        """What a program could leave behind: line modes, the other screen and a hidden cursor."""
        self.type(f"stty -g > {shlex.quote(name)}")
        file = self.instance.root / name
        stty = wait_until(lambda: file.exists() and file.read_text())
        return stty, self.tmux("display", "-p", "#{alternate_on} #{cursor_flag}")

    def top(self):
        shell = psutil.Process(int(self.tmux("display", "-p", "#{pane_pid}")))
        return next(each for each in shell.children(recursive=True) if "top" in each.cmdline())


@pytest.fixture
def terminal(instance):
    made = []
    yield lambda columns=80: made.append(Terminal(instance, columns)) or made[-1]
    for each in made:
        each.tmux("kill-server")


@pytest.mark.parametrize("columns", [80, 160])
def test_it_follows_a_session_through_trouble_and_a_restart(running, terminal, columns):
    running.play(*opening())
    window = terminal(columns)
    window.type("cgctl top -d 0.1")
    assert "Fix the rounding" in window.shows(r"1\.00  ▇{4} +Healthy")
    running.play(*stuck(5))
    screen = window.shows(r"0\.\d\d  ▇+[▁-▆]+ +Critical .* repeat")
    assert "0 of 1 closed" in window.shows("1 open")
    assert ("NUDGES" in screen) == (columns == 160)

    running.stop(signal.SIGKILL)
    screen = window.shows(r"11111111 .* \? +Unknown")
    assert not re.search("Critical|CONSCIOUS|repeat|▇", screen)
    running.start()
    window.shows("Critical")


@pytest.mark.parametrize("ending", ["q", "C-c", "SIGTERM", "C-z"])
def test_it_leaves_the_terminal_as_it_found_it(terminal, ending):
    window = terminal()
    before = window.modes("before")
    window.type("cgctl top")
    window.shows("q quits")
    if ending == "SIGTERM":
        window.top().terminate()
    else:
        window.tmux("send-keys", ending)
    window.shows(r"ready> cgctl top\n(.*\n)?ready>")
    assert window.modes("after") == before
    if ending == "C-z":
        window.type("fg")
        window.shows("q quits")
        window.tmux("send-keys", "q")
        window.shows("ready>")


@pytest.mark.parametrize(("setting", "coloured"), [("", True), ("NO_COLOR=1", False)])
def test_colour_can_be_turned_off(terminal, setting, coloured):
    window = terminal()
    window.type(f"{setting} cgctl top")
    window.shows("q quits")
    assert bool(re.search(r"\x1b\[(\d+;)*[39][0-7]m", window.screen("-e"))) == coloured


def test_in_a_pipe_it_prints_once(instance):
    down = instance.invoke("top")
    assert (down.returncode, "every session is unknown" in down.stdout) == (3, True)
    instance.start().play(*opening(), *stuck(5, agent_id="a1"))
    once = instance.cgctl("top", FORCE_COLOR="1")
    assert (once.returncode, "\x1b" in once.stdout) == (0, False)
    assert re.search(r"11111111 .* Healthy .*\n└ sub +a1 +0\.\d\d +Critical +5 +repeat", once.stdout)


def test_a_small_screen_keeps_the_sessions_in_trouble(running, monkeypatch):
    running.play(*opening(session_id="stuck"), *stuck(5, session_id="stuck"))
    running.play(*(p.prompt(f"{SPRITES.request} 精灵" * 3, session_id=f"calm{number}") for number in range(12)))
    monkeypatch.setenv("CONTEXT_GRAPH_HOME", str(running.state))
    dashboard = Dashboard()
    dashboard.refresh()
    for width in (20, 80, 160):
        for height in range(9, 36):
            lines = dashboard.lines(width, height)
            text = "\n".join(line.plain for line in lines)
            assert (len(lines), max(line.cell_len for line in lines) <= width) == (height, True)
            assert lines[0].plain.startswith("stuck in project: ") and lines[6].plain.startswith("stuck")
            assert ("13 sessions in all" in text) == (text.count("\ncalm") < 12)
