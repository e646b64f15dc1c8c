"""`cgctl` inside the test's own process, with the environment and folder that a process of its own would have."""

import os
import subprocess
import time
from contextlib import ExitStack, chdir, contextmanager
from unittest import mock

from click.testing import CliRunner

from context_graph.daemon.cgctl.main import cgctl


@contextmanager
def as_process(env, cwd):
    """`env` is the whole environment. Some commands change the umask, so that is put back too."""
    with ExitStack() as undo:
        mask = os.umask(0o077)
        os.umask(mask)
        undo.callback(os.umask, mask)
        undo.callback(time.tzset)
        undo.enter_context(mock.patch.dict(os.environ, env, clear=True))
        undo.enter_context(chdir(cwd))
        time.tzset()
        yield


def invoke(arguments, env, cwd, stdin=b""):
    """Returns what `subprocess.run` would. An error that a user would see as a traceback is raised."""
    arguments = [*map(str, arguments)]
    with as_process(env, cwd):
        done = CliRunner().invoke(cgctl, arguments, input=stdin, catch_exceptions=False, prog_name="cgctl")
    streams = done.stdout_bytes.decode(), done.stderr_bytes.decode()
    return subprocess.CompletedProcess(["cgctl", *arguments], done.exit_code, *streams)
