"""Knowing a repository again after it has been moved or renamed."""

import logging
import os

from context_graph.daemon.service.core import Core
from context_graph.daemon.store.moving import move_repository
from context_graph.shm.switches import mark_of

log = logging.getLogger(__name__)


def follow_move(core: Core, repository: str) -> None:
    """If this repository was known at another path, all that is stored of it comes along."""
    if old := core.rulebook.moved_from(repository):
        core.persist()
        move_repository(core.store, old, repository, mark_of(repository), os.path.exists(f"{old}/.git"))
        for name, presence in core.live.items():
            presence.project = summary.project if (summary := core.store.summary(name)) else presence.project
        log.info("Followed a repository from %s to %s.", old, repository)
        core.load()
    elif (known := core.rulebook.repositories.get(repository)) and mark_of(repository) not in ("", known.mark):
        with core.remembering(repository, repository):  # Another clone has taken this path, as of now.
            pass
