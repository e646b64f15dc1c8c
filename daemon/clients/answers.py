"""The agent's last message of a turn, as an event holds it."""

from context_graph.daemon.clients.fields import Json, text_at
from context_graph.daemon.events.event import Event
from context_graph.daemon.secrets.redactor import Redactor
from context_graph.daemon.text.excerpts import excerpt

JUDGED_END, SEARCHED_END = 2000, 32_000  # Characters kept from each end.


def fill_answer(event: Event, payload: Json, redact: Redactor) -> None:
    event.extended = payload.get("stop_hook_active") is True
    text = text_at(payload, "last_assistant_message")
    event.message = kept = excerpt(text.strip(), redact, SEARCHED_END, SEARCHED_END)
    if len(kept) > 2 * JUDGED_END:
        event.message, event.long_message = f"{kept[:JUDGED_END]}\n…\n{kept[-JUDGED_END:]}", kept
