"""The bounds that a user types round the work in hand: change nothing, only these folders, leave the tests alone.

In a file the same words mostly belong to one procedure, so there they get no check.
"""

import re
from collections.abc import Iterator

from context_graph.daemon.calls.facts import Act
from context_graph.daemon.rules.checks.command import Command
from context_graph.daemon.rules.checks.files import Files
from context_graph.daemon.rules.checks.kinds import Check
from context_graph.daemon.rules.english.limits import Limits, limits_of
from context_graph.daemon.rules.english.objects import things_in
from context_graph.daemon.rules.english.prose import Ban, Form, Quotes
from context_graph.daemon.rules.english.vocabulary import regex
from context_graph.daemon.rules.globs import OUTPUTS, TESTS, globs_of, is_path
from context_graph.daemon.rules.patterns import Pattern

EVERYWHERE = ("**",)

_CHANGES = (Act.EDIT, Act.CREATE, Act.REMOVE)
_SCRATCH = ("**/.claude/plans/**", "**/.*_cache/**", "**/*.log", *(f"**/{name}/**" for name in sorted(OUTPUTS)))
_DOCUMENTS = ("**/*.{md,mdx,rst,adoc}",)
_CHANGE = r"(?:edit|modify|change|alter|update|touch|rewrite)"
_BARRED = regex(
    rf"(?:(?P<outside>{_CHANGE} (?:any(?:thing| files?| code)|files|code)(?: else)? (?:outside(?: of)?|except|but"
    r"|other than) (?:in |for )?)"
    rf"|(?P<tests>{_CHANGE} (?:any (?:of )?)?(?:the |my |our )?(?P<existing>existing )?(?:test (?:files?|suite)|tests"
    r"|specs))"
    rf"|(?P<code>(?:{_CHANGE}|write) (?:any |the )?(?:source )?code|make (?:any )?code changes|implement anything"
    r"|code changes(?=,? (?:<for_now>|please))"
    r"|(?:implement|fix|code|start (?:coding|implementing))(?: it| this| that| anything)?(?= <for_now>))"
    rf"|(?P<files>(?:{_CHANGE}|do) (?:anything|a thing|(?:any )?files)|make (?:any )?(?:changes|edits)"
    r"|edits(?= <for_now>))"
    r"|(?P<work>commit|push) (?:(?:it|this|that|them)(?= <for_now>)|(?:this|these) (?:changes?|work|fix)))"
    r"(?P<tail>.*)"
)
_FOR_NOW = regex("<for_now>")
_FENCE = regex(
    r"(?:^|, |\b(?:and|but) )(?:please |you (?:may|can|should|must) )?"
    rf"(?:only (?:ever )?(?:{_CHANGE}|work|make changes)|(?:{_CHANGE}|work) only|stay"
    r"|(?:keep|limit|restrict|confine) (?:all |your |the )*(?:changes|edits|work))"
    r" (?:(?:in|inside|within|under|on|to) )?"
    r"(?P<places>.+)"
)


def checks_of_bound(phrase: str, ban: Ban, quotes: Quotes) -> Iterator[Check]:
    """`phrase` is one verb of the prohibition, with its words."""
    barred = _BARRED.match(phrase)
    if not barred or ban.form in (Form.ASIDE, Form.REPORT):
        return
    if barred["outside"]:
        yield from () if ban.limits else _fence(barred["tail"], quotes)
    elif not _adds_nothing(barred["tail"], *ban.limits, quotes=quotes):
        return
    elif barred["work"]:
        yield Command((Pattern(("git", barred["work"])),))
    elif barred["tests"]:
        yield Files(TESTS, (Act.EDIT, Act.REMOVE) if barred["existing"] else _CHANGES, _SCRATCH, by_hand=True)
    else:
        # "Mend the test, and don't change the code" sets the one against the other.
        tests = TESTS if barred["code"] and not _FOR_NOW.search(phrase) else ()
        yield Files(EVERYWHERE, _CHANGES, (*_SCRATCH, *(_DOCUMENTS if barred["code"] else ()), *tests), by_hand=True)


def checks_of_fence(clause: str, quotes: Quotes) -> Iterator[Files]:
    if fence := _FENCE.search(clause):
        yield from _fence(fence["places"], quotes)


def is_fence(check: Check) -> bool:
    return isinstance(check, Files) and check.globs == EVERYWHERE and check.excepted[0] != _SCRATCH[0]


def is_freeze(check: Check) -> bool:
    return isinstance(check, Files) and check.globs == EVERYWHERE and not is_fence(check)


def _fence(places: str, quotes: Quotes) -> Iterator[Files]:
    things = things_in(re.sub(r",? (?:and )?nothing else$| yet$", "", places), quotes)
    if things.nouns or things.constructs or not all(map(is_path, things.quoted)):
        return
    globs = [globs_of(path, anywhere=True) for path in things.quoted]
    if globs and all(globs) and _adds_nothing(things.tail, quotes=quotes):
        yield Files(EVERYWHERE, _CHANGES, (*(glob for each in globs for glob in each), *_SCRATCH), by_hand=True)


def _adds_nothing(*phrases: str, quotes: Quotes) -> bool:
    """To bar an edit "by hand", or "to make it pass", is not to bar every edit."""
    return not phrases[0].startswith(" to ") and limits_of(phrases, quotes) == Limits()
