"""Other people's programs that some tests need: promtool and tmux."""

import os
import shutil
import subprocess

import pytest


def need(program):
    """Its path. Without it the test is skipped, except in CI, where that would hide a gap."""
    if path := shutil.which(program):
        return path
    return (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{program} is not installed")


def promtool(*arguments, stdin="", cwd=None):
    argv = [need("promtool"), *map(str, arguments)]
    done = subprocess.run(argv, input=stdin, cwd=cwd, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stdout + done.stderr
