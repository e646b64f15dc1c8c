"""What `cgctl doctor` examines. A check is one function and one row of `CHECKS`, and it repairs nothing.

A client's own checks come from its `Installer`.
"""

import contextlib
import os
import shutil
import subprocess
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from context_graph.daemon.control import client as control
from context_graph.daemon.control import replies, requests
from context_graph.daemon.install import record, supervisor
from context_graph.daemon.install.installer import Installer, Installers, Verdict, installer_named
from context_graph.daemon.install.jsonfile import InstallError
from context_graph.daemon.install.launcher import Launcher
from context_graph.daemon.install.problems import problems_of
from context_graph.daemon.install.record import Install
from context_graph.daemon.text.quoting import counted
from context_graph.shm import VERSION
from context_graph.shm.home import Home, UnsafeError, ensure_private
from context_graph.shm.space import is_lack_of_space

PING_SECONDS = 10
_LOW_SPACE = 1 << 20
_MAKE_ROOM = (
    "Free some space on that disk, but delete nothing in the state folder. "
    "A running daemon then carries on by itself, with no restart."
)


@dataclass(frozen=True)
class Patient:
    home: Home
    installers: Installers
    daemon: replies.Daemon | None  # The daemon's own account of itself.
    silence: str  # Why there is none.

    @classmethod
    def admit(cls, home: Home, installers: Installers) -> "Patient":
        try:
            return cls(home, installers, control.send(requests.Status(), home=home)["daemon"], "")
        except (control.DaemonDown, control.Refused) as error:
            return cls(home, installers, None, error.message)

    def installs(self) -> list[Install]:
        """Those whose hooks can be read. The settings check reports the others."""
        readable = []
        with contextlib.suppress(InstallError):
            for install in record.load(self.home):
                with contextlib.suppress(InstallError):
                    self.launchers(install)
                    readable.append(install)
        return readable

    def installer(self, install: Install) -> Installer:
        return installer_named(install.options.client, self.installers)

    def launchers(self, install: Install) -> list[Launcher]:
        found = self.installer(install).installed_hooks(Path(install.settings))
        return [invocation.launcher for invocation in found.values() if invocation.launcher]


def check_home(patient: Patient) -> Iterator[Verdict]:
    state = patient.home.state
    if not os.path.lexists(state):
        yield Verdict("warning", f"{state} does not exist yet.", "Run `cgctl install`.")
        return
    try:
        ensure_private(state)
    except UnsafeError as error:
        detail, _, remedy = str(error).rpartition("; ")
        yield Verdict("failed", f"{detail}.", f"{remedy[:1].upper()}{remedy[1:]}.")
    else:
        free = shutil.disk_usage(state).free
        if free < _LOW_SPACE:
            yield Verdict("warning", f"The disk that holds {state} has {free / 1e6:.1f} MB free.", _MAKE_ROOM)
        else:
            yield Verdict("ok", state)


def check_settings(patient: Patient) -> Iterator[Verdict]:
    installs = record.load(patient.home)
    if not installs:
        yield Verdict("failed", "No hooks are installed for this home.", "Run `cgctl install`.")
    current = Launcher.current(patient.home)
    for install in installs:
        if problems := problems_of(patient.home, install, patient.installers):
            yield from (Verdict("failed", problem.detail, problem.remedy) for problem in problems)
            continue
        installer = patient.installer(install)
        if others := [one for one in patient.launchers(install) if not _same_code(one, current)]:
            yield Verdict(
                "warning", f"The hooks in {install.settings} run another copy, {others[0].script}.", install.remedy
            )
        elif warning := installer.warning(install):
            yield Verdict("warning", warning, install.remedy)
        else:
            yield Verdict("ok", f"{len(installer.events(install.options))} events in {install.settings}")


def check_mcp(patient: Patient) -> Iterator[Verdict]:
    for install in (one for one in patient.installs() if one.options.mcp):
        try:
            program = patient.installer(install).server_program(install)
        except InstallError as error:
            yield Verdict("failed", error.detail, error.remedy)
            continue
        if program is None:
            yield Verdict("failed", f"The server is not registered in {install.registry}.", install.remedy)
        elif not os.access(program, os.X_OK):
            yield Verdict("failed", f"The server runs {program}, which is missing.", install.remedy)
        else:
            yield Verdict("ok", f"registered for {install.project or 'every project'} in {install.registry}")


def check_service(patient: Patient) -> Iterator[Verdict]:
    manager, install = supervisor.best_manager(patient.home), "Run `cgctl install`."
    files = list(manager.files())
    if not files:
        yield Verdict("skipped", "There is no service manager here: after a reboot, run `cgctl start`.")
    elif not files[0].exists():
        yield Verdict("warning", f"No {manager.name} service is installed, so nothing restarts the daemon.", install)
    elif supervisor.stale_files(manager):
        yield Verdict("warning", f"{files[0]} is not what this release would write.", install)
    elif not manager.enabled():
        yield Verdict("warning", f"The {manager.name} service will not start at login.", install)
    elif patient.daemon and patient.daemon["pid"] != manager.pid():
        yield Verdict("warning", f"The daemon was not started by {manager.name}.", "Run `cgctl restart`.")
    else:
        yield Verdict("ok", f"{manager.name}, {files[0]}")


def check_daemon(patient: Patient) -> Iterator[Verdict]:
    if not patient.daemon:
        detail, _, remedy = patient.silence.partition(". ")
        yield Verdict("failed", f"{detail.rstrip('.')}.", remedy or "Run `cgctl restart`.")
        return
    yield Verdict("ok", f"pid {patient.daemon['pid']}, woken through the {patient.daemon['bell']}")
    for problem in patient.daemon["problems"]:
        yield Verdict("warning", problem, "`cgctl logs` has more.")


def check_versions(patient: Patient) -> Iterator[Verdict]:
    restart = "Run `cgctl restart`."
    if not patient.daemon:
        yield Verdict("skipped", f"cgctl is {VERSION}, and no daemon has told its version.")
    elif patient.daemon["version"] != VERSION:
        yield Verdict("warning", f"cgctl is {VERSION}, but the daemon is {patient.daemon['version']}.", restart)
    elif supervisor.runs_old_code(patient.home):
        yield Verdict("warning", "The program has changed since the daemon started.", restart)
    else:
        yield Verdict("ok", f"{VERSION}, protocol {patient.daemon['protocol']}")


def check_store(patient: Patient) -> Iterator[Verdict]:
    if not patient.daemon:
        yield Verdict("skipped", "Only the daemon may open it.")
        return
    store = patient.daemon["store"]
    if store["ok"]:
        size = f"{store['bytes'] / 1e6:.1f} MB"
        yield Verdict("ok", f"version {store['version']}, {counted(store['records'], 'record')}, {size}")
    elif store.get("full"):
        yield Verdict("failed", "The store cannot be written, because its disk is full.", _MAKE_ROOM)
    else:
        yield Verdict("failed", "The store cannot be written.", "If this lasts, run `cgctl repair`.")


def check_rules(patient: Patient) -> Iterator[Verdict]:
    """The daemon reads the files, and may be kept from a folder that this command can see."""
    if not patient.daemon or not patient.daemon["store"]["ok"]:
        yield Verdict("skipped", "No rule is checked without the daemon." if not patient.daemon else "No store.")
        return
    try:
        listing = control.send(requests.Rules(folder=os.getcwd()), home=patient.home)
    except (control.DaemonDown, control.Refused) as error:
        yield Verdict("skipped", error.message)
        return
    remedy = "Mend the file, or let the daemon read it. `cgctl rules` lists what is checked."
    yield from (Verdict("failed", text, remedy) for text in listing["lapses"])
    if not listing["lapses"]:
        yield Verdict("ok", f"{counted(len(listing['rules']), 'rule')} in this folder's repository")


def check_round_trip(patient: Patient) -> Iterator[Verdict]:
    """Through the very line that the client runs, in as bare an environment as the client might have."""
    found = {each.hook("internal", "ping"): one for one in patient.installs() for each in patient.launchers(one)}
    if not found:
        yield Verdict("skipped", "There is no installed hook command to run.")
    for command, install in found.items():
        began = time.monotonic()
        try:
            done = subprocess.run(
                ["/bin/sh", "-c", command],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                errors="replace",
                env={"HOME": str(Path.home())},
                timeout=PING_SECONDS,
            )
        except subprocess.TimeoutExpired:
            yield Verdict("failed", f"The hook command ran for over {PING_SECONDS} s.", install.remedy)
            continue
        if done.stdout.strip() == "pong":
            elapsed = (time.monotonic() - began) * 1000
            bell = patient.daemon["bell"] if patient.daemon else "queue"
            yield Verdict("ok", f"hook, spool, {bell}, daemon and segment in {elapsed:.0f} ms")
        elif done.stderr.startswith("context-graph: "):
            if not patient.daemon:
                remedy = "Mend the daemon first."
            elif is_lack_of_space(done.stderr) or patient.daemon["store"].get("full"):
                remedy = _MAKE_ROOM
            else:
                remedy = "Run `cgctl restart`." if patient.daemon["store"]["ok"] else "Mend the store first."
            yield Verdict("failed", f"The hook says: {done.stderr.partition(': ')[2].strip()}.", remedy)
        else:
            yield Verdict("failed", f"The hook command did not run. {done.stderr.strip()}".strip(), install.remedy)


CHECKS: dict[str, Callable[[Patient], Iterator[Verdict]]] = {
    "home": check_home,
    "settings": check_settings,
    "mcp": check_mcp,
    "service": check_service,
    "daemon": check_daemon,
    "versions": check_versions,
    "store": check_store,
    "rules": check_rules,
    "round trip": check_round_trip,
}


def examine(home: Home, installers: Installers) -> Iterator[tuple[str, Verdict]]:
    for name, verdicts in _checks(Patient.admit(home, installers)):
        try:
            yield from ((name, verdict) for verdict in verdicts)
        except InstallError as error:
            yield name, Verdict("failed", error.detail, error.remedy)
        except OSError as error:
            yield name, Verdict("failed", str(error), "Check that this user can read it.")


def _checks(patient: Patient) -> Iterator[tuple[str, Iterator[Verdict]]]:
    """The clients' own checks follow that of the settings."""
    for name, check in CHECKS.items():
        yield name, check(patient)
        if check is check_settings:
            for client, installer in patient.installers.items():
                installs = [one for one in patient.installs() if one.options.client == client]
                yield from ((own_name, own(installs)) for own_name, own in installer.checks().items())


def _same_code(one: Launcher, other: Launcher) -> bool:
    return os.path.realpath(one.script) == os.path.realpath(other.script)
