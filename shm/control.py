"""Reaching the control socket, over which `cgctl` and the MCP server speak lines of JSON to the daemon."""

import os
import threading
from collections.abc import Iterator
from contextlib import chdir, contextmanager

from context_graph.shm.home import Home

PROTOCOL = 3  # A daemon refuses a request of a later one, and says to restart it.
LONGEST_ADDRESS = 100
_one_folder_for_all_threads = threading.Lock()


@contextmanager
def address(home: Home) -> Iterator[str]:
    """A name for the socket that fits in the 104 bytes of an address, however deep the home lies."""
    name = os.path.basename(home.socket)
    if len(os.fsencode(home.socket)) <= LONGEST_ADDRESS:
        yield home.socket
    elif home.platform == "darwin":
        with _one_folder_for_all_threads, chdir(home.state):
            yield name
    else:
        folder = os.open(home.state, os.O_RDONLY)
        try:
            yield f"/proc/self/fd/{folder}/{name}"
        finally:
            os.close(folder)
