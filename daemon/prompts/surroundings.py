"""What surrounds a prompt, as features that hold in any language.

Before it: what the session has been about, and how the agent left things. After it: where the agent went next.
"""

import math
from collections.abc import Collection

from msgspec import Struct

from context_graph.daemon.events.event import Call
from context_graph.daemon.events.kinds import CallKind
from context_graph.daemon.prompts.wording import MAX_RUNS, Features, runs, subjects
from context_graph.daemon.text.terms import FIRST_WORDS, terms_of

PROMPT_CHARS, REPLY_CHARS, CLOSING_CHARS = 600, 1500, 200
MAX_KNOWN, MAX_SAID, MAX_TURN_TERMS = 400, 120, 60
REMEMBERED_PROMPTS = 4
FIRST_CALLS = 3
THIN_BYTES = 50
MIN_RUNS, REPEATED = 6, 0.4

_LOOKING = (CallKind.LOOKUP, CallKind.FETCH, CallKind.DELEGATE)


class Surroundings(Struct, omit_defaults=True):
    """Lists of subjects are in order of last use, oldest first."""

    prompts: int = 0
    said_bytes: int = 0
    said: list[str] = []  # The subjects of the user's prompts.
    known: list[str] = []  # Those of prompts, replies and calls, up to the latest prompt.
    runs: list[int] = []  # Of the latest prompts.
    reply: str = ""  # The end of the agent's message, if it has spoken since the latest prompt.
    uncommitted: bool = False
    committed: bool = False  # It has committed, and edited nothing since.
    # The rest is of the latest prompt and the work that followed it.
    fresh: list[str] = []  # The subjects that it brought up.
    worked_on: list[str] = []
    replied: list[str] = []
    calls: int = 0
    looks: int = 0  # Among the first calls.
    new_files: int = 0
    known_files: int = 0

    @property
    def asked(self) -> bool:
        return any(mark in self.reply[-CLOSING_CHARS:] for mark in "?？؟")


def meet(around: Surroundings, text: str) -> Features:
    """The features of a prompt that arrives now. It then counts as the latest."""
    own = subjects(terms_of(text[:PROMPT_CHARS]).words)
    known = _newest(around.known, around.fresh + around.worked_on + around.replied, MAX_KNOWN)
    fresh = _unknown(own, known)
    size = len(text.encode(errors="replace"))
    features = {
        "bias": 1.0,
        "length": min(math.log1p(size), 5.3) - 4,
        "command": float(text.startswith("/")),
        "new subjects": _amount(fresh),
        "in prompts": _share(own, around.said),
        "in reply": _share(own, around.replied),
        "in session": _share(own, known),
        "asked": float(around.asked),
        "long reply": len(around.reply) / REPLY_CHARS - 0.7 if around.reply else 0.0,
        "committed": float(around.committed),
        "uncommitted": float(around.uncommitted),
        "early": 1 / max(around.prompts, 1),
        "little said": float(around.said_bytes < THIN_BYTES),
    }
    around.prompts += 1
    around.said_bytes += size
    around.said, around.known, around.fresh = _newest(around.said, own, MAX_SAID), known, fresh
    around.runs = (around.runs + runs(text))[-REMEMBERED_PROMPTS * MAX_RUNS :]
    around.reply, around.worked_on, around.replied = "", [], []
    around.calls = around.looks = around.new_files = around.known_files = 0
    return features


def repeats(around: Surroundings, text: str) -> bool:
    """Whether much of a long text stood in one of the latest prompts, as an error does that is pasted again."""
    sample = runs(text)
    return len(sample) >= MIN_RUNS and len(set(sample).intersection(around.runs)) >= REPEATED * len(sample)


def note_call(around: Surroundings, call: Call, new_files: int, known_files: int, commits: bool) -> None:
    around.calls += 1
    around.looks += around.calls <= FIRST_CALLS and call.kind in _LOOKING
    around.new_files += new_files
    around.known_files += known_files
    if commits or new_files or known_files:
        around.committed, around.uncommitted = commits, not commits
    if len(around.worked_on) < MAX_TURN_TERMS:
        around.worked_on += _unknown(subjects(call.input_terms.words[:FIRST_WORDS]), around.worked_on)


def note_reply(around: Surroundings, message: str) -> None:
    around.reply = message[-REPLY_CHARS:]
    around.replied = subjects(terms_of(f"{message[:REPLY_CHARS]} {message[-CLOSING_CHARS:]}").words)


def aftermath(around: Surroundings) -> Features:
    """The features of the work that has followed the latest prompt."""
    taken_up = {*around.worked_on, *around.replied}
    return {
        "calls": min(math.log1p(around.calls) / 3, 1),
        "looked first": around.looks / FIRST_CALLS,
        "new subjects taken up": _amount([subject for subject in around.fresh if subject in taken_up]),
        "calls in session": _share(around.worked_on, around.known),
        "answer in session": _share(around.replied, around.known),
        "new files": (around.new_files - around.known_files) / (around.new_files + around.known_files + 1),
    }


def _share(some: list[str], among: Collection[str]) -> float:
    """From -1 if none of them is there to 1 if all are, and nearer 0 the less there is to go by."""
    if not among:
        return 0.0
    return (len(some) - 2 * len(_unknown(some, among))) / (len(some) + 2)


def _amount(some: list[str]) -> float:
    """A pair of characters from a script without spaces is less than a word."""
    return math.log1p(sum(1 if len(subject) > 2 else 0.4 for subject in some))


def _unknown(some: list[str], among: Collection[str]) -> list[str]:
    known = set(among)
    return [subject for subject in some if subject not in known]


def _newest(old: list[str], new: list[str], limit: int) -> list[str]:
    return [*_unknown(old, new), *dict.fromkeys(new)][-limit:]
