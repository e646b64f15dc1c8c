import fcntl
import hashlib
import os
import shutil
import subprocess
import sys
import sysconfig
import tomllib

import pytest

from support.machine import PACKAGES, ROOT, machine  # noqa: F401


@pytest.fixture(scope="session")
def index():
    """The variables by which pip finds its index on this machine."""
    prefixes = ("PIP_", "SSL_", "REQUESTS_CA", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY")
    return {name: value for name, value in os.environ.items() if name.upper().startswith(prefixes)}


@pytest.fixture(scope="session")
def wheels(pytestconfig):
    """The variables by which pip finds every dependency in one folder, and compiles none.

    The folder is filled from the index once for each set of requirements, and kept in pytest's cache.
    """
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    wanted = [*project["build-system"]["requires"], *project["project"]["dependencies"]]
    key = hashlib.sha256(repr([sys.version, sysconfig.get_platform(), wanted]).encode()).hexdigest()[:16]
    folder = pytestconfig.cache.mkdir(f"wheels-{key}")
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # Against the other workers.
        if not (folder / "complete").exists():
            download = [sys.executable, "-m", "pip", "download", "--quiet", "--no-cache-dir", "--only-binary=:all:"]
            subprocess.run([*download, "--dest", folder, *wanted], check=True)
            (folder / "complete").touch()
    return {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": folder.as_uri(), "PIP_COMPILE": "0"}


@pytest.fixture
def clone(tmp_path):
    """A copy of the source to build from, so that no build writes in the checkout or finds its leftovers."""
    folder = tmp_path / "clone"
    for package in PACKAGES:
        shutil.copytree(ROOT / package, folder / package, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, folder)
    return folder
