"""The picture that `cgctl top` shows. It is built of `Text` alone, so Rich never reads users' words as markup."""

import os
import time
from collections import Counter
from collections.abc import Callable
from typing import Any, NamedTuple

from rich.text import Text

from context_graph.daemon.cgctl.views.client_names import ANY_CLIENT
from context_graph.daemon.cgctl.views.loop_outcomes import HEALTH_COLOURS, duration
from context_graph.daemon.cgctl.views.output import COLOURS, ago, count, plain, sparkline
from context_graph.daemon.cgctl.views.sessions import notes, subject
from context_graph.daemon.control import requests
from context_graph.daemon.control.client import DaemonDown, Refused, send
from context_graph.daemon.identity import IdentityStatus
from context_graph.daemon.text.ids import short_id

Row = dict[str, Any]

PATIENCE = 3.0
WIDE = 140  # From here on the goal has a column. Below, it has a line of its own if there is room.
SHOWN_PROBLEMS = 3
UNKNOWN: Row = {"ic": None, "r": None, "status": "Unknown", "trend": [], "health": None, "stale": True}


def _lead(row: Row) -> Text:
    name = plain(f"{short_id(row['session_id'])} in {os.path.basename(row['project'])}: ")
    return Text.assemble(
        name, (plain(row["headline"]), "bold" if row["headline"].endswith("unchecked") else "bold yellow")
    )


def _project(row: Row, width: int) -> Text:
    return Text(plain(os.path.basename(row["project"]) or row["project"]), "bold")


def _score(value: float | None, row: Row) -> Text:
    return Text("?" if value is None else f"{value:.2f}", COLOURS.get(row["status"], ""))


def _trend(row: Row, width: int) -> Text:
    values = row["trend"][-width:] if row["ic"] is not None else []
    bars = sparkline(values, width).replace("█", "▇")  # Full blocks would run into the row above.
    return Text.assemble(*((bar, COLOURS[IdentityStatus.from_ic(ic)]) for bar, ic in zip(bars, values, strict=True)))


def _notes(row: Row, width: int) -> Text:
    if row.get("stale"):
        return Text()
    style = "" if not row["live"] else "bold bright_red" if row["escalated"] else "yellow"
    return Text(", ".join(notes(row | {"subagents": []})), style)  # Those have rows of their own.


class Column(NamedTuple):
    heading: str
    field: str
    narrow: int  # Its width in a narrow terminal. Zero leaves it out.
    wide: int
    cell: Callable[[Row, int], Text]
    right: bool = False


COLUMNS = (
    Column("SESSION", "session_id", 8, 8, lambda row, _: Text(plain(short_id(row["session_id"])))),
    Column("PROJECT", "project", 11, 14, _project),
    Column("IC", "ic", 4, 4, lambda row, _: _score(row["ic"], row)),
    Column("TREND", "trend", 12, 20, _trend),
    Column("STATUS", "status", 8, 8, lambda row, _: Text(row["status"], COLOURS.get(row["status"], ""))),
    Column("LOOPS", "health", 0, 11, lambda row, _: Text(row["health"] or "-", HEALTH_COLOURS.get(row["health"], ""))),
    Column("CALLS", "calls", 0, 5, lambda row, _: Text(str(row["calls"])), right=True),
    Column("NUDGES", "nudges", 0, 6, lambda row, _: Text(str(row["nudges"])), right=True),
    Column("SEEN", "last_at", 4, 4, lambda row, _: Text(ago(row["last_at"]).removesuffix(" ago")), right=True),
    Column("FINDINGS", "findings", 200, 31, _notes),
    Column("GOAL", "goal", 0, 300, lambda row, _: Text(plain(subject(row)))),
)


class Dashboard:
    def __init__(self) -> None:
        self.daemon: Row | None = None
        self._loops: Row | None = None
        self._sessions: list[Row] = []
        self._problems: list[str] = []

    def refresh(self) -> None:
        """While the daemon is away its sessions stay listed, with nothing that could pass for current."""
        self._loops = None
        try:
            status: Row = dict(send(requests.Status(), PATIENCE))
        except (DaemonDown, Refused) as error:
            self.daemon, self._problems = None, [error.message]
            self._sessions = [row | UNKNOWN for row in self._sessions]
            return
        self.daemon, self._problems = status["daemon"], status["daemon"]["problems"]
        self._sessions = sorted(status["sessions"], key=_rank)
        try:
            self._loops = dict(send(requests.Loops(brief=True), PATIENCE))
        except (DaemonDown, Refused) as error:
            self._problems = self._problems or [error.message]

    def lines(self, width: int, height: int | None = None) -> list[Text]:
        """The whole picture. With a height it fills a screen, and leaves out the calmest sessions if it must."""
        problems = [Text(f"! {plain(each)}", "yellow") for each in self._problems[: height and SHOWN_PROBLEMS]]
        urgent = [row for row in self._sessions if row["live"] and row["headline"] and not row.get("stale")]
        leads = [_lead(row) for row in sorted(urgent, key=lambda row: row["headline"].endswith("unchecked"))]
        head = [*leads[: height and SHOWN_PROBLEMS], self._title(), self._closure(), self._health(), *problems, Text()]
        lines = head + self._table(width, height and height - len(head) - 1)
        if height:
            lines += [Text() for _ in range(height - len(lines) - 1)]
            lines.append(Text(f"q quits · cgctl why SESSION has the evidence · {time.strftime('%H:%M:%S')}", "dim"))
        for line in lines:
            line.rstrip()
            line.truncate(width, overflow="ellipsis")
        return lines

    def _title(self) -> Text:
        if self.daemon is None:
            return _labelled("Daemon", ("not answering", "bold red"), ": every session is unknown")
        totals = [count(sum(row["live"] for row in self._sessions), "live session")]
        totals += [count(self.daemon[f"{noun}s"], noun) for noun in ("call", "nudge", "dream")]
        mode = ("observing only", "yellow") if self.daemon["mode"] == "observe" else ("running", "green")
        return _labelled("Daemon", mode, *(f" · {each}" for each in totals))

    def _closure(self) -> Text:
        if (loops := self._loops) is None:
            return _labelled("Loops", "unknown")
        begun, closed, timed_out = (loops[f"loops_{name}"] for name in ("initiated", "closed", "timed_out"))
        window = duration(loops["window"])
        if not begun:
            return _labelled("Loops", f"none in {window}")
        return _labelled(
            "Loops",
            f"{closed:,} of {begun:,} closed in {window} · ",
            (f"{timed_out:,} timed out", "red" if timed_out else ""),
            f" · {begun - closed - timed_out:,} open",
            f" · median {duration(loops['p50_latency'])}" if closed else "",
        )

    def _health(self) -> Text:
        if self._loops is None:
            return _labelled("Health", "unknown")
        tally = Counter(each["status"] for each in self._loops["components"])
        parts = [Text(f"{tally[name]} {name}", colour) for name, colour in HEALTH_COLOURS.items() if tally[name]]
        return _labelled("Health", f"{count(tally.total(), 'component')}: ", Text(" · ").join(parts))

    def _table(self, width: int, room: int | None) -> list[Text]:
        rows = self._sessions
        if not rows:
            return [Text(f"No recent session. One appears here when {ANY_CLIENT} starts.")] if self.daemon else []
        columns = [(each, size) for each in COLUMNS if (size := each.wide if width >= WIDE else each.narrow)]
        heading = _join([_fit(Text(each.heading), size, each.right) for each, size in columns])
        heading.stylize("bold")
        blocks = [[_cells(each, columns) for each in (row, *_troubled_subagents(row))] for row in rows]
        spare = len(rows) if room is None else room - 1 - sum(map(len, blocks))
        lines = [heading]
        for number, (row, block) in enumerate(zip(rows, blocks, strict=True)):
            if width < WIDE and number < spare and (second := _second_line(row)):
                block.insert(1, second)
            if room is not None and spare < 0 and len(lines) + len(block) >= room:
                lines += block[: max(0, room - len(lines) - 1)]
                return [*lines, Text(f"… {count(len(rows), 'session')} in all", "dim")]
            lines += block
        return lines


def _cells(row: Row, columns: list[tuple[Column, int]]) -> Text:
    """A subagent has no value in some columns."""
    line = _join(
        [_fit(each.cell(row, size) if each.field in row else Text(), size, each.right) for each, size in columns]
    )
    if not row["live"]:
        line.stylize("dim")
    return line


def _troubled_subagents(row: Row) -> list[Row]:
    if row["ic"] is None or not row["live"]:
        return []
    shared = {"session_id": "└ sub", "live": True, "escalated": False, "muted": [], "subagents": []}
    return [agent | shared | {"project": agent["agent_id"]} for agent in row["subagents"] if _has_trouble(agent)]


def _second_line(row: Row) -> Text | None:
    """What a narrow terminal has no column for."""
    health = "" if row["health"] in (None, "CONSCIOUS") else f"loops {row['health']} · "
    if not (health or subject(row)):
        return None
    return Text.assemble(" " * 10, (health, HEALTH_COLOURS.get(row["health"], "")), (plain(subject(row)), "dim"))


def _has_trouble(agent: Row) -> bool:
    return any(kind != "waiting" for kind in agent["findings"])


def _rank(row: Row) -> tuple[bool, bool, bool, float]:
    """Those that need someone first. Otherwise by start, so that rows hold still while their agents work."""
    troubled = row["ic"] is None or any(map(_has_trouble, (row, *row["subagents"])))
    return not row["live"], not row["escalated"], not troubled, -row["started"]


def _labelled(label: str, *parts: str | Text | tuple[str, str]) -> Text:
    return Text.assemble((f"{label:8}", "bold"), *parts)


def _fit(cell: Text, width: int, right: bool) -> Text:
    cell.truncate(width, overflow="ellipsis")
    cell.align("right" if right else "left", width)
    return cell


def _join(cells: list[Text]) -> Text:
    return Text("  ").join(cells)
