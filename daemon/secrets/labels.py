"""What a label says of the value under it. A label is a heading, a sentence, a selector or the name of a field."""

import re
from functools import lru_cache
from typing import NamedTuple

from context_graph.daemon.lazy import lazy
from context_graph.daemon.secrets.tables import WORDS

_JOINTS = lazy(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|[\0-@\[-`{-\x7f：\ufdd0\ufdd1]++")


class Label(NamedTuple):
    word: str  # Its last word for a secret.
    password: bool  # A person chose the value, where a key would be generated.
    vague: bool  # A bare "key" is as often that of a map.
    rest: tuple[str, ...]  # The words that follow, without those for the parts of a form.


def _any_of(kind: str) -> str:
    whole, stems = (
        "|".join(re.escape(" ".join(words_in(phrase))) for phrase in sorted(WORDS[name], key=len, reverse=True))
        for name in (kind, f"{kind} stem")
    )
    return rf"(?<![a-z])(?:{whole})(?![a-z])|(?:{stems})[^ ]{{0,3}}"


_MENTION = lazy(lambda: rf"(?P<password>{_any_of('password')}|passw[a-z]++)|{_any_of('key')}|\bpin\b")


def words_in(text: str) -> list[str]:
    return _JOINTS.sub(" ", text).lower().split()


def is_modified(before: str, word: str, after: str) -> bool:
    """Whether the words on either side make it something else, as in "design token" or "password policy"."""
    if word.startswith(("key", "token")) and before in WORDS["open key"]:
        return True
    return not WORDS["aspect"].isdisjoint((after, after.removesuffix("s"), after.removesuffix("es")))


@lru_cache(maxsize=256)
def label_in(text: str) -> Label | None:
    words = " ".join(words_in(text))
    for mention in reversed([*_MENTION.finditer(words)]):
        before, rest = words[: mention.start()].rstrip().rpartition(" ")[2], words[mention.end() :].split()
        if not is_modified(before, mention[0], "".join(rest[:1])):
            vague = mention[0] in ("key", "keys", "tokens") and before not in WORDS["kind of key"]
            rest = [word for word in rest if len(word) > 1 and word not in WORDS["form"]]
            return Label(mention[0], bool(mention["password"]), vague, tuple(rest))
    return None
