"""`cgctl metrics`."""

import time
from contextlib import suppress
from typing import Any

import click

from context_graph.daemon.cgctl.views.output import plain
from context_graph.daemon.control import requests
from context_graph.daemon.control.client import DaemonDown, Refused, send

PATIENCE = 4.0


@click.command()
def metrics() -> None:
    """Print metrics in Prometheus' text format.

    With the daemon down it prints context_graph_up 0, and still exits 0 so that a collector keeps that.
    Set `textfile` under [metrics] in the config to have the daemon keep the same text in a file.

    \b
    Examples:
      cgctl metrics
      cgctl metrics | promtool check metrics
    """
    from context_graph.daemon.service.prometheus import render

    reports: list[Any] = []
    try:
        reports.append(send(requests.Status(), PATIENCE))
    except DaemonDown as down:
        click.echo(plain(down.message), err=True)
    else:
        with suppress(DaemonDown, Refused):  # The store is closed. The status says so, and the rest is unknown.
            slo = send(requests.Slo(), PATIENCE)
            reports += [send(requests.Loops(window_seconds=slo["window_seconds"], brief=True), PATIENCE), slo]
    click.echo(render(time.time(), *reports), nl=False)
