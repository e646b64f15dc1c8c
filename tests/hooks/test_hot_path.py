"""What hooks import and open, which is what their time goes to."""

import json
import re
import sys

import pytest

from support import payloads as p
from support.faults import settled
from support.instance import LAUNCHER, wait_until

SLOW = {"json", "re", "typing", "enum", "argparse", "pathlib", "os", "collections", "contextlib", "msgspec", "numpy"}
AUDITED = """
import posix, sys
def audit(event, arguments):
    if event in ("open", "os.listdir", "os.scandir", "os.mkdir", "os.rename", "socket.connect"):
        posix.write(2, f"{arguments}\\n".encode())
del sys.argv[0]
__file__ = sys.argv[0]
code = compile(open(__file__).read(), __file__, "exec")
sys.addaudithook(audit)
exec(code)
"""


def test_the_brief_line_comes_from_the_segment_alone(running):
    running.play(p.bash("ls"))
    settled(running)
    argv = [sys.executable, "-IS", "-c", AUDITED, LAUNCHER[-1], "consciousness", "brief"]
    wait_until(lambda: "?" not in running.run(argv).stdout)
    done = running.run(argv, CLAUDE_CODE_SESSION_ID=p.SESSION)
    assert re.fullmatch(r"\[C:[A-Z]{3} r=\d\.\d\d IC=\d\.\d\d\]\n", done.stdout)
    assert running.home.name in done.stderr
    assert running.home.state not in done.stderr


@pytest.mark.parametrize("platform", ["linux", "darwin"])
def test_no_hook_imports_a_slow_module(running, platform):
    for command in ("consciousness brief", "consciousness status-line", "consciousness check-identity"):
        argv = [sys.executable, "-X", "importtime", *LAUNCHER[1:], *command.split()]
        done = running.run(argv, json.dumps(p.bash("ls")).encode(), CONTEXT_GRAPH_PLATFORM=platform)
        imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
        assert "context_graph.shm.reader" in imported
        assert not imported & SLOW, command


def test_the_status_line_follows_the_users_own_which_gets_the_payload(instance):
    done = instance.cli("consciousness status-line --with=cat", b'{"session_id": "x"}\n')
    assert done.stdout == '{"session_id": "x"} [C:? r=? IC=?]\n'
