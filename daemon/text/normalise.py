"""Output without what changes from run to run: times, pids, addresses and temporary paths."""

import re

from context_graph.daemon.lazy import lazy

# Repeats are bounded, or cannot start inside a run of their own characters, so that time stays linear.
_TEMPORARY = lazy(r"/(?:tmp|var/folders|var/tmp)/[^\s'\":,)]*")
_LABELLED = lazy(
    r"\b(?=[gjprstw])(pid|ppid|tid|process|thread|goroutine|worker|port|seed|(?:request|trace|run|job)[ _-]?id)"
    r"[\s=:#('\"-]{1,4}[a-z_-]{0,8}\d[\w-]*",
    re.IGNORECASE,
)
_LABELS = ("pid", "tid", "process", "thread", "goroutine", "worker", "port", "seed", "id")
_NUMBERS = lazy(
    r"""(?=[0-9a-f])(?:  # All of these start so. Asking first spares most places the rest.
    (?<![0-9a-zA-Z])(?:
        0x[0-9a-fA-F]{4,}                                             # an address
      | [0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}                   # a UUID
      | \d{4}[-/]\d\d[-/]\d\d(?:[T _]\d\d[:_-]\d\d[\d:_.,-]{0,14}Z?)? # a date
      | \d\d?:\d\d:\d\d(?:[.,]\d{1,9})?                               # a time of day
      | (?:\d{1,4}m\ ?)?\d{1,9}(?:[.,]\d{1,9})?\ ?(?:[nµum]?s|secs?|(?:milli)?seconds?|min|[kKMG]i?B/s|it/s)\b
      | (?=[a-f]{0,11}\d)[0-9a-f]{12,}\b                              # a hash, or milliseconds since the epoch
      | 1[6-9]\d{8}\b                                                 # seconds since the epoch
    )
    | (?:(?<=localhost:)|(?<=127\.0\.0\.1:)|(?<=\(node:)|(?<===)(?=\d{2,7}==)|(?<=\[)(?=\d{3,7}\]))\d{2,7}
    | (?<=\d:)[3-6]\d{4}(?=->)                                        # the near port of a connection
    | (?<=@)[0-9a-f]{6,8}\b                                           # a Java object
    )""",
    re.VERBOSE,
)
# Rust gives a thread's id after its name, and a shell the pid before the signal that ended it.
_BARE_ID = lazy(r"(?<=' \()\d{1,9}(?=\) panicked)|(?<= ) {0,6}\d{1,9}(?= (?:Segmentation|Killed|Abort|Bus error))")
_ENDINGS = (") panicked", " Segmentation", " Killed", " Abort", " Bus error")
_POSITIONS = lazy(r"(?:\b[Ll]ine |(?<=[A-Za-z])[:(])\d{1,7}(?:[:,]\d{1,5})?")
_SHORT_ID = lazy(r"(?<![0-9A-Za-z])(?=[a-f]{0,11}\d)(?=\d{0,11}[a-f])[0-9a-f]{6,11}\b|\breq[_-]\w{4,40}")
_SUBSTANCE = lazy(r"\d|\w\W+\w+\W+\w")  # A number, or more words than a label has.
_FIELD = lazy(r"""(?<![\w-])([A-Za-z][\w-]{0,40})\\?["']? ?[:=] ?\\?["']?[\w.:+/=-]{1,80}""")
_NAME_PART = lazy(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
# By the end of its name, a field is about the exchange and not about what was asked.
_EXCHANGES = frozenset(("request", "req", "trace", "span", "correlation", "response", "call", "invocation"))
_TIMES = frozenset(("time", "timestamp", "ts", "at", "took", "elapsed", "duration", "latency", "ms"))
_REQUEST_ID = "<request>"  # Nobody asks for one, so it marks a reply even where the reply is empty.
_BREAKS = lazy(r"[\n,\[\]{}] *")


def normalise(text: str) -> str:
    if "/tmp/" in text or "/var/" in text:
        text = _TEMPORARY.sub(_temporary, text)
    if any(ending in text for ending in _ENDINGS):
        text = _BARE_ID.sub("#", text)
    lowered = text.lower()
    if any(label in lowered for label in _LABELS):
        text = _LABELLED.sub(r"\1 #", text)
    return _NUMBERS.sub("#", text)


def _temporary(match: re.Match[str]) -> str:
    """A project may itself live in a temporary folder, so a file's name is kept unless it looks made up."""
    name = match[0].rpartition("/")[2]
    made_up = "." not in name or name.startswith(("tmp", ".")) or any(map(str.isdigit, name))
    return "/tmp/#" if made_up else f"/tmp/#/{name}"


def likeness(text: str) -> str:
    """The same for two outputs that differ only in times, ids or order. Empty if those are the whole answer."""
    rest = "\n".join(sorted(_BREAKS.split(_SHORT_ID.sub("#", normalise(_FIELD.sub(_field, text))))))
    return rest if _REQUEST_ID in rest or _SUBSTANCE.search(rest[-1000:]) else ""


def _field(match: re.Match[str]) -> str:
    """A field without its value, whatever the shape of that, if its name makes it a request's id or a time."""
    *first, last = map(str.lower, _NAME_PART.findall(match[1]))
    if last == "id" and first and first[-1] in _EXCHANGES:
        return _REQUEST_ID
    return f"{match[1]} #" if last in _TIMES and match[0].rstrip("Zms.")[-1:].isdigit() else match[0]


def without_positions(text: str) -> str:
    """Line and column numbers move with every edit above them, while the failure stays the same."""
    return _POSITIONS.sub("", text)
