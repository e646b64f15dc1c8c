"""The tools, one method each. A model reads their docstrings.

None is `async`, so the SDK runs each call in a thread, and one that waits for the daemon holds up no other.
"""

import uuid
from typing import Annotated, Any

from mcp.server.mcpserver.exceptions import ToolError
from pydantic import Field

from context_graph.daemon.control import requests
from context_graph.daemon.control.search import MAX_AROUND, MAX_QUERY
from context_graph.daemon.events.kinds import Occasion
from context_graph.daemon.mcp import results
from context_graph.daemon.mcp.caller import Caller

SessionId = Annotated[
    str | None, Field(description="A session of this project, by its id or the start of it. Default: the calling one.")
]
NewId = Annotated[
    str | None, Field(max_length=100, description="The whole id to start or resume. Default: the calling session's.")
]
Phase = Annotated[
    requests.Phase,
    Field(description="nrem files recent work in memory, rem looks the present failure up, full_cycle does both."),
]
Words = Annotated[
    str, Field(max_length=MAX_QUERY, description="A question in plain words, or an error, a command or a file's name.")
]


class Tools:
    def __init__(self, caller: Caller) -> None:
        self._caller = caller

    def get_identity_continuity(self, session_id: SessionId = None) -> results.Continuity:
        """Whether this session is on course: its identity continuity (IC) from 0 to 1, and the evidence for any loop,
        repeated failure or drift from the user's request. Use it when unsure that recent work is getting anywhere."""
        return results.Continuity.of(self._numbers(session_id))

    def get_ego_state(self, session_id: SessionId = None) -> results.EgoState:
        """The session's goal if it is sure, the latest requests, and the 13 facets of its purpose vector with evidence.
        Use it to see why IC is low."""
        return results.EgoState.of(self._numbers(session_id))

    def get_kuramoto_state(self, session_id: SessionId = None) -> results.KuramotoState:
        """The 13 oscillators behind IC: their phases, and their agreement r, which stays low while trouble lasts.
        For diagnosis."""
        return results.KuramotoState.of(self._numbers(session_id))

    def get_consciousness_state(self, session_id: SessionId = None) -> results.ConsciousnessState:
        """The score C that the status line names, from Dormant to Conscious, with its three factors and IC.
        It is a measure of recent tool calls."""
        return results.ConsciousnessState.of(self._numbers(session_id))

    def get_memetic_status(self, session_id: SessionId = None) -> results.MemeticStatus:
        """How surprising recent results were (entropy) and how much of the work was on course (coherence), with the
        guidance that follows from them and the size of the project's memory."""
        return results.MemeticStatus.of(self._numbers(session_id))

    def get_health_status(self, session_id: SessionId = None) -> results.Health:
        """Whether Context Graph itself works: its daemon, its store, and this session's hooks and feedback loops.
        Use it when another of these tools fails or its numbers stand still."""
        daemon, report = self._caller.send(requests.Status())["daemon"], self._caller.find(session_id)
        session = report["session"] if report else None
        problems = len(daemon["problems"])
        return results.Health.of(
            daemon,
            session_id=session["session_id"] if session else None,
            healthy=not problems,
            summary=f"Problems: {problems}. `cgctl status` lists them." if problems else "All subsystems operational",
            store_ok=daemon["store"]["ok"],
            events_waiting=daemon["spool"]["waiting"],
            hooks_firing=session["ic"] is not None if session and session["live"] else None,
            loops=self._caller.send(requests.Components(), session_id) if session else [],
        )

    def get_brief(self, session_id: SessionId = None) -> results.Brief:
        """Notes on the session in at most 2,000 characters: the goal, the user's standing rules word for word, open
        tasks, files in flight, commands that work, dead ends and the last failure. Use it to pick up a lost thread."""
        return results.Brief.of(self._caller.send(requests.Brief(), session_id))

    def recall(self, query: Words, session_id: SessionId = None) -> results.Recalled:
        """Search this repository's sessions (prompts, answers, plans, commits, commands, failures, files) for dated
        excerpts. Use it to find how or why something was done or decided, or on an error that may have come up
        before."""
        return results.Recalled.of(self._caller.send(requests.Recall(query=query), session_id))

    def audit(self, session_id: SessionId = None) -> results.Audit:
        """What keeps costing this repository's sessions, each with a fix: recurring failures, instructions typed again,
        broken rules, reruns and floods. Use it to improve the set-up, agreeing each change with the user."""
        return results.Audit.of(self._caller.send(requests.Audit(), session_id))

    def get_turns(
        self,
        ref: Annotated[str, Field(min_length=1, max_length=300, description="The ref of an excerpt from recall.")],
        around: Annotated[int, Field(ge=0, le=MAX_AROUND, description="Turns before and after its own.")] = 1,
        session_id: SessionId = None,
    ) -> results.Turns:
        """Read the turn of a past session that an excerpt from recall comes from, and those around it: what the user
        asked, what was run and changed, and the final answer."""
        return results.Turns.of(self._caller.send(requests.Turns(ref=ref, around=around), session_id))

    def trigger_dream(
        self,
        rationale: Annotated[str, Field(description="Why, for the record.")] = "",
        phase: Phase = "full_cycle",
        force: Annotated[bool, Field(description="Even if nothing has happened since the last dream.")] = False,
        session_id: SessionId = None,
    ) -> results.Dreamt:
        """Consolidate the session's work into the project's memory now, and look the present failure up in it.
        This also happens by itself in a crisis, at a compaction and when the session ends."""
        request = requests.Dream(rationale=rationale, phase=phase, force=force)
        return results.Dreamt.of(self._caller.send(request, session_id))

    def trigger_mental_check(self, session_id: SessionId = None) -> results.MentalCheck:
        """Bring the session's notes up to date and test its recent work against the user's goal. Returns whether it
        is on course, and the evidence if it is not."""
        self._numbers(session_id)  # A session that is not being heard must not pass for one on course.
        return results.MentalCheck.of(self._caller.send(requests.MentalCheck(), session_id))

    def session_start(
        self,
        session_id: NewId = None,
        fresh: Annotated[
            bool, Field(description="Start a new session with pinned rules only, as /clear does.")
        ] = False,
    ) -> results.Started:
        """Start a session and get what the project remembers, or resume one that exists. For clients without hooks:
        in Claude Code this has already happened."""
        name = session_id or ("" if fresh else self._caller.own_id()) or str(uuid.uuid4())
        resumed = self._caller.has_session(name)
        if resumed and fresh:
            raise ToolError(f"Session {name!r} exists. Leave out fresh to resume it, or session_id to get a new one.")
        if "+" in name and not resumed:  # The daemon would send the hooks of the session before the sign to this one.
            raise ToolError("A new session's id cannot hold a `+`. Give another, or leave it out.")
        source = "resume" if resumed else "clear" if fresh else "startup"
        taken = self._hook(None, hook_event_name=Occasion.START, session_id=name, source=source)
        self._caller.adopt(name)
        return results.Started.of(taken, resumed=resumed)

    def add_check(
        self,
        quote: Annotated[str, Field(max_length=600, description="The user's words that set the limit, exactly.")],
        check: Annotated[
            dict[str, Any],
            Field(
                description='What to stop. {"commands": ["git push"]}, {"paths": ["tests/**"]}, '
                '{"only_paths": ["src/**"]}, {"run": ["make test"], "before": ["commit"]}, or other keys that '
                "`cgctl rules guide` lists."
            ),
        ],
    ) -> results.AddedCheck:
        """Have a limit that the user typed in this session, in any language, enforced until it ends. Use it when the
        user says what must not be run or changed. It can only add to the rules, and the user is shown it."""
        return results.AddedCheck(**self._caller.send(requests.AddCheck(quote=quote, check=check)))

    def session_end(
        self,
        reason: Annotated[str, Field(max_length=100, description="Why, in a word or two.")] = "other",
        session_id: SessionId = None,
    ) -> results.Ended:
        """End a session, which stores it and consolidates its work. For clients without hooks: Claude Code does this
        by itself."""
        return results.Ended.of(self._hook(session_id, hook_event_name=Occasion.END, reason=reason))

    def post_tool_use(
        self,
        tool_name: Annotated[str, Field(min_length=1, description="As in Claude Code: Bash, Read, Edit and so on.")],
        tool_input: Annotated[dict[str, Any] | None, Field(description='Such as {"command": "make test"}.')] = None,
        tool_response: Annotated[str | dict[str, Any], Field(description="What the tool returned.")] = "",
        error: Annotated[str, Field(description="What it said instead, if it failed.")] = "",
        tool_use_id: Annotated[str, Field(description="A call with this id counts once, however it arrives.")] = "",
        session_id: SessionId = None,
    ) -> results.Scored:
        """Report a finished tool call, and get the new IC and any nudge. For clients without hooks: in Claude Code
        every call is already reported, and would count twice."""
        event, outcome = (Occasion.FAILED_CALL, "error") if error else (Occasion.CALL, "tool_response")
        call = {"tool_name": tool_name, "tool_input": tool_input or {}, outcome: error or tool_response}
        return results.Scored.of(self._hook(session_id, hook_event_name=event, tool_use_id=tool_use_id, **call))

    def _numbers(self, session_id: str | None) -> dict[str, Any]:
        """All that is known of a session's main agent."""
        report = self._caller.report(session_id)
        if report["session"]["ic"] is None and report["session"]["learned"]:
            raise ToolError("This session was learned from a transcript, and is not scored.")
        if report["session"]["ic"] is None:
            raise ToolError("This session's hooks have stopped firing, so its state is unknown. Run `cgctl doctor`.")
        main = next(agent for agent in report["agents"] if not agent["agent_id"])
        return {**report["session"], **main, "graph": report["graph"]}

    def _hook(self, about: str | None, /, **payload: Any) -> dict[str, Any]:
        taken = self._caller.send(requests.Hook(payload=payload), about)
        return {**taken, **taken["session"]}
