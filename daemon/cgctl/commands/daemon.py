"""`cgctl daemon`."""

import os

import click

from context_graph.shm.home import Home, UnsafeError

EX_CONFIG = 78  # Tells a service manager that starting again will not help.


class Incurable(click.ClickException):
    exit_code = EX_CONFIG


@click.command()
def daemon() -> None:
    """Run the daemon in the foreground.

    SIGTERM or Ctrl-C stores every session and stops it. `cgctl start` runs it in the background.

    \b
    Example:
      CONTEXT_GRAPH_HOME=/tmp/trial cgctl daemon
    """
    # Thirteen numbers need no pool of threads, and it would cost memory all year.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from context_graph.daemon.clients.known import CLIENTS
    from context_graph.daemon.identity import CoreError
    from context_graph.daemon.service import process
    from context_graph.daemon.store import NewerStoreError

    # The readers load now. A hook has no time for an import, and an upgrade may replace their files meanwhile.
    list(CLIENTS.values())
    home = Home()
    try:
        os.chdir("/")
        process.run(home)
    except (UnsafeError, NewerStoreError) as error:
        raise Incurable(f"The daemon will not start: {error}.") from error
    except (process.AlreadyRunningError, CoreError, OSError) as error:
        raise click.ClickException(f"The daemon cannot run: {error}.") from error
