"""Installed outside the checkout, from a wheel or a git URL, the product does the same job."""

import shutil
import sys
import zipfile

from support.machine import PACKAGES, bare_environment


def install_and_watch(machine, wheels, requirement, clone):
    python, library = bare_environment(machine.root / "venv")
    pip = [sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", "--ignore-installed"]
    machine.run(*pip, requirement, env=machine.env | wheels | {"PATH": f"{machine.bin}:/usr/bin:/bin"})
    shutil.rmtree(clone)
    machine.run(python.with_name("cgctl"), "install", "--yes")
    assert f"{library}/context_graph/hooks/launch.py" in machine.settings.read_text()
    machine.python = python
    machine.assert_watches_a_session()
    assert "IC=0." in machine.run(python.with_name("context-graph-cli"), "consciousness", "brief").stdout
    machine.doctor(code=0)


def test_the_wheel_holds_every_file_and_works(machine, wheels, clone):
    sources = {
        str(path.relative_to(clone)) for name in PACKAGES for path in (clone / name).rglob("*") if path.is_file()
    }
    # `build` makes the wheel from the sdist, which proves that too.
    machine.run(sys.executable, "-m", "build", "--outdir", machine.root / "dist", clone, env=machine.env | wheels)
    [wheel] = (machine.root / "dist").glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        packed = {name for name in archive.namelist() if ".dist-info/" not in name}
    apart = ("packaging/install.sh", "packaging/plugin/")
    assert packed == {f"context_graph/{name}" for name in sources if not name.startswith(apart)}
    install_and_watch(machine, wheels, wheel, clone)


def test_a_git_url_works(machine, wheels, clone):
    git = ["git", "-C", clone, "-c", "user.name=test", "-c", "user.email=test@localhost"]
    for step in (["init"], ["add", "."], ["commit", "-m", "Release"]):
        machine.run(*git, *step)
    install_and_watch(machine, wheels, f"git+{clone.as_uri()}", clone)
