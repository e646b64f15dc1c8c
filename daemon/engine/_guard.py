"""The guard: a call is held against the rules in force. It is made so that a mistake of ours is cheap.

The first call that breaks a rule is stopped, and the same call again goes through. What the user has just asked for
is not stopped. A hard rule gives way to neither.
"""

from collections.abc import Sequence
from enum import StrEnum
from hashlib import blake2b
from typing import NamedTuple

from msgspec.structs import replace

from context_graph.daemon.dream.quoting import PREFIX, clip, plain, quote
from context_graph.daemon.engine.settings import Settings
from context_graph.daemon.engine.state import EVERYTHING, Repository, Session, World, is_off
from context_graph.daemon.events._proposal import Proposal
from context_graph.daemon.rules._checks import Breach, breaches
from context_graph.daemon.rules._conduct import MAX_STOPS
from context_graph.daemon.rules._instructions import typed_rule
from context_graph.daemon.rules._leave import is_asked_for
from context_graph.daemon.rules._lifts import ends, opposes
from context_graph.daemon.rules._rule import Origin, Rule

KIND = "rule"  # Among muted kinds.
MAX_QUOTED, MAX_NOTICE = 3, 120


class Ruling(StrEnum):
    STOPPED = "stopped"
    REPEATED = "repeated"  # It was stopped before, and now goes through.
    ASKED_FOR = "asked for"
    WITHHELD = "withheld"  # It would have been stopped, but the guard is muted or only observes.


class Verdict(NamedTuple):
    ruling: Ruling
    rules: list[Rule]  # Those that the call breaks, hard ones first.


def rules_in_force(repository: Repository, session: Session | None, written: Sequence[Rule] = ()) -> list[Rule]:
    """The user's own rules, then `written`, which are those of the files. Dropped ones are left out."""
    book, typed = repository.book, session.digest.rules if session else []
    known = {rule.text: rule for rule in session.digest.checked} if session else {}
    rules = [
        *(typed_rule(text, Origin.PIN) for text in repository.pins),
        *(known.get(text) or typed_rule(text) for text in dict.fromkeys([*book.lasting, *typed])),
        *written,
    ]
    if not (book.hard or book.dropped):
        return rules
    hard, dropped = set(book.hard), set(book.dropped)
    return [replace(rule, hard=True) if key in hard else rule for rule in rules if (key := rule.key) not in dropped]


def judge(
    world: World,
    session: Session,
    agent_id: str,
    proposal: Proposal,
    written: Sequence[Rule],
    settings: Settings,
    branch: str = "",
) -> Verdict | None:
    """None if the call breaks no rule. A stop is noted in the session, so judge each call once."""
    if is_off(world, session.project, session.repository):
        return None
    conduct = session.conduct
    rules = rules_in_force(world.repository(session.repository), session, written)
    found = breaches([rule for rule in rules if rule.checks], proposal, conduct.trail, branch)
    if not found:
        return None
    standing = [breach for breach in found if breach.rule.hard or not _has_leave(session, breach)]
    broken = sorted(dict.fromkeys(breach.rule for breach in standing or found), key=lambda rule: not rule.hard)
    if not standing:
        return Verdict(Ruling.ASKED_FOR, broken)
    muted = {*session.muted, *world.project(session.project).muted}
    if settings.mode == "observe" or not muted.isdisjoint((KIND, EVERYTHING)):
        return Verdict(Ruling.WITHHELD, broken)
    call = _digest(agent_id, proposal)
    if call not in conduct.stopped:
        conduct.stopped = [*conduct.stopped[1 - MAX_STOPS :], call]
    elif not broken[0].hard:
        return Verdict(Ruling.REPEATED, broken)
    return Verdict(Ruling.STOPPED, broken)


def _has_leave(session: Session, breach: Breach) -> bool:
    if is_asked_for(breach.wordings, session.conduct.request):
        return True
    text = breach.rule.text
    if text in session.digest.rules:
        return False  # Had it been lifted, it would be gone.
    lifted = any(ends(lift, text) for lift in session.conduct.lifts)
    return lifted or any(opposes(newer, text) for newer in session.digest.rules)


def _digest(agent_id: str, proposal: Proposal) -> int:
    """Too short to give a secret away. Each agent is stopped for itself, since only it is shown the rule."""
    asked = repr((agent_id, proposal.command.strip(), proposal.reads, proposal.rewrites))
    return int.from_bytes(blake2b(asked.encode(errors="replace"), digest_size=4).digest())


def reason_for(verdict: Verdict) -> str:
    """What the model is told of a stop."""
    lines = [f"{_cited(rule)}: {plain(rule.quoted)}" for rule in verdict.rules[:MAX_QUOTED]]
    way_out = (
        "The user has marked this rule as hard, so the call will be stopped every time."
        if verdict.rules[0].hard
        else "If the rule does not apply here, the same call again goes through, and the user is told."
    )
    return "\n".join([f"{PREFIX} This call was not run. It appears to break a rule of the user's.", *lines, way_out])


def notice_for(verdict: Verdict) -> str:
    """The user's one line. Empty where nothing was done."""
    rule = verdict.rules[0]
    cited = f"{quote(rule.quoted, MAX_NOTICE)} ({clip(plain(rule.source), MAX_NOTICE)})"
    return {
        Ruling.STOPPED: f"{PREFIX} Stopped a call that breaks {cited}.",
        Ruling.REPEATED: f"{PREFIX} The agent repeated a call that breaks {cited}, and it went through.",
    }.get(verdict.ruling, "")


def _cited(rule: Rule) -> str:
    return {Origin.PROMPT: "From a prompt", Origin.PIN: "Pinned"}.get(rule.origin, plain(rule.source))
