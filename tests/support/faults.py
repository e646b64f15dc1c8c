"""Waiting for a real daemon, however loaded the machine is."""

from support.instance import wait_until


def daemon_status(instance):
    return instance.ask("status")["daemon"]


def settled(instance):
    """The daemon's status once it has taken every event that it can."""

    def done():
        status = daemon_status(instance)
        return status["store"]["ok"] and status["spool"]["waiting"] == status["spool"]["newer"] and status

    return wait_until(done, 90, "the spool to drain")
