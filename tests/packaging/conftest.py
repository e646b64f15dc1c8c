import os
import shutil

import pytest

from support.machine import PACKAGES, ROOT, machine  # noqa: F401


@pytest.fixture(scope="session")
def index():
    """The variables by which pip finds its index on this machine."""
    prefixes = ("PIP_", "SSL_", "REQUESTS_CA", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY")
    return {name: value for name, value in os.environ.items() if name.upper().startswith(prefixes)}


@pytest.fixture
def clone(tmp_path):
    """A copy of the source to build from, so that no build writes in the checkout or finds its leftovers."""
    folder = tmp_path / "clone"
    for package in PACKAGES:
        shutil.copytree(ROOT / package, folder / package, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, folder)
    return folder
