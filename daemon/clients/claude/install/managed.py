"""An organisation's policy may forbid a user's hooks. One that comes from a server or a device manager is not seen."""

import contextlib
from pathlib import Path

from context_graph.daemon.clients import hooks_json
from context_graph.daemon.clients.claude import TITLE
from context_graph.daemon.clients.claude.policy import managed_folder
from context_graph.daemon.install import jsonfile
from context_graph.daemon.install.jsonfile import InstallError

# The first stops every hook. The others spare those that the policy itself holds.
_BANS = ("disableAllHooks", "allowManagedHooksOnly", "strictPluginOnlyCustomization")


def bans() -> list[InstallError]:
    folder = Path(managed_folder())
    parts = sorted(folder.glob("managed-settings.d/[!.]*.json"))
    in_force: dict[str, Path | None] = {}
    holds_ours = False
    for path in (folder / "managed-settings.json", *parts):  # A later file overrides an earlier, but lists add up.
        with contextlib.suppress(InstallError, OSError):
            policy = jsonfile.load(path)
            holds_ours = holds_ours or hooks_json.holds_hooks(policy)
            for key in _BANS:
                if isinstance(value := policy.get(key), bool):
                    in_force[key] = path if value else None
                elif key == _BANS[-1] and isinstance(value, list) and "hooks" in value:
                    in_force[key] = path
    return [
        InstallError(
            f'The managed policy in {source} sets "{key}", so {TITLE} runs none of our hooks.',
            "Only whoever administers this machine can change that. `cgctl audit` works without hooks.",
        )
        for key in (_BANS[:1] if holds_ours else _BANS)
        if (source := in_force.get(key))
    ]
