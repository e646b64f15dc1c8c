"""Whether a file is the user's own, or came with the repository."""

import os
import subprocess
from pathlib import Path

PATIENCE = 0.5  # Seconds.


def is_untracked(path: str) -> bool:
    """False in any doubt, and outside git, where the file may have come in an archive."""
    # Git would also take a committed folder that looks like a repository for one. No commit can bring a .git.
    top = next((folder for folder in Path(path).parents if os.path.exists(folder / ".git")), None)
    if top is None:
        return False
    pattern = f":(icase,literal){os.path.relpath(path, top)}"
    try:
        listing = subprocess.run(
            ["git", "-C", str(top), "--git-dir=.git", "-c", "core.fsmonitor=", "ls-files", "--", pattern],
            env={key: value for key, value in os.environ.items() if not key.startswith("GIT_")},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=PATIENCE,
            check=True,
        )
    except (OSError, subprocess.SubprocessError):
        return False
    return not listing.stdout
