"""How a rule ends: the user lifts it in so many words, or sets another that contradicts it.

Dropping a live rule is worse than keeping a lifted one, so a lift has to name what its rule is about.
"""

import re
from functools import lru_cache

from context_graph.daemon.rules.english.acts import RIVALS
from context_graph.daemon.rules.english.typed import normal
from context_graph.daemon.rules.english.vocabulary import regex
from context_graph.daemon.rules.stems import stem

_RULE = r"(?:rules?|restrictions?|constraints?|ban|instructions?)"
_NOW = r"(?:now|again|from now on|after all|going forward)"
_FINE = r"(?:ok(?:ay)?|fine|allowed|alright|permitted|fair game)"
_CHANGE_OF_MIND = (
    r"<opening>(?:(?:i(?:'ve| have)? changed my mind|change of plans?|on second thoughts?|update|scratch that"
    r"|never ?mind)\W+)?"
)

# These name a rule of either kind.
_CANCELS = regex(
    rf"{_CHANGE_OF_MIND}(?:you can |i(?:'m| am)? |let's )?(?:<cancel> (?:about )?(?:(?:the|that|this|my|all|those) "
    rf".{{0,80}}\b{_RULE}\b|(?:the|that|this|my|all|those) {_RULE}\b|(?:what|everything) i (?:said|told you))"
    rf"|(?:forget|never ?mind) about |i take back |i(?:'ve| have)? changed my mind about "
    rf"|.{{0,80}}\b{_RULE}\b.{{0,80}}"
    r"(?:no longer (?:applies|apply|holds)|(?:doesn't|does not|don't) apply|(?:is|are) (?:now )?(?:lifted|gone|void)))"
)
# These lift a prohibition.
_PERMITS = regex(
    rf"{_CHANGE_OF_MIND}(?:from now on,? )?(?:(?:you(?: now)? (?:can|may)|you(?:'re| are) (?:now )?(?:free|allowed) to)"
    rf"(?!'t| not| never| only| no longer)\b|feel free to|it(?:'s| is) (?:now )?{_FINE} (?:now )?to"
    rf"|go ahead and(?=.*\b{_NOW})|.{{1,80}} (?:is|are) (?:now {_FINE}|no longer off"
    rf"|(?:actually |totally |perfectly )?{_FINE}(?: to \w+)?(?:$|,| {_NOW}| here| actually)))"
)
# These lift a duty.
_RELEASES = regex(
    rf"{_CHANGE_OF_MIND}(?:from now on,? )?(?:(?:you |we )?(?:no longer (?:need|have) to|can (?:stop|skip))"
    r"|(?:(?:you |we )?(?:don't|do not) (?:need|have) to|(?:there's )?no need to)(?=.*\b(?:any ?more|longer|now on)))"
)
_HENCEFORTH = regex(r"\b(?:from now on|going forward|any ?more|no longer|in (?:the )?future|after all)\b")
_JUST_ONCE = regex(r"\b(?:this once|this time|this one|one time|for this (?:commit|change|step))\b|\?$")
_NEGATION = regex(
    r"\b(?:never|not|don'?t|mustn'?t|shouldn'?t|no|avoid|stop|instead of|rather than|over"
    r"|stay out|stay away|hands off)\b"
)
_KEEPS_OUT = regex(r"\b(?:alone|untouched|unchanged|off[- ]limits)\b")
_ON_REQUEST = regex(r"\b(?:without|unless|until)\b")
_AFTERTHOUGHT = regex(r"[,;] | [-–—] | (?:so|because|since|and then|but|if you|as needed) ")
_FILLER = regex("<filler>")
_CHANGE_VERBS = frozenset({"touch", "edit", "modify", "chang", "alter", "updat", "writ", "rewrit", "refactor"})
_OTHER_VERBS = frozenset({"us", "add", "run", "read", "commit", "push", "install", "delet", "creat", "skip", "merg"})
_LOOKING_VERBS = frozenset({"look", "find", "se", "check", "refer", "view", "search", "inspect", "copy", "assum"})
_VERBS = _CHANGE_VERBS | _OTHER_VERBS | _LOOKING_VERBS
_THE_WORK = frozenset({"cod", "work", "git", "yourself", "directly", "automatically"})
_CHOOSING = frozenset("us switch mov migrat only her repo project packag manager everyth ve".split())  # noqa: SIM905


def is_lift(sentence: str) -> bool:
    """Whether the sentence has the form of a lift, whatever rules there are."""
    text = normal(sentence)
    return bool(_CANCELS.match(text) or _PERMITS.match(text) or _RELEASES.match(text))


def is_for_good(lift: str) -> bool:
    """Whether a lift reaches beyond this session. "You can push now" does not."""
    text = normal(lift)
    return bool(_CANCELS.match(text) or _RELEASES.match(text) or _HENCEFORTH.search(text))


def ends(lift: str, rule: str) -> bool:
    """Whether the lift names this rule. "Forget that rule" names none."""
    return bool(_stems(normal(lift)) & _words(rule)) and bool(lifted_by(lift, [rule]))


def lifted_by(sentence: str, rules: list[str]) -> list[str]:
    text = normal(sentence)
    if not rules or _JUST_ONCE.search(text):
        return []
    if match := _CANCELS.match(text):
        return _cancelled(_first_clause(text, match.end()), rules)
    if match := _RELEASES.match(text):
        named = _stems(_first_clause(text, match.end())) - {"skip"}
        return [rule for rule in rules if _same_matter(named, _sides(rule)[0])]
    if match := _PERMITS.match(text):
        named = _stems(_first_clause(text, match.end()))
        return [
            rule
            for rule in rules
            # Leave to commit is what "never commit without asking" asks for, and does not end it.
            if _covers(named, _sides(rule)[1]) and (_ON_REQUEST.search(text) or not _ON_REQUEST.search(rule))
        ]
    return []


def replaces(new: str, old: str) -> bool:
    """Whether the new rule says the old one again, or its opposite."""
    return repeats(new, old) or opposes(new, old) or _words(new) == _words(old) != set()


def repeats(new: str, old: str) -> bool:
    return normal(new) == normal(old) or (bool(_words(new)) and _sides(new) == _sides(old))


def opposes(new: str, old: str) -> bool:
    (wanted, barred), (was_wanted, was_barred) = _sides(new), _sides(old)
    for rivals in map(_words, map(" ".join, RIVALS)):
        chosen, was_chosen = wanted & rivals, was_wanted & rivals
        # "Use pnpm" ends "use npm", but "use pnpm for the docs site" does not.
        if chosen and was_chosen and not chosen & was_chosen and wanted - chosen - _CHOOSING <= was_wanted:
            return True
    return any(
        one - _VERBS == other - _VERBS != set() and _same_matter(one, other)
        for one, other in ((barred, was_wanted), (wanted, was_barred))
    )


def _cancelled(text: str, rules: list[str]) -> list[str]:
    named = _stems(re.sub(r"\b(?:drop|remove) (?=the|that|this|my|all|those)", "", text))
    if not named:
        if re.search(rf"\b(?:all|the|my|those)\b.*\b{_RULE}(?<=s)\b", text):
            return list(rules)
        return rules[-1:] if re.search(rf"\b{_RULE}\b", text) else []
    for words in (named, named - _VERBS or named):
        shares = {rule: len(words & _words(rule)) / len(words) for rule in rules}
        if (best := max(shares.values())) > 0.5:
            return [rule for rule, share in shares.items() if share == best]
    return []


def _first_clause(text: str, after: int) -> str:
    aside = _AFTERTHOUGHT.search(text, after)
    return text[: aside.start()] if aside else text


@lru_cache(maxsize=128)  # Each new rule is held against every old one.
def _sides(rule: str) -> tuple[set[str], set[str]]:
    """The words of what a rule asks for, and of what it bars."""
    text = normal(rule)
    if negation := _NEGATION.search(text):
        barred = _first_clause(text, negation.end())[negation.end() :]
        wanted = text[: negation.start()]
        if re.match(r" \w+ (?:it|them)\b", barred):
            return set(), _stems(text)
        return _stems(wanted), _stems(_ON_REQUEST.split(barred)[0])
    return (set(), _stems(text) | {"edit"}) if _KEEPS_OUT.search(text) else (_stems(text), set())


def _covers(leave: set[str], barred: set[str]) -> bool:
    """Leave to commit does not end "never commit secrets", nor leave to push to a branch "never force-push"."""
    return _same_matter(leave, barred) and bool(leave - _VERBS or not barred - _VERBS - _THE_WORK)


def _same_matter(one: set[str], other: set[str]) -> bool:
    verbs, other_verbs = ({"edit" if v in _CHANGE_VERBS else v for v in words & _VERBS} for words in (one, other))
    if verbs and other_verbs and not verbs & other_verbs:
        return False
    things, other_things = one - _VERBS, other - _VERBS
    if not things or not other_things:
        return bool(verbs & other_verbs & {"commit", "push", "merg"}) or (bool(one) and one == other)
    return 2 * len(things & other_things) > min(len(things), len(other_things))


@lru_cache(maxsize=128)
def _words(rule: str) -> set[str]:
    return _stems(normal(rule))


def _stems(text: str) -> set[str]:
    text = re.sub(r"\bany\b(?=`|$| (?:in|is|now|type)\b)", "any_type", text)  # There it is a name, and no filler.
    return {stem(word) for word in re.findall(r"\w+", text) if not _FILLER.fullmatch(word)}
