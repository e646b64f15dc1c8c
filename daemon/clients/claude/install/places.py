"""Where Claude Code keeps its settings and MCP servers, and which release of it is on PATH."""

import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from context_graph.daemon.install import jsonfile

# The oldest release that is known to accept every event we hook.
CURRENT_CLIENT = (2, 1, 126)
# The oldest that loads a plugin's modules, by its manual. The plugin's commands are one.
PLUGIN_CLIENT = (2, 1, 287)


@dataclass(frozen=True)
class SettingsFiles:
    settings: Path
    registry: Path  # The client's `.claude.json`, which lists MCP servers for the user and for each project.
    project: str = ""  # The project's key in the registry. Empty at user scope.

    def overridden(self) -> list[Path]:
        """The settings files that lose to this one, strongest first."""
        if self.settings == user_settings():
            return []
        shared = [self.settings.with_name("settings.json")] if self.settings.name == "settings.local.json" else []
        return [*shared, user_settings()]


def user_settings() -> Path:
    return Path(os.path.abspath(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude"), "settings.json")


def project_settings() -> Path:
    """Our commands hold this machine's paths, so they go in the file that is not shared with the team."""
    return Path(_git(Path.cwd(), "--show-toplevel") or Path.cwd(), ".claude", "settings.local.json")


def place_of(settings: Path) -> SettingsFiles:
    """A project's file gets the MCP server for that project alone. Any other file gets it for the user."""
    settings = Path(os.path.abspath(settings))
    registry = Path(os.path.abspath(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home()), ".claude.json")
    registry = _legacy_or(registry, user_settings().parent)
    folder = settings.parent
    if folder.name != ".claude" or folder.resolve() == user_settings().parent.resolve():
        return SettingsFiles(settings, registry)
    project = folder.parent.resolve()
    if project == Path.home().resolve():
        return SettingsFiles(settings, _legacy_or(Path.home() / ".claude.json", folder))
    # The client files every folder and worktree of a repository under its main checkout.
    common = (project / _git(project, "--git-common-dir")).resolve()
    root = common.parent if common.name == ".git" else _git(project, "--show-toplevel") or project
    return SettingsFiles(settings, registry, str(root))


def is_here() -> bool:
    """An editor's extension puts no `claude` on PATH, but leaves these files once it has run."""
    return bool(shutil.which("claude")) or user_settings().parent.is_dir() or (Path.home() / ".claude.json").exists()


def client_version() -> tuple[int, ...] | None:
    """Read from where `claude` is installed, without starting it. None if it is absent or does not say."""
    found = shutil.which("claude")
    if not found:
        return None
    program = Path(found).resolve()
    names = [program.name, program.parent.name]  # The native installer's layout, and Homebrew's.
    for folder in program.parents[:2]:
        try:
            package = jsonfile.load(folder / "package.json")
        except jsonfile.InstallError:
            continue
        if package.get("name") == "@anthropic-ai/claude-code":
            names.insert(0, str(package.get("version")))
    version = next((name for name in names if re.fullmatch(r"\d+\.\d+\.\d+", name)), None)
    return tuple(map(int, version.split("."))) if version else None


def legacy_beside(registry: Path) -> Path | None:
    """The file of an early release that the client would read in place of this one."""
    return next(
        filter(Path.exists, (registry.parent / ".claude/.config.json", registry.with_name(".config.json"))), None
    )


def _legacy_or(registry: Path, folder: Path) -> Path:
    """Where an early release has left this file, the client reads no other."""
    return folder / ".config.json" if (folder / ".config.json").exists() else registry


def _git(folder: Path, question: str) -> str:
    try:
        done = subprocess.run(["git", "-C", str(folder), "rev-parse", question], capture_output=True, timeout=10)
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return os.fsdecode(done.stdout).removesuffix("\n") if done.returncode == 0 else ""
