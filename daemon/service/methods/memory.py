"""Methods on what is remembered: the brief, dreams, pinned rules, the goal and recall."""

from typing import cast

from msgspec import to_builtins

from context_graph.daemon.clients.prompts import with_words
from context_graph.daemon.control import replies
from context_graph.daemon.control.requests import Trigger
from context_graph.daemon.engine import feedback
from context_graph.daemon.engine.hints import recurring_traps
from context_graph.daemon.engine.opening import handoff_from
from context_graph.daemon.engine.records import DreamRequest
from context_graph.daemon.engine.state import Session, redactor_for
from context_graph.daemon.engine.views import explain, latest_requests
from context_graph.daemon.events.event import Event
from context_graph.daemon.events.kinds import Occasion
from context_graph.daemon.findings.watcher import observe
from context_graph.daemon.ingest import workspace
from context_graph.daemon.ingest.git import standing_of
from context_graph.daemon.memory.digest import Digest, files_in_flight, set_goal
from context_graph.daemon.memory.dreams import Phase
from context_graph.daemon.memory.graph import describe
from context_graph.daemon.memory.recall import search
from context_graph.daemon.messages.briefs import MAX_BRIEF_CHARS, staleness
from context_graph.daemon.messages.composing import compose
from context_graph.daemon.messages.sections import Facts
from context_graph.daemon.service.core import Core
from context_graph.daemon.service.methods.asking import Asking, RefusalError
from context_graph.daemon.store import schema

# So that every pin fits in a brief, with room for the work.
MAX_PIN, MAX_PINNED = 300, 1000
MAX_RATIONALE = 300


def brief(asking: Asking, trigger: Trigger = "manual") -> replies.Brief:
    core, session, place = asking.core, asking.find_session(), asking.place()
    if session:
        place = workspace.Place(session.project, session.repository)
    if trigger == "startup" and not asking.where.session_id:
        session = core.sessions.latest(place.project)
    digest, shared = session.digest if session else Digest(), core.sessions.repository(place.repository)
    found = workspace.survey(place.project, files_in_flight(digest), core.redact)
    asker = session or Session("", *place)
    traps = recurring_traps(shared, asker, core.rule_cache.reading_for(asker).checked, core.clock.wall())
    facts = Facts(digest, shared.graph, shared.standing, staleness(digest.workspace, found), traps=traps)
    if session and trigger == "startup":
        standing = standing_of(place.project, session.ledger.edits, core.redact, core.store.database.attend)
        facts.handoff = handoff_from(core.sessions, session, core.clock.wall(), standing)
        facts.stale = facts.stale if facts.handoff.cares_about_changes else []
    text = compose(facts, trigger, MAX_BRIEF_CHARS)
    return {"session_id": session.id if session else None, "project": place.project, "trigger": trigger, "brief": text}


def dream(asking: Asking, rationale: str = "", phase: str = Phase.FULL_CYCLE, force: bool = False) -> replies.Dreamt:
    """Without `force`, a session that has done nothing since its last dream has none."""
    core, session = asking.core, asking.session()
    if not force and phase != Phase.REM and session.steps <= session.dreaming.step:
        return {"session_id": session.id, "dreamed": False, "dream": None}
    request = DreamRequest("manual", core.redact(rationale)[:MAX_RATIONALE] or "Asked for", Phase(phase))
    return {"session_id": session.id, "dreamed": True, "dream": to_builtins(core.dream(session, request))}


def mental_check(asking: Asking) -> replies.MentalCheck:
    core, session = asking.core, asking.session()
    record = core.dream(session, DreamRequest("mental check", f"Entropy {session.main.entropy:.2f}", Phase.NREM))
    return {
        "session_id": session.id,
        "on_course": not record.findings,
        "dream": to_builtins(record),
        **cast(replies.Agent, explain(session, session.main)),
    }


def pin(asking: Asking, rule: str = "") -> replies.Pins:
    """With no rule, only lists the pins."""
    core, place = asking.core, asking.place()
    pins = core.sessions.repository(place.repository).pins
    rule = core.redact(" ".join(rule.split()))
    if rule and rule not in pins:
        if len(rule) > MAX_PIN:
            raise RefusalError(f"A rule has at most {MAX_PIN} characters, and this has {len(rule)}.")
        if len(rule) + sum(map(len, pins)) > MAX_PINNED:
            raise RefusalError(f"Pinned rules have at most {MAX_PINNED:,} characters in all. Unpin one first.")
        with core.remembering(*place):
            pins.append(rule)
    return {"repository": place.repository, "pins": pins}


def unpin(asking: Asking, rule: str) -> replies.Pins:
    """By its number, its text, or words that only it has."""
    core, place = asking.core, asking.place()
    pins, rule = core.sessions.repository(place.repository).pins, " ".join(rule.split())
    matches = [each for number, each in enumerate(pins, 1) if rule in (each, str(number))]
    matches = matches or [each for each in pins if rule and rule.casefold() in each.casefold()]
    if len(matches) != 1:
        raise RefusalError(f"{len(matches) or 'No'} pinned rules match {rule!r}. `cgctl pin` lists them by number.")
    with core.remembering(*place):
        pins.remove(matches[0])
    erase_dropped(core, place.repository)
    return {"repository": place.repository, "removed": matches[0], "pins": pins}


def erase_dropped(core: Core, repository: str) -> None:
    """A rule may have been dropped for a secret in it, so the next upkeep takes its bytes from the files."""
    with core.transaction():
        core.store.linger(schema.REPOSITORY.key(repository))


def goal(asking: Asking, text: str = "") -> replies.Goal:
    """With no text, only tells the goal. A new one counts as the user's latest prompt."""
    core, session = asking.core, asking.session()
    if text.strip():
        now, agent = core.clock.wall(), session.main
        redact = redactor_for(core.sessions, session, core.redact)
        event = with_words(Event(Occasion.PROMPT, session.id, now, project=session.project), text, redact)
        set_goal(session.digest, event.prompt)
        agent.reading = observe(agent.watch, event, core.sessions.project(session.project).lexicon)
        core.amend(session, feedback.give_up(agent, now, core.config.watch))
    return {"session_id": session.id, "goal": session.digest.goal, "requests": latest_requests(session)}


def recall(asking: Asking, query: str) -> replies.Recalled:
    core, place = asking.core, asking.place()
    if not query.strip():
        raise RefusalError("Say what to recall: a question, or words of a failure, a command or a file's name.")
    for name in list(core.live):  # What a live session has done reaches the graph only in a dream.
        summary = core.sessions.summary(name)
        behind = summary and summary.undreamt and summary.repository == place.repository
        if behind and (session := core.sessions.session(name)):
            core.dream(session, DreamRequest("recall", "Before a recall", Phase.NREM))
            core.tidy()
    graph = core.sessions.repository(place.repository).graph
    memories, size = to_builtins(search(graph, query)), cast(replies.GraphSize, describe(graph))
    return {"repository": place.repository, "memories": memories, "graph": size}
