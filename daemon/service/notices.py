"""What the user has to hear of the store, which waits there until a session can show it."""

import logging
import time

from context_graph.daemon.service.core import Core

log = logging.getLogger(__name__)

_AT_ONCE = 3


def report_removal(core: Core) -> None:
    """The store that was open has gone, and this one has taken its place."""
    when = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(core.clock.wall()))
    text = (
        f"The store {core.store.path} was removed or replaced while the daemon ran ({when}). The sessions and "
        "pinned rules that it held are not in use any more. New events are kept."
    )
    log.warning(text)
    with core.transaction():
        core.store.notify(text, urgent=True)


def tell_notices(core: Core, only_urgent: bool = False) -> list[str]:
    """What the user has yet to hear. It is handed out once."""
    if not core.store.notices:
        return []
    with core.transaction():
        untold = core.store.take_untold(only_urgent)
    return [f"Context Graph: {notice.text}" for notice in untold[-_AT_ONCE:]]
