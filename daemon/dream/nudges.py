"""The nudge: what was seen, what helped before, the goal and what has already failed, in 600 characters."""

from collections.abc import Sequence

from context_graph.daemon.dream.briefs import dead_ends
from context_graph.daemon.dream.digest import Digest
from context_graph.daemon.dream.graph import Graph
from context_graph.daemon.dream.quoting import PREFIX, clip, code, plain, quote
from context_graph.daemon.dream.recall import recall_failure
from context_graph.daemon.watch.reading import Finding, Kind

MAX_NUDGE_CHARS = 600
EVIDENCE_CHARS = 280
GOAL_CHARS = 160
DRIFT_GOAL_CHARS = 300  # With drift the goal is the whole point.
RECENT = 30  # Calls. An older dead end has probably nothing to do with the present trouble.


def nudge(findings: Sequence[Finding], goal: str, digest: Digest, graph: Graph, again: bool = False) -> str:
    """`findings` come most telling first, and `goal` is that of the agent that gets the text."""
    if not findings:
        return ""
    first = findings[0]
    evidence = clip(plain(first.evidence), EVIDENCE_CHARS)
    text = f"{PREFIX} {'Still seen in' if again else 'Seen in'} recent tool calls: {_sentence(evidence)}"
    failure = next((finding.failure for finding in findings if finding.failure), None)
    if failure and (recalled := recall_failure(graph, digest, failure)):
        text += f" {recalled}"
    if goal.strip():
        room = MAX_NUDGE_CHARS - len(text) - len(' The goal as given: "".')
        limit = min(room, DRIFT_GOAL_CHARS if first.kind is Kind.DRIFT else GOAL_CHARS)
        text += _sentence(f" The goal as given: {quote(goal, limit)}")
    extras = []
    if first.kind is not Kind.DRIFT:
        # The digest spans prompts and agents, so it may know of edits that the evidence has just denied.
        for setback in () if first.unedited else digest.setbacks:
            if failure and setback.failure.signature == failure.signature:
                tried = [plain(path) for path in reversed(setback.tried)]
                if any(path not in evidence for path in tried):
                    extras.append(f"Edits to {', '.join(tried[:3])} did not clear it.")
        recent = [runs for runs in dead_ends(digest) if digest.step - runs.step <= RECENT]
        if failed := [code(runs.text, 60) for runs in recent if plain(runs.text)[:40] not in evidence]:
            extras.append(f"Already failed: {', '.join(failed[:3])}.")
    for extra in extras:
        if len(text) + 1 + len(extra) <= MAX_NUDGE_CHARS:
            text += f" {extra}"
    return text


def _escalation(finding: Finding, nudges: int, subagent: bool) -> str:
    """For the human, once nudging has stopped."""
    who = "A subagent" if subagent else "The agent"
    tried = {0: "and was not nudged", 1: "after a nudge"}.get(nudges, f"after {nudges} nudges")
    return (
        f"{PREFIX} {who} is still off course ({finding.kind}) {tried}, and may need you. {finding.evidence} "
        "Nudging has stopped. `cgctl why` has the evidence, and `cgctl wrong` says that this is fine."
    )


def _sentence(text: str) -> str:
    return text if text.rstrip('"').endswith((".", "!", "?", "…")) else f"{text}."
