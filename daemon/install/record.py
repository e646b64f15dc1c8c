"""The record of what was installed where, and whether it is still there.

`cgctl status` calls `hook_problems` every time, so this imports nothing heavy.
"""

import os
import shlex
from dataclasses import asdict, dataclass, fields
from pathlib import Path

from context_graph.daemon.install import jsonfile, settings
from context_graph.daemon.install.jsonfile import InstallError
from context_graph.daemon.install.settings import Options
from context_graph.shm.home import Home, ensure_private


@dataclass(frozen=True)
class Install:
    settings: str
    registry: str
    project: str
    options: Options
    inherited: str = ""  # The status line command that was taken from another file, and so is not given back.
    allowed: tuple[str, ...] = ()  # The permission rules that we added. The user's own stay when we go.

    @property
    def remedy(self) -> str:
        return f"Run `cgctl install --settings {shlex.quote(self.settings)}`."


def folder(home: Home) -> Path:
    """Holds the record and the backups."""
    return Path(home.state, "install-record")


def make_folder(home: Home) -> None:
    ensure_private(home.state)
    ensure_private(str(folder(home)))


def load(home: Home) -> list[Install]:
    path = folder(home) / "record.json"
    try:
        return [
            Install(
                str(row["settings"]),
                str(row["registry"]),
                str(row["project"]),
                Options(**{field.name: row["options"].get(field.name, field.default) for field in fields(Options)}),
                str(row.get("inherited", "")),
                tuple(map(str, row.get("allowed", ()))),
            )
            for row in jsonfile.load(path).get("installs", [])
        ]
    except (InstallError, AttributeError, KeyError, TypeError) as error:
        raise InstallError(f"{path} cannot be read.", "Delete it and run `cgctl install` again.") from error


def save(home: Home, installs: list[Install]) -> None:
    path = folder(home) / "record.json"
    if installs:
        make_folder(home)
        jsonfile.write(path, jsonfile.render({"installs": [asdict(install) for install in installs]}))
    else:
        path.unlink(missing_ok=True)


def hook_problems(home: Home) -> list[str]:
    """Why installed hooks would not run, each with its remedy. Empty if all is well or nothing was installed."""
    try:
        return [str(problem) for install in load(home) for problem in problems_of(home, install)]
    except InstallError as error:
        return [str(error)]


def problems_of(home: Home, install: Install) -> list[InstallError]:
    path = Path(install.settings)
    try:
        document = jsonfile.load(path)
    except InstallError as error:
        return [InstallError(f"{error.detail} Claude Code runs none of that file's hooks.", error.remedy)]
    found = settings.installed_hooks(document)
    problems = []
    if not found:
        forget = f"If that was meant, run `cgctl uninstall --settings {shlex.quote(install.settings)}`."
        problems.append(InstallError(f"The hooks are gone from {path}.", f"{install.remedy} {forget}"))
    elif missing := [event for event in install.options.events() if event not in found]:
        problems.append(InstallError(f"{path} has lost the hooks for {', '.join(missing)}.", install.remedy))
    if document.get("disableAllHooks") is True:
        problems.append(InstallError(f'{path} sets "disableAllHooks", so no hook runs.', "Remove that line."))
    launchers = [invocation.launcher for invocation in found.values() if invocation.launcher]
    files = {file for launcher in launchers for file in (launcher.python, launcher.script)}
    if absent := sorted(file for file in files if not os.path.exists(file)):
        problems.append(InstallError(f"The hooks in {path} run {absent[0]}, which is missing.", install.remedy))
    if not all(launcher.leads_to(home) for launcher in launchers):
        problems.append(InstallError(f"The hooks in {path} now lead to another home.", install.remedy))
    return problems
