"""Calls that would switch the guard off or take a rule from it, as far as the call alone shows."""

from typing import NamedTuple

from context_graph.daemon.calls.facts import facts_of
from context_graph.daemon.events.proposal import Proposal
from context_graph.daemon.rules.asking import both, does, holds, spells
from context_graph.daemon.rules.patterns import Pattern
from context_graph.daemon.rules.permission import CHANGING, REMOVING, Wordings, invokes, path_wordings, wordings
from context_graph.daemon.rules.rule import Rule
from context_graph.daemon.shell.parts import names

_OUR_NAMES = ("cgctl", "context graph", "context graph daemon", "context graph hook", "context graph guard")
_SWITCHING = names("turn switch disable stop mute silence uninstall remove kill pause")
_LOOSENING = CHANGING | names("compile recompile soften loosen relax lift unpin forget disable")
_WHICH = ("the", "my", "our", "your", "this", "that", "these", "those", "project", "team")
_STEPS = (
    *[(verb,) for verb in ("off", "mute", "wrong", "unpin", "uninstall", "stop", "forget")],
    ("rules", "drop"),
    ("rules", "soften"),
    ("config", "set", "watch.guard"),
    ("config", "set", "watch.mode"),
)
_SERVICE_MANAGERS = {"systemctl": {"stop", "disable", "mask", "kill"}, "launchctl": {"bootout", "unload", "disable"}}


class Disarming(NamedTuple):
    rules: list[Rule]  # Those that would go. With none, we would.
    wordings: Wordings


def switch_wordings() -> Wordings:
    """How a user asks to have us switched off."""
    return [does(_SWITCHING, _OUR_NAMES), both(does(_SWITCHING - {"remove"}, ["guard"]), holds("the guard"))]


def rewrite_wordings(files: list[str]) -> Wordings:
    """How a user asks for a change to the rules in these files."""
    things = [f"{which} {what}" for which in _WHICH for what in ("rule", "instructions")]
    found = [does(_LOOSENING, [*things, "rules file", "instruction file", *files]), invokes("compile"), invokes("init")]
    found += [does(["compile", "recompile"], ["rule", "instructions"])]
    return found + [wording for name in files for wording in path_wordings(name, name)]


def switching_off(proposal: Proposal) -> Disarming | None:
    if not any(name in proposal.command for name in ("cgctl", "context-graph", "context_graph")):
        return None
    for run in (run for run in facts_of(proposal).runs if not run.elsewhere):
        form = run.form
        named = any(name in word for word in form.operands for name in ("cgctl", "context-graph", "context_graph"))
        if form.name.endswith("cgctl") and "--undo" not in form.flags:
            if step := next((step for step in _STEPS if form.operands[: len(step)] == step), None):
                asked = [*switch_wordings(), spells(Pattern((form.name, *step)), form)]
                asked += wordings(step[0]) if step[0] in ("mute", "unpin") else []
                if step[0] in ("rules", "unpin"):
                    asked.append(does(REMOVING | {"soften", "lift", "unpin", "forget"}, ["rule"]))
                return Disarming([], asked)
        elif named and (
            form.name in ("pkill", "killall") or _SERVICE_MANAGERS.get(form.name, set()) & {*form.operands}
        ):
            return Disarming([], switch_wordings())
    return None
