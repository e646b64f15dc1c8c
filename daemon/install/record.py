"""The record of what was installed where."""

import shlex
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path

from context_graph.daemon.install import jsonfile
from context_graph.daemon.install.jsonfile import InstallError, Json
from context_graph.shm.home import Home, ensure_private


@dataclass(frozen=True)
class Options:
    """The user's choices for one settings file. They are remembered, so that an upgrade keeps them."""

    every_prompt: bool = False
    old_client: bool = False
    status_line: bool = True
    mcp: bool = True
    allow_tools: bool = True
    plain: bool = False
    client: str = "claude"  # The records of earlier releases leave this name out, or empty.


@dataclass(frozen=True)
class Install:
    settings: str  # The file that holds the hooks.
    registry: str  # The file that lists the MCP server.
    project: str  # The project that the server is registered for. Empty for every project.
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
                _options(row["options"]),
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


def _options(saved: Json) -> Options:
    options = Options(**{field.name: saved[field.name] for field in fields(Options) if field.name in saved})
    return replace(options, client=str(options.client or Options.client))
