"""Payloads played through one Watch for each agent."""

from collections import defaultdict

from context_graph.daemon.findings.drift.lexicon import Lexicon
from context_graph.daemon.findings.watcher import Watch, observe
from support.payloads import events


def readings(payloads, gap=5.0, watches=None):
    """One reading for each call and prompt."""
    watches = defaultdict(Watch) if watches is None else watches
    taken = [event for event in events(*payloads, gap=gap) if event.call or event.prompt]
    return [observe(watches[event.agent_id], event, Lexicon()) for event in taken]


def rounds(count, make):
    return [payload for number in range(count) for payload in make(number)]


def kinds(reading):
    return [finding.kind.value for finding in reading.findings]
