"""The audit as the fronts get it."""

from collections.abc import Collection, Sequence

from context_graph.daemon.audit.bill import Waste
from context_graph.daemon.audit.totals import FEWEST_SESSIONS, Total, Totals
from context_graph.daemon.audit.wording import COMPILE, Files, worded
from context_graph.daemon.control import audit
from context_graph.daemon.rules.rule import Rule
from context_graph.daemon.secrets.redactor import Redactor
from context_graph.daemon.text.quoting import clip, plain, sentence

MAX_FINDINGS, MAX_CANDIDATES, LINE_CHARS = 20, 100, 160


def report(
    totals: Totals, files: Files, rules: Sequence[Rule], redact: Redactor, dismissed: Collection[str] = ()
) -> audit.Audit:
    """A rule that is no longer written anywhere is not held against anyone."""
    written = {rule.key for rule in rules}
    recurring = (each for each in totals.recurring() if each.latest.kind is not Waste.RULE or each.key in written)
    costliest = sorted(recurring, key=lambda each: (-each.cost, each.key))[:MAX_CANDIDATES]
    shown = [each for each in costliest if each.key not in dismissed]
    stopped = {each.key for each in shown if totals.has_stopped(each)}
    current = [each for each in shown if each.key not in stopped]
    mended = [each for each in shown if each.key in stopped and each.sessions >= FEWEST_SESSIONS]
    remembered = sum(not rule.checks for rule in rules)
    return {
        "sessions": totals.sessions,
        "calls": totals.calls,
        "findings": [_finding(each, totals, files, redact) for each in current[:MAX_FINDINGS]],
        "mended": [_finding(each, totals, files, redact) for each in mended[:MAX_FINDINGS]],
        "dismissed": list(dismissed),
        "rules": {"all": len(rules), "remembered": remembered, "fix": COMPILE if remembered else ""},
    }


def _finding(total: Total, totals: Totals, files: Files, redact: Redactor) -> audit.Finding:
    words, (before, since) = worded(total, files), totals.spread(total)
    return {
        "id": total.key,
        "kind": total.latest.kind.value,
        "text": sentence(words.text),
        "sessions": total.sessions,
        "calls": total.times,
        "minutes": round(total.seconds / 60, 1),
        "characters": total.characters,
        "last_seen": total.latest.at,
        "sessions_before": before,
        "sessions_since": since,
        "lines": [{"source": line.source, "text": clip(plain(redact(line.text)), LINE_CHARS)} for line in words.lines],
        "evidence": [f"{session}:{step}" for _, session, step in total.evidence],
        "fix": words.fix,
    }
