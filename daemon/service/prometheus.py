"""The daemon's figures in Prometheus' text format, for `cgctl metrics` and the textfile alike.

Other users may read this text. So a label holds only a word from a fixed list or the user's name: never a session,
a path or a prompt. That also keeps the number of series fixed. What is not known is left out, and is not zero.
"""

import os
import pwd
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from prometheus_client import CollectorRegistry, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from context_graph.daemon.findings.kinds import Kind
from context_graph.daemon.loops import HealthStatus, SLOStatus

Report = dict[str, Any]

PREFIX = "context_graph_"
STATUSES = ("Healthy", "Warning", "Degraded", "Critical", "Unknown")
TOTALS = {
    "events": "Hook events taken in.",
    "calls": "Tool calls scored.",
    "nudges": "Nudges delivered.",
    "dreams": "Dreams run.",
    "dropped": "Events that never reached the daemon.",
    "set_aside": "Events that the daemon could not process.",
}


class Figure(NamedTuple):
    name: str  # A counter if it ends in _total, and otherwise a gauge.
    help: str
    value: float | Mapping[str, float]  # One value, or one for each value of the label.
    label: str = ""


def render(now: float, status: Report | None = None, loops: Report | None = None, slo: Report | None = None) -> str:
    """From the answers of the methods of those names. With no status, the daemon is down."""
    figures = [
        Figure("up", "Whether the daemon was running when these metrics were made.", status is not None),
        Figure("metrics_timestamp_seconds", "When these metrics were made.", now),
    ]
    if status:
        figures += _daemon(status["daemon"])
    if status and loops and slo:  # These are known only while the store is open.
        figures += [*_sessions([row for row in status["sessions"] if row["live"]]), *_loops(loops), *_slo(slo)]
    registry = CollectorRegistry()
    registry.register(_Figures(figures))
    return generate_latest(registry).decode()


def _daemon(daemon: Report) -> Iterator[Figure]:
    yield Figure("build_info", "The daemon's version.", {daemon["version"]: 1}, "version")
    yield Figure("start_time_seconds", "When the daemon started.", daemon["started"])
    yield Figure("resident_memory_bytes", "The daemon's resident memory.", daemon["memory_bytes"])
    yield Figure("cpu_seconds_total", "The daemon's processor time.", daemon["cpu_seconds"])
    yield Figure("store_ok", "Whether the store can be written.", daemon["store"]["ok"])
    yield Figure("store_bytes", "The store's size on disk.", daemon["store"]["bytes"])
    yield Figure("spool_waiting", "Events that wait to be taken in.", daemon["spool"]["waiting"])
    yield Figure("problems", "Problems that the daemon reports in cgctl status.", len(daemon["problems"]))
    yield from (Figure(f"{name}_total", text, daemon[name]) for name, text in TOTALS.items())


def _sessions(live: list[Report]) -> Iterator[Figure]:
    statuses = Counter(row["status"] for row in live)
    agents = [agent for row in live if row["ic"] is not None for agent in (row, *row["subagents"])]
    findings = Counter(kind for agent in agents for kind in agent["findings"])
    yield Figure("sessions", "Live sessions.", {name.lower(): statuses[name] for name in STATUSES}, "status")
    yield Figure("sessions_escalated", "Live sessions that need their user.", sum(row["escalated"] for row in live))
    yield Figure("findings", "Agents for which a finding holds.", {kind.value: findings[kind] for kind in Kind}, "kind")
    if agents:
        yield Figure("lowest_ic", "The lowest IC among the agents of live sessions.", min(one["ic"] for one in agents))


def _loops(loops: Report) -> Iterator[Figure]:
    outcomes = {name: loops[f"loops_{name}"] for name in ("closed", "timed_out", "abandoned")}
    outcomes["open"] = loops["loops_initiated"] - outcomes["closed"] - outcomes["timed_out"]
    health = Counter(each["status"] for each in loops["components"])
    by_health = {each.value.lower(): health[each.value] for each in HealthStatus}
    yield Figure("loop_window_seconds", "How far back the figures of loops look.", loops["window"])
    yield Figure("loops", "Agents' feedback loops in the window.", outcomes, "outcome")
    yield Figure("components", "Agents, and the daemon's persisting and dreaming.", by_health, "health")
    if loops["loops_initiated"]:
        yield Figure("loop_closure_ratio", "Closed over initiated loops in the window.", loops["closure_rate"])
    if loops["loops_closed"]:
        latencies = {name: loops[f"{name}_latency"] for name in ("average", "p50", "p99")}
        yield Figure("loop_latency_seconds", "From observation to adaptation, in the window.", latencies, "statistic")


def _slo(slo: Report) -> Iterator[Figure]:
    judged = [each for each in slo["objectives"] if each["status"] != SLOStatus.TOO_LITTLE_DATA]
    if breached := {each["name"]: each["status"] == SLOStatus.BREACHED for each in judged}:
        yield Figure(
            "slo_breached", "For each objective with enough data, whether it is breached.", breached, "objective"
        )


class _Figures(Collector):
    def __init__(self, figures: list[Figure]) -> None:
        self._figures = figures

    def collect(self) -> Iterator[Metric]:
        user = _user()
        for name, text, value, label in self._figures:
            kind = CounterMetricFamily if name.endswith("_total") else GaugeMetricFamily
            family = kind(PREFIX + name, text, labels=["user", label] if label else ["user"])
            if isinstance(value, Mapping):
                for word, each in value.items():
                    family.add_metric([user, word], float(each))
            else:
                family.add_metric([user], float(value))
            yield family


def _user() -> str:
    """Each user has a daemon, and node_exporter refuses files whose series are the same."""
    try:
        return pwd.getpwuid(os.getuid()).pw_name
    except KeyError:
        return str(os.getuid())
