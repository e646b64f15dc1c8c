"""What matters now in a session, in a few plain words. The status line and every view lead with it."""

from collections import Counter

from context_graph.daemon.engine.state import Agent, Session
from context_graph.daemon.findings.kinds import Kind
from context_graph.daemon.findings.reading import Finding
from context_graph.daemon.text.quoting import clip, code, counted, plain

MAX_CHARS = 40  # Of a command or a path.
RECENT_STEPS = 12


def headline(session: Session) -> str:
    """Empty if nothing does."""
    if session.halted:
        cause = "a limit" if "limit" in session.halted else "an API error"
        detail = "" if session.halted == "unknown" else f" ({clip(plain(session.halted), 30).replace('_', ' ')})"
        return f"needs you: the turn ended on {cause}{detail}"
    for agent in session.agents.values():
        if finding := next((finding for finding in agent.findings if finding.is_trouble), None):
            outlived = agent.trouble and (agent.trouble.overdue or agent.trouble.escalated)
            trouble = f"a subagent is {_trouble(agent, finding)}" if agent.id else _trouble(agent, finding)
            return f"needs you: {trouble}" if outlived else trouble
    if stopped := len(session.guard.stopped):
        return "a rule stopped a call" if stopped == 1 else f"rules stopped {stopped} calls"
    unchecked = session.ledger.unchecked_code
    return f"{counted(len(unchecked), 'file')} unchecked" if unchecked else ""


def _trouble(agent: Agent, finding: Finding) -> str:
    steps = agent.watch.history.steps
    if finding.kind is Kind.STILL_BROKEN:
        return "still broken after the last fix"
    if finding.kind is Kind.DRIFT or not steps:
        return "off the task"
    if finding.kind is Kind.REVERT and (undone := next((step for step in reversed(steps) if step.undoes), None)):
        return f"undoing its own edits to {clip(plain(undone.path), MAX_CHARS)}"
    recent = [step for step in steps[-RECENT_STEPS:] if step.failure] if finding.failure else []
    recent = recent or steps[-RECENT_STEPS:]
    if finding.failure and recent[-1].failure:
        worst, times = recent[-1], len(agent.watch.history.standing(recent[-1]))
    else:
        counts = Counter(step.asked for step in recent)
        worst = max(reversed(recent), key=lambda step: counts[step.asked])
        times = sum(step.asked == worst.asked for step in steps)
    return f"stuck on {code(worst.summary, MAX_CHARS)}" + (f" ×{times}" if times > 1 else "")
