"""The guard: a call is held against the rules in force. It is made so that a mistake of ours is cheap.

The first call that breaks a rule is stopped, and the same call again goes through. What the user has just asked for
is not stopped. A hard rule gives way to neither.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import blake2b

from msgspec.structs import replace

from context_graph.daemon.engine.settings import Settings
from context_graph.daemon.engine.state import EVERYTHING, Repository, Session, World, is_off
from context_graph.daemon.events.proposal import Proposal
from context_graph.daemon.findings.kinds import Kind
from context_graph.daemon.rules.breaches import Breach, breaches
from context_graph.daemon.rules.checks.command import Command
from context_graph.daemon.rules.disarming import Disarming, switching_off
from context_graph.daemon.rules.english.lifts import ends, opposes
from context_graph.daemon.rules.guard_state import as_requests
from context_graph.daemon.rules.instructions import typed_rule
from context_graph.daemon.rules.permission import is_asked_for
from context_graph.daemon.rules.rule import Rule
from context_graph.daemon.rules.source import Origin
from context_graph.daemon.rules.verdict import Ruling, Verdict
from context_graph.daemon.text.quoting import PREFIX, clip, plain, quote

MAX_QUOTED, MAX_NOTICE = 3, 120


@dataclass(slots=True)
class Case:
    """A call, with what the disk says of it."""

    proposal: Proposal
    agent_id: str = ""
    written: Sequence[Rule] = ()  # The rules of the files.
    branch: str = ""
    disarming: Disarming | None = None  # What its edits would do to those files, or to our own set-up.


def rules_in_force(repository: Repository, session: Session | None, written: Sequence[Rule] = ()) -> list[Rule]:
    """The user's own rules, then `written`. Dropped ones are left out, and a hard one stays when its source goes."""
    stored, typed = repository.rules, session.digest.rules if session else []
    added = session.own_rules.added if session else []
    if not (stored.declared or stored.hard or typed or added or repository.pins or written):
        return []
    own = [
        *(typed_rule(text, Origin.PIN) for text in repository.pins),
        *(typed_rule(text) for text in dict.fromkeys([*stored.lasting, *typed])),
        *added,
    ]
    rules = own + [rule for rule in written if not stored.dropped or rule.key not in stored.dropped]
    if not stored.hard:
        return rules
    hard = {rule.key: rule for rule in stored.hard}
    rules = [replace(kept, source=rule.source) if (kept := hard.pop(rule.key, None)) else rule for rule in rules]
    return [*hard.values(), *rules]


def checked_rules(world: World, session: Session, written: Sequence[Rule]) -> list[Rule]:
    rules, waived = rules_in_force(world.repository(session.repository), session, written), session.own_rules.waived
    return [rule for rule in rules if rule.checks and not (waived and rule.key in waived)]


def is_armed(world: World, session: Session, settings: Settings) -> bool:
    muted = session.muted + world.project(session.project).muted
    return settings.guard and settings.mode != "observe" and Kind.RULE not in muted and EVERYTHING not in muted


def judge(world: World, session: Session, case: Case, settings: Settings) -> Verdict | None:
    """None if the call breaks no rule. It changes nothing."""
    if is_off(world, session.project, session.repository):
        return None
    # A run that an agent started has only that agent's word for it. The user speaks in the outer session.
    users = (session.outer and world.session(session.outer)) or session
    rules = checked_rules(world, users, case.written)
    found = breaches(rules, case.proposal, session.ledger, case.branch)
    standing = [breach.rule for breach in found if breach.rule.hard or not _is_permitted(users, breach)]
    disarming = (case.disarming or switching_off(case.proposal)) if rules and not standing else None
    if disarming and is_asked_for(disarming.wordings, users.guard.asked):
        disarming = None
    if not (standing or disarming):
        return Verdict(Ruling.ASKED_FOR, _shown([breach.rule for breach in found])) if found else None
    call, hard = _digest(case), any(rule.hard for rule in standing)
    ruling = Ruling.STOPPED if hard or call not in session.guard.stopped else Ruling.REPEATED
    ruling = ruling if is_armed(world, session, settings) else Ruling.WITHHELD
    return Verdict(ruling, _shown(disarming.rules if disarming else standing), call, disarms=bool(disarming))


def _shown(rules: list[Rule]) -> list[Rule]:
    ranked = sorted(dict.fromkeys(rules), key=lambda rule: not rule.hard)
    return [replace(rule, checks=()) for rule in ranked[:MAX_QUOTED]]


def _is_permitted(session: Session, breach: Breach) -> bool:
    if is_asked_for(breach.wordings, session.guard.asked):
        return True
    text = breach.rule.text
    if text in session.digest.rules:
        return False  # Had it been lifted, it would be gone.
    lifted = any(ends(lift, text) for lift in session.guard.lifts)
    return lifted or any(opposes(newer, text) or _prescribes(newer, breach) for newer in session.digest.rules)


def _prescribes(newer: str, breach: Breach) -> bool:
    """The user has told the agent to use this very program."""
    chooses = any(isinstance(check, Command) and check.instead for check in typed_rule(newer).checks)
    return chooses and is_asked_for(breach.wordings, as_requests(newer))


def _digest(case: Case) -> int:
    """Too short to give a secret away. Each agent is stopped for itself, since only it is shown the rule."""
    asked = repr((case.agent_id, case.proposal.command.strip(), case.proposal.reads, case.proposal.rewrites))
    return int.from_bytes(blake2b(asked.encode(errors="replace"), digest_size=4).digest())


def reason_for(verdict: Verdict) -> str:
    """What the model is told of a stop."""
    lines = [*map(in_full, verdict.rules)]
    why, way_out = "It appears to break a rule of the user's.", "If the rule does not apply here"
    if verdict.disarms:
        what = "drop or weaken a rule of the user's" if lines else "switch off or loosen the checks on the user's rules"
        why, way_out = f"It would {what}, which the user has not asked for.", "If the user wants that"
    way_out += ", the same call again goes through, and the user is told."
    if any(rule.hard for rule in verdict.rules):
        way_out = "The user has marked this rule as hard, so the call will be stopped every time."
    return "\n".join([f"{PREFIX} This call was not run. {why}", *lines, way_out])


def notice_for(verdict: Verdict) -> str:
    """The user's one line."""
    what = "would switch off or loosen the checks on your rules"
    for rule in verdict.rules[:1]:
        cited = f"{quote(rule.quoted, MAX_NOTICE)} ({clip(plain(rule.source), MAX_NOTICE)})"
        what = f"{'would drop' if verdict.disarms else 'breaks'} {cited}"
    if verdict.ruling is Ruling.STOPPED:
        return f"{PREFIX} Stopped a call that {what}."
    return f"{PREFIX} The agent repeated a call that {what}, and it went through."


def in_full(rule: Rule) -> str:
    return f"{_cited(rule)}: {plain(rule.quoted)}"


def _cited(rule: Rule) -> str:
    return {Origin.PROMPT: "From a prompt", Origin.PIN: "Pinned"}.get(rule.origin, plain(rule.compiles or rule.source))
