"""On each platform that the manual names, the dependencies resolve to wheels alone."""

import os
import subprocess

import pytest
from uv import find_uv_bin

from support.machine import ROOT

GLIBC = ("x86_64-manylinux_2_28", "aarch64-manylinux_2_28")
MACOS = ("x86_64-apple-darwin", "aarch64-apple-darwin")
SUPPORTED = [(system, python) for system in (*GLIBC, *MACOS) for python in ("3.11", "3.12", "3.13")]
SUPPORTED.append(("x86_64-unknown-linux-musl", "3.13"))


@pytest.fixture(scope="module")
def resolve(tmp_path_factory, index):
    env = os.environ | {"UV_CACHE_DIR": str(tmp_path_factory.mktemp("uv"))}
    env |= {"UV_DEFAULT_INDEX": index["PIP_INDEX_URL"]} if "PIP_INDEX_URL" in index else {}

    def run(system, python, *options):
        target = ["--python-platform", system, "--python-version", python, "--no-header", "--no-annotate"]
        command = [find_uv_bin(), "pip", "compile", "--quiet", ROOT / "pyproject.toml", *target, *options]
        return subprocess.run(command, env=env, capture_output=True, text=True)

    return run


@pytest.mark.parametrize(("system", "python"), SUPPORTED)
def test_every_dependency_has_a_wheel(resolve, system, python):
    done = resolve(system, python, "--only-binary", ":all:")
    assert (done.returncode, "tree-sitter-bash==" in done.stdout) == (0, True), done.stderr


def test_a_platform_without_wheels_would_be_noticed(resolve):
    assert "plyvel" in resolve("x86_64-unknown-linux-musl", "3.11", "--only-binary", ":all:").stderr
