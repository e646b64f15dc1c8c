"""Why installed hooks would not run. `cgctl status` asks every time, so this imports nothing heavy."""

import os
import shlex
from pathlib import Path

from context_graph.daemon.install import record
from context_graph.daemon.install.installer import Installers, installer_named
from context_graph.daemon.install.jsonfile import InstallError
from context_graph.daemon.install.record import Install
from context_graph.shm.home import Home


def hook_problems(home: Home, installers: Installers) -> list[str]:
    """Each problem comes with its remedy. There are none if all is well or nothing was installed."""
    try:
        return [str(problem) for install in record.load(home) for problem in problems_of(home, install, installers)]
    except InstallError as error:
        return [str(error)]


def problems_of(home: Home, install: Install, installers: Installers) -> list[InstallError]:
    path = Path(install.settings)
    try:
        installer = installer_named(install.options.client, installers)
    except InstallError as error:
        return [error]
    try:
        found = installer.installed_hooks(path)
    except InstallError as error:
        return [InstallError(f"{error.detail} {installer.title} runs none of that file's hooks.", error.remedy)]
    problems = []
    if not found:
        forget = f"If that was meant, run `cgctl uninstall --settings {shlex.quote(install.settings)}`."
        problems.append(InstallError(f"The hooks are gone from {path}.", f"{install.remedy} {forget}"))
    elif missing := [event for event in installer.events(install.options) if event not in found]:
        problems.append(InstallError(f"{path} lacks the hooks for {', '.join(missing)}.", install.remedy))
    problems += installer.problems(install)
    launchers = [invocation.launcher for invocation in found.values() if invocation.launcher]
    files = {file for launcher in launchers for file in (launcher.python, launcher.script)}
    if absent := sorted(file for file in files if not os.path.exists(file)):
        problems.append(InstallError(f"The hooks in {path} run {absent[0]}, which is missing.", install.remedy))
    if not all(launcher.leads_to(home) for launcher in launchers):
        problems.append(InstallError(f"The hooks in {path} now lead to another home.", install.remedy))
    return problems
