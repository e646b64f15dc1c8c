"""Methods by which the user sees, changes and tries the rules."""

import os

from msgspec.structs import replace

from context_graph.daemon.clients.known import CLIENTS
from context_graph.daemon.control import replies
from context_graph.daemon.engine.guard import checked_rules, is_armed, reason_for, rules_in_force
from context_graph.daemon.engine.scrubbing import Scrubber
from context_graph.daemon.engine.state import Repository, Session
from context_graph.daemon.events.kinds import CallKind
from context_graph.daemon.events.proposal import Proposal, Rewrite
from context_graph.daemon.rules.breaches import breaches
from context_graph.daemon.rules.examples import after_an_edit
from context_graph.daemon.rules.instructions import typed_rule
from context_graph.daemon.rules.rule import Rule, why_unchecked
from context_graph.daemon.rules.source import Origin
from context_graph.daemon.rules.stored_rules import MAX_DECLARED, declare
from context_graph.daemon.rules.verdict import Ruling
from context_graph.daemon.secrets import known
from context_graph.daemon.service import guarding
from context_graph.daemon.service.core import Core
from context_graph.daemon.service.methods import memory
from context_graph.daemon.service.methods.asking import Asking, RefusalError
from context_graph.daemon.shell.line import locate
from context_graph.daemon.store import redacting, schema

MAX_HARD = 100


async def rules(asking: Asking, action: str = "list", rule: str = "", client: str | None = None) -> replies.Rules:
    core, session, changed = asking.core, stand_in_for(asking, client), None
    reading = await core.rule_cache.read_everything(session)
    if action == "add":
        if not rule.strip():
            raise RefusalError('Give the rule in words, such as "Never edit vendor/".')
        memory.pin(asking, rule)
        changed = typed_rule(core.redact(" ".join(rule.split())), Origin.PIN)
    elif action != "list":
        changed = _named(_all(core.sessions.repository(session.repository), session, reading.rules), rule)
        core.persist()
        with core.remembering(session.project, session.repository):
            _change(core.sessions.repository(session.repository), changed, action, reading.rules)
        if action == "drop":
            _drop_from_sessions(core, session, changed.text)
            _erase_secrets(asking, changed.text)
            memory.erase_dropped(core, session.repository)
    repository = core.sessions.repository(session.repository)
    listed = _all(repository, session, reading.rules)
    rows = [_row(each, repository) for each in listed]
    lapses = list(dict.fromkeys([*reading.refusals, *filter(None, map(why_unchecked, listed))]))
    return {
        "project": session.project,
        "rules": rows,
        "changed": next((row for row in rows if row["id"] == changed.key), _row(changed, repository))
        if changed
        else None,
        "problems": [*lapses, *reading.remarks],
        "lapses": lapses,
        "armed": is_armed(core.sessions, session, core.config.watch) and not core.sessions.project(session.project).off,
    }


def try_call(
    asking: Asking, command: str = "", read: str = "", edit: str = "", text: str = "", client: str | None = None
) -> replies.Trial:
    """As the agent's first such call, with no permission from a prompt. It changes nothing."""
    session = stand_in_for(asking, client)
    project, cwd = session.project, os.path.realpath(asking.where.folder or session.project)
    if command:
        proposal = Proposal(CallKind.SHELL, project, cwd, command)
    elif read:
        proposal = Proposal(CallKind.LOOKUP, project, cwd, reads=(locate(read, cwd, project),))
    else:
        proposal = Proposal(CallKind.EDIT, project, cwd, rewrites=(Rewrite(locate(edit, cwd, project), after=text),))
    session.guard = replace(session.guard, request=[], lifts=[], stopped=[])
    verdict = guarding.verdict_on(asking.core, asking.core.sessions, session, proposal)
    stops = verdict is not None and verdict.ruling is not Ruling.ASKED_FOR
    reason = reason_for(verdict) if verdict and stops else ""
    reading = asking.core.rule_cache.reading_for(session)
    rules = checked_rules(asking.core.sessions, session, reading.checked)
    later = [] if stops else [rule.quoted for rule in rules if breaches([rule], proposal, after_an_edit(rule))]
    return {
        "stopped": stops,
        "reason": reason,
        "unknown": guarding.is_in_doubt(proposal),
        "after_an_edit": later,
        "lapses": reading.refusals,
    }


def stand_in_for(asking: Asking, client: str | None) -> Session:
    """The asker's session as far as rules go. One that has ended has none of its own."""
    found, stand_in = asking.find_session(), Session("", *asking.place())
    if client is not None and client not in CLIENTS:
        raise RefusalError(f"There is no client {client!r}.")
    if found and found.project == stand_in.project and client in (None, found.client):
        stand_in.client, stand_in.transcript_path = found.client, found.transcript_path
        if not found.ended or asking.where.session_id:
            stand_in.digest, stand_in.guard, stand_in.muted = found.digest, found.guard, found.muted
            stand_in.ledger, stand_in.own_rules = found.ledger, found.own_rules
    stand_in.client = stand_in.client if client is None else client
    return stand_in


def _all(repository: Repository, session: Session, written: list[Rule]) -> list[Rule]:
    dropped = [rule for rule in written if rule.key in repository.rules.dropped]
    listed = rules_in_force(repository, session, written) + dropped
    texts = {rule.text for rule in listed}
    return listed + [typed_rule(text) for text in repository.rules.unconfirmed if text not in texts]


def _named(listed: list[Rule], name: str) -> Rule:
    """By its id, its source, or words that only it has."""
    words = " ".join(name.casefold().split())
    found = [rule for rule in listed if words in (rule.key, rule.source.casefold(), rule.text.casefold())]
    found = found or [rule for rule in listed if words and words in rule.quoted.casefold()]
    if len(distinct := {rule.key: rule for rule in reversed(found)}) != 1:
        raise RefusalError(f"{len(distinct) or 'No'} rules match {name[:80]!r}. Give the id that `cgctl rules` shows.")
    return distinct.popitem()[1]


def _change(repository: Repository, rule: Rule, action: str, written: list[Rule]) -> None:
    stored = repository.rules
    if action == "confirm":
        if rule.text not in stored.unconfirmed:
            raise RefusalError("That rule needs no confirming.")
        if not declare(stored, rule.text):
            raise RefusalError(f"A repository has at most {MAX_DECLARED} typed rules. Drop one first.")
    if action in ("confirm", "drop") and rule.text in stored.unconfirmed:
        stored.unconfirmed.remove(rule.text)
    if action not in ("restore", "confirm"):
        stored.hard = [each for each in stored.hard if each.key != rule.key]
    if action not in ("soften", "confirm"):
        stored.dropped = [key for key in stored.dropped if key != rule.key]
    if action == "harden":
        if not rule.stops:
            raise RefusalError("That rule is only remembered, so nothing can be stopped for it. Word it more exactly.")
        if len(stored.hard) >= MAX_HARD:
            raise RefusalError(f"A repository has at most {MAX_HARD} hard rules.")
        stored.hard.append(replace(rule, hard=True))
    elif action == "drop":
        repository.pins = [pin for pin in repository.pins if typed_rule(pin).key != rule.key]
        stored.declared = [each for each in stored.declared if typed_rule(each.text).key != rule.key]
        if any(each.key == rule.key for each in written):
            stored.dropped.append(rule.key)


def _drop_from_sessions(core: Core, asked: Session, text: str) -> None:
    latest = core.sessions.latest(asked.project)
    for name in dict.fromkeys([*core.live, asked.digest.session_id, latest.id if latest else ""]):
        session = core.sessions.session(name) if name else None
        if session is None or session.repository != asked.repository:
            continue
        typed, added = session.digest.rules, session.own_rules.added
        if text in typed or any(rule.text == text for rule in added):
            typed[:], added[:] = [each for each in typed if each != text], [each for each in added if each.text != text]
            core.sessions.checkpoint(session)  # With the next, the fallback is without it too.
            for kind in (schema.STATE, schema.PREVIOUS):
                core.store.linger(kind.key(session.id))
            core.amend(session)


def _erase_secrets(asking: Asking, dropped: str) -> None:
    """What the asker's session knows as a secret in this rule goes from each session that typed it or met it."""
    core, own = asking.core, asking.find_session()
    key = core.sessions.fingerprint_key
    if not (own and own.secrets and (spans := list(known.find(dropped, own.secrets, key)))):
        return
    redact = core.redact.remembering(key=key, names=own.names)
    for start, end in spans:
        redact.learn(dropped[start:end])
    core.persist()
    for name in [each.session_id for each in core.store.summaries() if each.repository == own.repository]:
        with core.transaction():
            if redacting.take_out(core.store, name, Scrubber(redact, dropped)):
                core.sessions.discard(name)


def _row(rule: Rule, repository: Repository) -> replies.Rule:
    unconfirmed = rule.text in repository.rules.unconfirmed
    passing = (
        rule.origin is Origin.PROMPT and not (rule.hard or unconfirmed) and rule.text not in repository.rules.lasting
    )
    return {
        "id": rule.key,
        "text": rule.quoted,
        "source": rule.source,
        "scope": "session" if passing else " ".join([f"{rule.folder}/", *rule.globs] if rule.folder else rule.globs),
        "checked": rule.state == "checked",
        "state": rule.state,
        "meaning": rule.meaning,
        "hard": rule.hard,
        "dropped": rule.key in repository.rules.dropped,
        "unconfirmed": unconfirmed,
    }
