"""Whether something that was once looked for in vain is on disk now. In doubt it is."""

import glob
import json
import os
import re
import shutil

from context_graph.daemon.events.event import Missing, Sought
from context_graph.daemon.memory.absences import MANIFESTS

MAX_MANIFEST_BYTES = 500_000


def is_present(project: str, missing: Missing) -> bool:
    name = missing.what
    match missing.sought:
        case Sought.FILE:
            return os.path.lexists(os.path.join(project, name))
        case Sought.PROGRAM:
            return shutil.which(name) is not None
        case Sought.SKILL:
            roots = map(glob.escape, (project, os.path.expanduser("~")))
            places = (f"skills/{glob.escape(name)}", f"commands/{glob.escape(name)}.md")
            return any(glob.glob(f"{root}/.*/{place}") for root in roots for place in places)
        case Sought.SCRIPT:
            return any(_defines(os.path.join(project, missing.folder, manifest), name) for manifest in MANIFESTS)


def _defines(path: str, name: str) -> bool:
    if not os.path.isfile(path):
        return False
    try:
        with open(path, errors="replace") as file:
            text = file.read(MAX_MANIFEST_BYTES)
        if path.endswith(".json"):
            manifest = json.loads(text)
            return any(name in manifest.get(table, ()) for table in ("scripts", "tasks"))
    except (OSError, ValueError, AttributeError, TypeError, RecursionError):
        return True
    return bool(re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", text))
