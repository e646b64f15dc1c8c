"""Orders that bar a thing without naming it: "we use pnpm", "always pass `--locked`", "imports go at the top"."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from context_graph.daemon.calls.facts import Medium
from context_graph.daemon.rules.checks.command import Command
from context_graph.daemon.rules.checks.content import Content
from context_graph.daemon.rules.checks.kinds import Check
from context_graph.daemon.rules.english.acts import RUNNERS, rival_installs
from context_graph.daemon.rules.english.compile import Setting, is_command
from context_graph.daemon.rules.english.limits import TRUNKS, limits_of
from context_graph.daemon.rules.english.prose import Q, chooses, is_hedged
from context_graph.daemon.rules.english.vocabulary import regex
from context_graph.daemon.rules.patterns import Pattern, pattern_of

_CHOICE = regex(
    rf"(?:\buses? (?:only )?(?:the )?|package manager(?::| is) )(?P<tool>{Q}|\w+)(?: (?:workspaces|package manager"
    r"|as (?:the|our|its) package manager))?(?P<tail>.*)"
)
_EVERY_COMMAND = regex(
    rf"\b(?:always|all|every|must)\b.*(?:use|with|via|through) {Q}|use {Q} (?:for|to run) (?:all|every)"
)
_FLAG = regex(
    rf"always (?:use|pass|add|include) (?:the )?{Q}(?: flag| option)?"
    rf"(?: (?:to|with|for|on|when (?:running|using|calling)) {Q}(?: commands)?)?$"
)
_DEMANDED_FLAG = regex(
    rf"(?:^always (?:use|pass|add|include)|^all .{{1,30}} (?:must|should) (?:always )?(?:be run with|use)) (?:the )?{Q}"
    r"(?: flag| option)?(?: for [\w ]+(?<!ing)(?<!s))?$"
)
_ON_A_BRANCH = regex(
    r"always (?:create|use|work (?:on|in|from)) (?:a )?(?:new |separate )?(?:feature |topic )?branch(?:es)?"
    r"(?: first| for (?:all |any |your )?(?:changes|work))?$"
)
_IMPLIED = {
    "inline import": r"(?:always )?(?:(?:put|place|keep) )?(?:all )?imports? (?:(?:must|should|always|go|be|belong) )*"
    r"at (?:the )?(?:very )?top(?: of (?:the |each |a )?(?:file|module)s?)?",
    "default export": r"(?:always|only) use named exports|(?:use )?named exports only",
    "relative import": r"(?:always|only) use absolute imports|(?:use )?absolute imports only",
}


def checks_of_order(clause: str, setting: Setting) -> Iterator[Check]:
    clause = re.sub(r" (?:so|because|since|to ensure) .*", "", clause)
    if is_hedged(clause) or re.search(r"\b(?:not|never|don't)\b", clause):
        return
    advised = {each.words[0] for each in setting.advised if each.words and "--global" not in each.flags}
    yield from _of_runner(clause, setting, advised)
    yield from _of_manager(clause, setting, advised)
    if _FLAG.match(clause) and (whole := list(_of_flag(setting.quotes.within(clause)))):
        yield from whole
    elif _DEMANDED_FLAG.search(clause):
        yield from _of_shown_flag(setting.quotes.within(clause), setting)
    if _ON_A_BRANCH.match(clause):
        yield Command((Pattern(("git", "commit"), branches=TRUNKS),))
    for name, phrase in _IMPLIED.items():
        if re.fullmatch(phrase, clause) and not re.search(r"\b(?:except|unless)\b", setting.passage):
            yield Content((Medium.CODE,), constructs=(name,), excepted=tuple(setting.permitted.excepted))


def _of_runner(clause: str, setting: Setting, advised: set[str]) -> Iterator[Command]:
    quoted = setting.quotes.within(clause)
    runner = next((each for each in RUNNERS for text in quoted if re.fullmatch(rf"{each}(?: [<.].*)?", text)), "")
    if runner.endswith(" run") and _EVERY_COMMAND.search(clause):
        names = ["pytest", "ruff", "mypy", "pyright", *(["python"] if "python" in clause else [])]
        if barred := tuple(Pattern((name,)) for name in names if name not in advised):
            yield Command(barred, (Pattern(tuple(runner.split())),), runner, on_host=True)


def _of_manager(clause: str, setting: Setting, advised: set[str]) -> Iterator[Command]:
    choice = _CHOICE.search(clause)
    if choice and chooses(clause):
        tool = "".join(setting.quotes.within(choice["tool"])) or choice["tool"]
        rivals = [replace(each, lacks=("--global",)) for each in rival_installs(tool) if each.words[0] not in advised]
        if rivals and (limits := limits_of([choice["tail"]], setting.quotes)) and not limits.globs:
            yield Command(tuple(rivals), instead=tool)


def _of_flag(quoted: list[str]) -> Iterator[Command]:
    """One quote of a command with its flag, or one of each."""
    command = " ".join(reversed(quoted))
    whole = pattern_of(command) if quoted[0].startswith("-") == (len(quoted) == 2) and is_command(command) else None
    if whole and len(whole.flags) == 1:
        yield Command((Pattern(whole.words, lacks=whole.flags),))


def _of_shown_flag(quoted: list[str], setting: Setting) -> Iterator[Command]:
    """A flag that is demanded of no command belongs to the one that the passage shows it with."""
    flag = quoted[-1].split()[0].partition("=")[0] if quoted[-1].startswith("--") else ""
    shown = {each.words[:2] for each in setting.nearby if flag in each.flags}
    if len(shown) == 1:
        yield Command((Pattern(shown.pop(), lacks=(flag,)),))
