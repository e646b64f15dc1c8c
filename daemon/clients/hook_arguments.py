"""A client's table of hooks under the user's choices, whatever the shape of the file that they go in."""

from collections.abc import Mapping

from context_graph.daemon.clients.client import Hook
from context_graph.daemon.events.kinds import Occasion
from context_graph.daemon.install.record import Options


def hook_arguments(hooks: Mapping[str, Hook], options: Options) -> dict[str, list[str]]:
    """The events to hook, each with its arguments of `context-graph-cli`."""
    wanted = {event: hook for event, hook in hooks.items() if not (hook.recent and options.old_client)}
    return {event: _arguments(hook, options) for event, hook in wanted.items()}


def _arguments(hook: Hook, options: Options) -> list[str]:
    arguments = [word for word in hook.arguments.split() if not (word == "--on-change" and options.every_prompt)]
    if options.plain and hook.occasion in (Occasion.START, Occasion.PROMPT):
        arguments.append("--plain")
    return arguments
