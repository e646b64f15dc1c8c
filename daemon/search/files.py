"""The sessions that changed a file, and what the user had asked for."""

from context_graph.daemon.control.search import Changer, Changers, Excerpt
from context_graph.daemon.search.excerpts import EXCERPT_CHARS, excerpt_of, of_kind
from context_graph.daemon.search.index import SESSION_SHIFT, STEP_SHIFT, Index, IndexedSession
from context_graph.daemon.search.passages import PassageKind
from context_graph.daemon.search.words import indexed_words
from context_graph.daemon.text.quoting import clip, plain

MAX_REQUESTS = 5
FEW_WORDS = 4  # A prompt with no more, such as "yes, do it", is shown with the one that led to it.


def changers(index: Index, names: list[tuple[str | None, str]], limit: int) -> Changers:
    """`names` has a repository, or None for any, with what it calls the file. The latest change comes first."""
    steps: dict[int, dict[int, float]] = {}
    for repository, path in names:
        for key, at in index.changes_of(path, index.span(repository)):
            steps.setdefault(key >> SESSION_SHIFT, {})[key >> STEP_SHIFT << STEP_SHIFT] = at
    latest = sorted(steps.values(), key=lambda own: (max(own.values()), max(own)), reverse=True)
    return Changers([_changer(index, own) for own in latest[:limit]], len(latest[limit:]))


def _changer(index: Index, steps: dict[int, float]) -> Changer:
    last = max(steps)
    session = index.session_of(last)
    prompts = of_kind(index.keys_of(session), PassageKind.PROMPT)
    turns = sorted(set((prompts.searchsorted(list(steps)) - 1).tolist()) - {-1})
    requests: dict[int, Excerpt] = {}
    for turn in turns[:MAX_REQUESTS]:
        own = _request(index, session, int(prompts[turn]))
        is_reply = turn > 0 and len(indexed_words(own.text)) <= FEW_WORDS
        if is_reply and not index.deeds_between(int(prompts[turn - 1]), int(prompts[turn]), 1):
            requests[turn - 1] = _request(index, session, int(prompts[turn - 1]))
        requests[turn] = own
    ref = f"{session.id}:{(last - session.key) >> STEP_SHIFT}"
    told, left_out = list(requests.values()), len(turns[MAX_REQUESTS:])
    return Changer(session.id, session.client, session.repository, steps[last], ref, len(steps), told, left_out)


def _request(index: Index, session: IndexedSession, key: int) -> Excerpt:
    passage = index.passage(key)
    return excerpt_of(session, passage, clip(plain(passage.text), EXCERPT_CHARS))
