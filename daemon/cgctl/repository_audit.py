"""The audit of the repository that the user is in: of its stored sessions, or else of the clients' transcripts."""

import sys

from context_graph.daemon.control import requests
from context_graph.daemon.control.audit import Audit
from context_graph.daemon.control.client import DaemonDown, here, send

FEW = 20  # With fewer sessions stored, the transcripts may well say more.


def of_this_repository(dismiss: str = "", restore: str = "", most_files: int = sys.maxsize) -> tuple[Audit, bool]:
    """Also whether it is of the stored sessions."""
    try:
        stored = send(requests.Audit(dismiss=dismiss, restore=restore, folder=here()["folder"]), None)
    except DaemonDown:
        if dismiss or restore:
            raise
        stored = None
    if stored and stored["sessions"] >= FEW:
        return stored, True
    from context_graph.daemon.cgctl.auditing import audit_of
    from context_graph.daemon.cgctl.learning import oldest_first, transcripts_of
    from context_graph.daemon.ingest.guide import read_rules, texts_of

    paths = [str(path) for path in oldest_first(transcripts_of(here()["folder"]), most_files)]
    if stored and not paths:
        return stored, True
    project, reading = read_rules(here()["folder"])
    found, _ = audit_of(paths, texts_of(reading, project), reading.rules, stored["dismissed"] if stored else ())
    return (stored, True) if stored and stored["sessions"] >= found["sessions"] else (found, False)
