"""What matters now, and the answer to "did it run anything?", as every view words them."""

from collections.abc import Mapping
from typing import Any

from context_graph.daemon.cgctl.views.output import ago, count, paint, plain


def lead(session: Mapping[str, Any]) -> str:
    text = plain(session["headline"])
    return paint(text, None if text.endswith("unchecked") else "yellow", bold=True)


def checks_line(session: Mapping[str, Any], files: int = 3) -> str:
    passed, last, edited = session["last_passed"], session["last_check"], session["unchecked"]
    parts = [f"Last passing check: `{passed['command']}`, {ago(passed['at'])}." if passed else "No check has passed."]
    if last and last["error"]:
        parts.append(f"The latest failed: `{last['command']}`, {ago(last['at'])}.")
    since = " since it passed" if passed else ""
    names = ", ".join(edited[:files]) + (", …" if len(edited) > files else "")
    parts.append(f"{count(len(edited), 'file')} edited{since}: {names}" if edited else f"No file edited{since}.")
    return plain(" ".join(parts))
