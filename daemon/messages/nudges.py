"""All that is said about a finding, to the agent or to the user. It states facts and their source, and gives no orders.

The agent gets at most 600 characters.
"""

from collections.abc import Sequence

from context_graph.daemon.calls.skipped_tests import UNNAMED, WHOLE_FILE
from context_graph.daemon.events.event import Call
from context_graph.daemon.findings.attempts import Attempt
from context_graph.daemon.findings.kinds import Kind
from context_graph.daemon.findings.reading import Finding
from context_graph.daemon.ledger.reproduction import Reproduction
from context_graph.daemon.memory.digest import Digest
from context_graph.daemon.memory.graph import Graph
from context_graph.daemon.memory.recall import recall_failure
from context_graph.daemon.messages.sections import dead_ends
from context_graph.daemon.text.quoting import MAX_NAMED, PREFIX, clip, code, file_names, plain, quote, sentence

MAX_NUDGE_CHARS = 600
EVIDENCE_CHARS = 280
GOAL_CHARS = 160
DRIFT_GOAL_CHARS = 300  # With drift the goal is the whole point.
MAX_ATTEMPTS_SHOWN = 4
RECENT = 30  # Calls. An older dead end has probably nothing to do with the present trouble.


def nudge(findings: Sequence[Finding], goal: str, digest: Digest, graph: Graph, again: bool = False) -> str:
    """What was seen, what helped before, the goal and what has already failed.

    `findings` come most telling first, and `goal` is that of the agent that gets the text.
    """
    if not findings:
        return ""
    first = findings[0]
    evidence = clip(plain(first.evidence), EVIDENCE_CHARS)
    text = f"{PREFIX} {'Still seen in' if again else 'Seen in'} recent tool calls: {sentence(evidence)}"
    failure = next((finding.failure for finding in findings if finding.failure), None)
    if failure and (recalled := recall_failure(graph, digest, failure)):
        text += f" {recalled}"
    if goal.strip():
        title = "The latest request" if goal == digest.request != digest.goal else "The goal as given"
        room = MAX_NUDGE_CHARS - len(text) - len(f' {title}: "".')
        limit = min(room, DRIFT_GOAL_CHARS if first.kind is Kind.DRIFT else GOAL_CHARS)
        text += sentence(f" {title}: {quote(goal, limit)}")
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


def escalation(finding: Finding, nudges: int, *, subagent: bool) -> str:
    """For the user, when nudges have not helped."""
    who = "A subagent" if subagent else "The agent"
    tried = {0: "and was not nudged", 1: "after a nudge"}.get(nudges, f"after {nudges} nudges")
    return (
        f"{PREFIX} {who} is still off course ({finding.kind}) {tried}, and may need you. {sentence(finding.evidence)} "
        "Nudging has stopped. `cgctl why` has the evidence, and `cgctl wrong` says that this is fine."
    )


def reported_again(prompt: str, first: Attempt) -> str:
    return f"The user wrote {quote(prompt, 120)}, after the edits that followed {quote(first.prompt, 60)}."


def came_back(call: Call, prompts: int) -> str:
    if call.failure:
        return f"One failure has followed the edits after each of {prompts} prompts: {quote(call.failure.line, 100)}."
    return f"One edit to {file_names(call.writes)} has been made, undone and made again over {prompts} prompts."


def attempts_so_far(attempts: Sequence[Attempt], given: Reproduction | None, opening: str = "") -> str:
    """The latest attempts that fit, of those that edited something. That the problem is the same is only our guess."""
    shown = [attempt for attempt in attempts if attempt.files]
    head = text = f"{PREFIX} {opening or 'This may be a problem that was worked on before.'}"
    tail = _reproduced(attempts, given)
    for count in range(min(len(shown), MAX_ATTEMPTS_SHOWN), 0, -1):
        which = "Attempts" if count == len(shown) else f"The last {count} of {len(shown)} attempts"
        lines = map(_attempt, shown[-count:], [None, *shown[-count:]])
        text = "\n".join([f"{head} {which}, from this session's tool calls:", *lines, tail])
        if len(text) <= MAX_NUDGE_CHARS:
            break
    return clip(text, MAX_NUDGE_CHARS)


def extension(facts: Sequence[str]) -> str:
    return clip(" ".join([PREFIX, *facts]), MAX_NUDGE_CHARS)


def switched_off(tests: Sequence[str], green: str) -> str:
    """For the user alone."""
    named = []
    for test in tests[:MAX_NAMED]:
        path, _, name = plain(test).partition("::")
        named.append({WHOLE_FILE: path, UNNAMED: f"a test in {path}"}.get(name, f"{name} in {path}"))
    more = f" and {len(tests) - MAX_NAMED} more" if len(tests) > MAX_NAMED else ""
    then = f" {code(green, 80)} passed after that." if green else ""
    what = "a test that was" if len(tests) == 1 else "tests that were"
    return f"{PREFIX} The agent skipped or removed {what} failing: {', '.join(named)}{more}.{then}"


def _attempt(attempt: Attempt, before: Attempt | None) -> str:
    run = attempt.after
    undoing = ", undoing an earlier attempt" if attempt.undid else ""
    changed = f"- After {quote(attempt.prompt, 32)}: edited {file_names(attempt.files) or 'nothing'}{undoing}"
    if run is None:
        return f"{changed}; no run seen afterwards."
    if run.error and before and before.after and (before.after.command, before.after.error) == (run.command, run.error):
        return f"{changed}; the same run failed the same way."
    ending = f"failed: {quote(run.error, 60)}" if run.error else "passed" if run.works else "gave no error"
    return sentence(f"{changed}; then {code(run.command, 44)} {ending}")


def _reproduced(attempts: Sequence[Attempt], given: Reproduction | None) -> str:
    if given:
        fate = "reproduced the failure when last run" if given.failed else "ended without an error when last run"
        return f"The user's command {code(given.command, 80)} {fate if given.ran else 'has not been run'}."
    if run := next((attempt.reproduced for attempt in reversed(attempts) if attempt.reproduced), None):
        return sentence(f"A possible reproduction: {code(run.command, 44)} gave {quote(run.error, 60)}")
    return "No run was seen to reproduce the problem before an edit."
