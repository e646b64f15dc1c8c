"""Whatever stdin and the arguments are, a hook ends in bounded time, without exit 2 and without a traceback."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from context_graph.daemon import identity
from context_graph.daemon.identity import CliExitCode, exit_code_for_error
from context_graph.daemon.store import StoreError
from context_graph.hooks import launch
from context_graph.hooks.main import OPTIONS
from context_graph.shm import VERSION, spool
from support import payloads as p
from support.faults import settled
from support.instance import LAUNCHER, Instance

CHECK = "consciousness check-identity"
EVENT = json.dumps(p.bash("ls")).encode()
BAD_STDIN = {
    "empty": b"",
    "cut short": EVENT[:70],
    "not UTF-8": b"\xff\xfe\0\x80" * 50,
    "not an object": b"[1, 2]",
    "wrong types": b'{"session_id": 7, "hook_event_name": [], "tool_input": null}',
    "unknown event": json.dumps(p.hook("Teleport")).encode(),
    "nested": b'{"a":' * 100_000,
}


@pytest.fixture(scope="module", params=["daemon up", "daemon down"])
def either(request, tmp_path_factory):
    made = Instance(tmp_path_factory.mktemp("hooks"))
    yield made.start() if request.param == "daemon up" else made
    made.close()


@pytest.mark.parametrize("stdin", BAD_STDIN)
def test_bad_stdin_is_harmless(either, stdin):
    for command in ("session restore-identity", "consciousness inject-context", "consciousness status-line", CHECK):
        done = either.cli(command, BAD_STDIN[stdin])
        assert (done.returncode, done.stderr) == (0, ""), command


def test_stdin_that_is_never_closed_is_not_waited_for(either):
    options = {"env": either.env, "stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    hooks = {command: subprocess.Popen([*LAUNCHER, *command.split()], **options) for command in OPTIONS}
    for command, hook in hooks.items():
        with hook:
            code, stderr = hook.wait(30), hook.stderr.read()
        assert code == 0 or (code == 1 and command.startswith("internal")), command
        assert b"Traceback" not in stderr


@pytest.mark.parametrize("closed", ["<&-", ">&-", "2>&-", "<&- >&- 2>&-"])
def test_closed_streams_are_harmless(either, closed):
    for command in ("consciousness brief", "session restore-identity"):
        done = either.run(["sh", "-c", f'exec "$@" {closed}', "sh", *LAUNCHER, *command.split()], EVENT)
        assert done.returncode in (0, 1)
        assert "Traceback" not in done.stderr


def test_twenty_megabytes_are_accepted_and_more_than_the_limit_is_refused(running):
    file = running.root / "payload"  # A pipe's speed would depend on the machine's load.
    hook = ["sh", "-c", 'exec "$@" <"$0"', file, *LAUNCHER, *CHECK.split()]
    file.write_text(json.dumps(p.bash("cat big", "a line\n" * 2_700_000)))
    assert running.run(hook).returncode == 0
    file.write_bytes(bytes(spool.MAX_PAYLOAD + 1))
    done = running.run(hook)
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr == "context-graph: this event was not recorded: the payload is over the limit of 32 MB\n"
    status = settled(running)
    assert (status["calls"], status["dropped"]) == (1, 1)


def test_an_unknown_option_is_named_and_the_event_still_counts(running):
    done = running.cli(f"{CHECK} --of-a-later-release", EVENT)
    assert (done.returncode, "--of-a-later-release" in done.stderr) == (0, True)
    assert settled(running)["calls"] == 1


@pytest.mark.parametrize(
    "command, named", [("session vanish", "unknown command"), ("consciousness inject-context --format x", "compact")]
)
def test_a_wrong_command_is_one_line_and_exit_1(instance, command, named):
    done = instance.cli(command)
    assert (done.returncode, done.stdout, done.stderr.count("\n"), named in done.stderr) == (1, "", 1, True)


def test_help_lists_every_command(instance):
    usage = instance.cli("--help").stdout
    assert [command for command in OPTIONS if command not in usage] == []
    assert VERSION in instance.cli("--version").stdout


@pytest.mark.parametrize("gone", ["shm", "hooks/main.py", "hooks/relay.py", "shm/spool.py"])
def test_a_half_removed_package_blocks_nothing(instance, gone):
    copy = instance.root / "package"
    for name in ("shm", "hooks"):
        shutil.copytree(Path(launch.__file__).parents[1] / name, copy / name)
    (copy / gone).rename(instance.root / "removed")
    done = instance.run([sys.executable, "-IS", copy / "hooks/launch.py", *CHECK.split()], EVENT)
    assert done.returncode in (0, 1)
    assert "Traceback" not in done.stderr


@pytest.mark.parametrize(
    "error, code",
    [
        (identity.CorruptedIdentity, 2),
        (identity.DatabaseCorruption, 2),
        (identity.NotFound, 0),
        (identity.SerializationError, 1),
        (StoreError, 1),
        (OSError, 1),
    ],
)
def test_only_corruption_maps_to_the_blocking_exit_code(error, code):
    assert (CliExitCode.SUCCESS, CliExitCode.WARNING, CliExitCode.BLOCKING) == (0, 1, 2)
    assert exit_code_for_error(error("why")) == code
