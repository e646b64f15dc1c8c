"""The record of what was installed where, and whether it is still there.

`cgctl status` calls `hook_problems` every time, so this imports nothing heavy.
"""

import os
import shlex
from dataclasses import asdict, dataclass, fields
from pathlib import Path

from context_graph.daemon.cgctl.install import jsonfile, settings
from context_graph.daemon.cgctl.install.jsonfile import InstallError
from context_graph.daemon.cgctl.install.settings import Options
from context_graph.shm.home import Home


@dataclass(frozen=True)
class Install:
    settings: str
    registry: str
    project: str
    options: Options
    inherited: str = ""  # The status line command that was taken from another file, and so is not given back.

    @property
    def command(self) -> str:
        return f"`cgctl install --settings {shlex.quote(self.settings)}`"


def folder(home: Home) -> Path:
    """Holds the record and the backups."""
    return Path(home.state, "install")


def make_folder(home: Home) -> None:
    for path in (Path(home.state), folder(home)):
        path.mkdir(mode=0o700, parents=True, exist_ok=True)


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
            )
            for row in jsonfile.load(path).get("installs", [])
        ]
    except (InstallError, AttributeError, KeyError, TypeError) as error:
        raise InstallError(f"{path} cannot be read. Delete it and run `cgctl install` again.") from error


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
        return [problem for install in load(home) for problem in problems_of(install)]
    except InstallError as error:
        return [str(error)]


def problems_of(install: Install) -> list[str]:
    path = Path(install.settings)
    try:
        document = jsonfile.load(path)
    except InstallError as error:
        return [f"{error} Until then, Claude Code runs none of that file's hooks."]
    found = settings.installed_hooks(document)
    problems = []
    if not found:
        forget = f"`cgctl uninstall --settings {shlex.quote(install.settings)}`"
        problems.append(f"The hooks are gone from {path}. Run {install.command}, or {forget} if that was meant.")
    elif missing := [event for event in install.options.events() if event not in found]:
        problems.append(f"{path} has lost the hooks for {', '.join(missing)}. Run {install.command}.")
    if document.get("disableAllHooks") is True:
        problems.append(f'{path} sets "disableAllHooks", so no hook runs. Remove that line.')
    launchers = [invocation.launcher for invocation in found.values() if invocation.launcher]
    files = {file for launcher in launchers for file in (launcher.python, launcher.script)}
    if absent := sorted(file for file in files if not os.path.exists(file)):
        problems.append(f"The hooks in {path} run {absent[0]}, which is missing. Run {install.command}.")
    return problems
