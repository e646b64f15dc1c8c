"""A real `systemd --user` for a spare uid, in namespaces of its own, on a machine that need not run systemd.

It needs root. No account is added, and nothing outside its cgroup and the test's folder changes.
"""

import contextlib
import os
import shlex
import shutil
import stat
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil

from support.client import unavailable
from support.instance import wait_until
from support.machine import AWKWARD, Machine, copied_installation

UID = 61_234
SYSTEMD = "/lib/systemd/systemd"
NAMESPACES = ("--mount", "--cgroup", "--ipc", "--net", "--pid")


class SystemdMachine(Machine):
    """Every command runs as the spare user, inside the manager's namespaces."""

    enter = ()

    def run(self, *command, **options):
        return super().run(*self.enter, *command, **options)

    def systemctl(self, *arguments, **options):
        return self.run("systemctl", "--user", *arguments, **options).stdout.strip()

    def __exit__(self, *_):
        """The daemon, its segment and its queue end with the namespaces."""


@contextlib.contextmanager
def systemd_machine():
    """The user's home and the installation both lie under an awkward path."""
    hierarchy = _requirements()
    with tempfile.TemporaryDirectory(prefix="cg-systemd-") as scratch, _cgroup(hierarchy) as cgroup:
        root = Path(scratch, AWKWARD)
        python = copied_installation(root / "venv")
        machine = SystemdMachine(root, python, XDG_RUNTIME_DIR=f"/run/user/{UID}")
        machine.env = {name: value for name, value in machine.env.items() if not name.startswith("COVERAGE_")}
        for program in ("systemctl", "journalctl"):
            (machine.bin / program).symlink_to(shutil.which(program))
        units = machine.home / ".config/systemd/user"
        units.mkdir(parents=True)
        # In place of the system's own targets, which would start whatever else this machine gives its users.
        for target in ("default.target", "basic.target"):
            (units / target).write_text("[Unit]\nDefaultDependencies=no\n")
        Path(scratch, "passwd").write_text(f"{Path('/etc/passwd').read_text()}spare:x:{UID}:{UID}::/:/bin/sh\n")
        subprocess.run(["chown", "-hR", f"{UID}:{UID}", scratch], check=True)

        as_user = [shutil.which("setpriv"), f"--reuid={UID}", f"--regid={UID}", "--clear-groups"]
        manager = [*as_user, "env", "-i", f"HOME={machine.home}", f"XDG_RUNTIME_DIR=/run/user/{UID}", SYSTEMD, "--user"]
        # The shell stays as PID 1, where systemd would take itself for the system's manager.
        inside = "\n".join([*_mounts(scratch), f"{shlex.join(manager)} & wait"])
        unshare = ["unshare", *NAMESPACES, "--fork", "--kill-child", "--mount-proc", "sh", "-ec", inside]
        outside = f"echo $$ >{shlex.quote(str(cgroup))}/cgroup.procs; exec {shlex.join(unshare)}"
        with subprocess.Popen(["sh", "-ec", outside], stdin=subprocess.DEVNULL) as process:
            try:
                init = wait_until(lambda: _manager_of(process))
                machine.enter = (shutil.which("nsenter"), f"--target={init}", *NAMESPACES, *as_user)
                wait_until(lambda: machine.systemctl("is-active", "default.target", code=None) == "active")
                yield machine
            finally:
                process.kill()


def _requirements():
    """Return where cgroup2 is mounted."""
    if sys.platform != "linux" or os.geteuid() != 0:
        unavailable("a real systemd --user needs root on Linux")
    if not all(map(shutil.which, (SYSTEMD, "unshare", "nsenter", "setpriv"))):
        unavailable("systemd and util-linux are not installed")
    if subprocess.run(["unshare", *NAMESPACES, "--fork", "--mount-proc", "true"], capture_output=True).returncode:
        unavailable("cannot make the namespaces for a systemd of our own")
    mounts = [mount.mountpoint for mount in psutil.disk_partitions(all=True) if mount.fstype == "cgroup2"]
    return next((mount for mount in mounts if os.access(mount, os.W_OK)), None) or unavailable("no writable cgroup2")


@contextlib.contextmanager
def _cgroup(hierarchy):
    cgroup = Path(tempfile.mkdtemp(prefix="context-graph-test-", dir=hierarchy))
    try:
        cgroup.chmod(0o755)
        for name in (".", "cgroup.procs", "cgroup.subtree_control", "cgroup.threads"):
            os.chown(cgroup / name, UID, UID)
        yield cgroup
    finally:
        wait_until(lambda: "populated 0" in (cgroup / "cgroup.events").read_text())
        for folder, _, _ in os.walk(cgroup, topdown=False):
            os.rmdir(folder)


def _mounts(scratch):
    yield "mount -t tmpfs -o mode=755 none /run"
    yield "mount -t tmpfs none /dev/shm"
    yield "mount -t cgroup2 none /sys/fs/cgroup"
    yield f"mkdir -p /run/systemd/system; install -d -m 700 -o {UID} -g {UID} /run/user/{UID}"
    yield shlex.join(["mount", "--bind", f"{scratch}/passwd", "/etc/passwd"])
    # The interpreter often lies in root's home. In this namespace, an empty folder that holds only it stands in.
    needed = {Path(folder).resolve() for folder in (sys.base_prefix, sys.prefix, scratch)}
    closed = {
        folder: parent for folder in needed for parent in folder.parents if not parent.stat().st_mode & stat.S_IXOTH
    }
    for number, folder in enumerate(closed):
        yield f"mkdir /run/kept{number}; mount --bind {shlex.quote(str(folder))} /run/kept{number}"
    for parent in set(closed.values()):
        yield f"mount -t tmpfs -o mode=755 none {shlex.quote(str(parent))}"
    for number, folder in enumerate(map(shlex.quote, map(str, closed))):
        yield f"mkdir -p {folder}; mount --bind /run/kept{number} {folder}"


def _manager_of(process):
    assert process.poll() is None, "systemd ended at once"
    with contextlib.suppress(psutil.NoSuchProcess):
        children = psutil.Process(process.pid).children(recursive=True)
        return next((child.pid for child in children if child.name() == "systemd"), None)
