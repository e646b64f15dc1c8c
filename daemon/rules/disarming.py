"""Calls that would switch the guard off or take a rule from it, as far as the call alone shows."""

from typing import NamedTuple

from context_graph.daemon.calls.facts import facts_of
from context_graph.daemon.events.proposal import Proposal
from context_graph.daemon.rules.permission import Wordings, wordings
from context_graph.daemon.rules.rule import Rule

OUR_NAMES = ("cgctl", "context graph", "guard")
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


def switching_off(proposal: Proposal) -> Disarming | None:
    if not any(name in proposal.command for name in ("cgctl", "context-graph", "context_graph")):
        return None
    for run in facts_of(proposal).runs:
        form = run.form
        named = any(name in word for word in form.operands for name in ("cgctl", "context-graph", "context_graph"))
        if form.name.endswith("cgctl") and "--undo" not in form.flags:
            if step := next((step for step in _STEPS if form.operands[: len(step)] == step), None):
                asked = {"rules": ("rule",), "unpin": ("rule", "unpin"), "mute": ("mute",)}.get(step[0], ())
                return Disarming([], wordings(*OUR_NAMES, *asked))
        elif named and (
            form.name in ("pkill", "killall") or _SERVICE_MANAGERS.get(form.name, set()) & {*form.operands}
        ):
            return Disarming([], wordings(*OUR_NAMES))
    return None
