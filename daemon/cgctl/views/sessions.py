"""Sessions as rows of a table."""

from collections.abc import Mapping, Sequence
from typing import Any

from context_graph.daemon.cgctl.views.output import ago, count, short_path, table
from context_graph.daemon.clients.known import DEFAULT
from context_graph.daemon.text.ids import short_id


def session_table(sessions: Sequence[Mapping[str, Any]]) -> None:
    table(
        ("SESSION", "PROJECT", "IC", "r", "STATUS", "CALLS", "SEEN", "NOTES", "GOAL"),
        [
            (
                short_id(each["session_id"]),
                short_path(each["project"], 28),
                *("?" if each[name] is None else f"{each[name]:.2f}" for name in ("ic", "r")),
                each["status"],
                str(each["calls"]),
                ago(each["last_at"]),
                ", ".join([*notes(each), *_doings(each)]) or "-",
                subject(each) or "-",
            )
            for each in sessions
        ],
    )


def subject(session: Mapping[str, Any]) -> str:
    """The goal if it is sure. Otherwise the latest requests, the last of them first, since a narrow column cuts."""
    quoted = ", after ".join(f'"{text}"' for text in reversed(session["requests"]))
    return str(session["goal"]) or (quoted and f"asked {quoted}")


def _doings(session: Mapping[str, Any]) -> list[str]:
    client = [session["client"]] if session["client"] != DEFAULT else []
    return client + [count(session[f"{noun}s"], noun) for noun in ("stop", "hint") if session[f"{noun}s"]]


def notes(session: Mapping[str, Any]) -> list[str]:
    if not session["live"]:
        return ["learned" if session["learned"] else "ended"]
    troubled = {kind for agent in session["subagents"] for kind in agent["findings"]}
    return [
        *(["NEEDS YOU"] if session["escalated"] else []),
        *(["hooks silent"] if session["ic"] is None else session["findings"]),
        *(f"subagent {kind}" for kind in sorted(troubled)),
        *(["muted"] if session["muted"] else []),
    ]
