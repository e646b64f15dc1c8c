"""What is wrong with the daemon, each with its remedy. Status, the session summary and MCP all report from here."""

import os
import time

from context_graph.daemon.engine.step import HEALTHY
from context_graph.daemon.loops import SLOStatus
from context_graph.daemon.service.core import Core
from context_graph.daemon.store.unopened import remedy_for
from context_graph.daemon.text.ids import short_id
from context_graph.shm import VERSION

DAY = 86400
NOTICE_DAYS = 7


def problems(core: Core) -> list[tuple[str, str]]:
    """Pairs of a subsystem and a sentence."""
    now, found = core.clock.wall(), []
    if core.fault:
        text = f"The store cannot be written ({core.fault}). Events wait in the spool. {remedy_for(core.fault)}"
        found.append(("store", text))
    found += [("store", each.text) for each in core.store.notices if now - each.at < NOTICE_DAYS * DAY]
    if core.config_file.error:
        instead = "the last good one stays" if core.config_file.is_chosen else "the defaults are in force"
        found.append(("config", f"The config was not applied, and {instead}: {core.config_file.error}"))
    if core.textfile_error and core.config.metrics.textfile:
        found.append(("metrics", f"The metrics file cannot be written: {core.textfile_error}"))
    count, last = dropped(core)
    if count and now - last < DAY:
        when = time.strftime("%H:%M", time.localtime(last))
        found.append(("spool", f"{count:,} events were dropped, the last at {when}: too large, too old or no room."))
    if core.newer_entries or core.hook_release not in ("", VERSION):
        waiting = f" {len(core.newer_entries):,} events wait for a newer daemon." if core.newer_entries else ""
        hooks = "a newer protocol" if core.newer_entries else f"release {core.hook_release}"
        found.append(("version", f"The hooks use {hooks} and the daemon is {VERSION}.{waiting} Run `cgctl install`."))
    found += [
        (
            "hooks",
            f"Hooks have stopped firing in session {short_id(name)} while its transcript grows. Run `cgctl doctor`.",
        )
        for name, presence in core.live.items()
        if presence.silent
    ]
    return found


def breaches(core: Core) -> list[tuple[str, str]]:
    return [
        ("slo", f"SLO breached: {result.name} is {result.target:g}, and the actual value {result.actual:.3g}.")
        for result in core.components.monitor.check_slo(core.config.slo)
        if result.status is SLOStatus.BREACHED
    ]


def health_line(core: Core) -> str:
    """For the model, so it names subsystems only: the sentences may speak of other projects."""
    subsystems = dict.fromkeys(name for name, _ in problems(core))
    return f"Needs attention: {', '.join(subsystems)} (`cgctl status` has details)" if subsystems else HEALTHY


def dropped(core: Core) -> tuple[int, float]:
    """How many events never reached the daemon, and when the last was."""
    try:
        status = os.stat(core.home.dropped)
    except OSError:
        return 0, 0
    return status.st_size, status.st_mtime
