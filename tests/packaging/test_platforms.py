"""On each platform that the manual names, the dependencies resolve to wheels alone."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from uv import find_uv_bin

from support.machine import ROOT

GLIBC = ("x86_64-manylinux_2_28", "aarch64-manylinux_2_28")
MACOS = ("x86_64-apple-darwin", "aarch64-apple-darwin")
SUPPORTED = [(system, python) for system in (*GLIBC, *MACOS) for python in ("3.11", "3.12", "3.13", "3.14")]
SUPPORTED += [("x86_64-unknown-linux-musl", python) for python in ("3.13", "3.14")]
UNSUPPORTED = ("x86_64-unknown-linux-musl", "3.11")


@pytest.fixture(scope="module")
def resolved(tmp_path_factory, index):
    """How it went for each system and Python. All share a cache, which the first fills."""
    env = os.environ | {"UV_CACHE_DIR": str(tmp_path_factory.mktemp("uv"))}
    env |= {"UV_DEFAULT_INDEX": index["PIP_INDEX_URL"]} if "PIP_INDEX_URL" in index else {}
    # Without an interpreter named, uv would go and fetch one of each version, though it has nothing to build.
    command = [find_uv_bin(), "pip", "compile", ROOT / "pyproject.toml", "--python", sys.executable]
    command += ["--only-binary", ":all:", "--quiet", "--no-header", "--no-annotate"]

    def resolve(target):
        system, python = target
        options = ["--python-platform", system, "--python-version", python]
        return subprocess.run([*command, *options], env=env, capture_output=True, text=True)

    first, *others = [*SUPPORTED, UNSUPPORTED]
    with ThreadPoolExecutor(3) as pool:
        return {first: resolve(first)} | dict(zip(others, pool.map(resolve, others), strict=True))


@pytest.mark.parametrize(("system", "python"), SUPPORTED)
def test_every_dependency_has_a_wheel(resolved, system, python):
    done = resolved[system, python]
    assert (done.returncode, "tree-sitter-bash==" in done.stdout) == (0, True), done.stderr


def test_a_platform_without_wheels_would_be_noticed(resolved):
    assert "plyvel" in resolved[UNSUPPORTED].stderr
