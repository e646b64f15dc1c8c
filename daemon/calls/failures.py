"""How a call ended, read from its output: still running, or failed and with what."""

import re

from context_graph.daemon.events.event import Failure
from context_graph.daemon.lazy import lazy
from context_graph.daemon.text.excerpts import digest, one_line
from context_graph.daemon.text.normalise import normalise, without_positions

LINE_LIMIT = 200
SIGNATURE_LINES, ENDING_LINES, FRAMES = 12, 25, 2

_PENDING = lazy(
    r"(?<![a-z])(?:in[ _-]?progress)\b|\b(?:pending|queued|running|waiting|not (?:yet )?ready|building|deploying"
    r"|provisioning|starting|containercreating)\b"
)
_NARRATION = lazy(r"\b(?:running|building|starting|deploying) \w")
_STILL_RUNNING = lazy(r"\b(?:status|state)\W{1,4}(?:pending|queued|in[ _]progress|running)\b|\bstill running\b")

# Lines that show a failure even when the exit code does not.
_CERTAIN = (
    r"(?:[\w.]{0,80}(?:Error|Exception)|[\w.]{1,80}(?:DoesNotExist|NotFound))(?: \[\w+\])?(?::|$)",
    r"E {3}",
    r"(?:FAILED|FAIL|--- FAIL|fatal|panic|error(?:\[\w+\])?|ERROR(?=:))(?::| +\S|\t)",
    r"ERROR \S{1,200}(?:::|\.py)",
    r"(?:npm (?:ERR!|error)|make(?:\[\d+\])?: \*\*\*|\*\* \(\w|Segmentation fault|thread '.{1,80} panicked|BUILD FAIL)",
    r"[^\s:(]{1,200}(?:\(\d+,\d+\):|:\d+(?::\d+)?(?::| -)) (?:fatal )?error\b",
    r"[^\s:]{1,60}: [^\n]{0,200}(?:command not found|No such file or directory|Permission denied|: not found$"
    r"|no matches found: |Segmentation fault|undefined reference to)",
    r"(?:\[ERROR\] +\S|curl: \(\d|Error (?:from server|response from daemon)|E: [A-Z]|[a-z][a-z ]{2,30} failed: )",
    r"(?:Exception in thread |PHP (?:Fatal|Parse) error|│ Error: |docker: Error|psql:\S{0,200} (?:ERROR|error):)",
    r"[^\s:]{1,200}:\d+:in .{1,300}Error\)$",  # Ruby
)
_CERTAIN_LINE = lazy(rf"\n[ \t]{{0,8}}((?:{'|'.join(_CERTAIN)}).*)", re.MULTILINE)
_LIKELY = lazy(r"error|fail|cannot|can't|could not|unable|not found|no such|denied|refused|invalid|timed out|[✗✕×●]")
_USAGE = lazy(r"\n[Uu]sage: ")
_SOURCE = lazy(r"\s+(?:print\(|console\.\w+\(|except\b|catch\b)")  # Quoted code that only handles errors.
# A line that names the cause tells more than one that names the test, or says that something went wrong.
_CAUSE = lazy(r"[\w.]{0,80}(?:Error|Exception|DoesNotExist|NotFound)\b|E {3}|.{0,200}\berror[: \[]")
_VAGUE = lazy(
    r"subprocess-exited|metadata-generation-failed|CalledProcessError|ChildFailedError|could not compile|aborting due"
    r"|Command errored out|Command failed|ELIFECYCLE|^error: Recipe `"
)
# A build tool adds these to whatever went wrong beneath it.
_WRAPPER = lazy(
    r"\s*(?:make(?:\[\d+\])?: \*\*\* \[|npm (?:ERR!|error) (?:code ELIFECYCLE|Test failed|Lifecycle)|BUILD FAIL)"
)
# ESLint and its like name the file on a line of its own, above its errors.
_HEADING = lazy(r"^(\S{1,200})\n +\d+:\d+ +error ", re.MULTILINE)
_SUCCESS = lazy(r"\b(?:success|succeeded|compiled|built in|finished|all tests passed)")
_BARE = lazy(r"(?:error|failed|failure|fail)?[.!:]?", re.IGNORECASE)
_FRAME = lazy(r'", line \d+, in (\S+)')
_ALL_WELL = lazy(r"\b(?:ok\b|pass|succe|no (?:issues|errors)|done|fixed|correct|good|green|match)|[✓✔✅]")


def is_pending(output: str, polls: bool) -> bool:
    """A call that asks after a job needs only a word to that effect. Any other must say so outright."""
    if polls:
        return bool(_PENDING.search(output[-1500:].lower()))
    return len(output) < 400 and bool(_STILL_RUNNING.search(output.lower()))


def hints_at_waiting(output: str) -> bool:
    """A short answer that names a state. "Running migrations" only says what a program is doing."""
    return len(output) < 200 and bool(_PENDING.search(_NARRATION.sub("", output.lower())))


def reports_success(output: str) -> bool:
    ending = output[-300:].lower()
    return bool(_ALL_WELL.search(ending)) and "fail" not in ending


def error_lines(output: str) -> list[str]:
    return _CERTAIN_LINE.findall("\n" + output)


def ends_badly(output: str, errors: list[str], masked: bool) -> bool:
    """Whether output shows a failure despite exit code zero. Programs log errors and go on, so the end decides."""
    if not errors:
        return False
    ending = output.rstrip().rsplit("\n", ENDING_LINES)[-ENDING_LINES:]
    if not masked:
        return errors[-1].strip() == ending[-1].strip() and "Traceback (most" in output
    return errors[-1].strip() in map(str.strip, ending) and not _SUCCESS.search(ending[-1][:200].lower())


def failure_in(output: str, errors: list[str], command: str = "", code: int | None = None) -> Failure:
    """The failure of a call that is known to have failed, given the `error_lines` of its output."""
    if all(map(_WRAPPER.match, errors)):
        errors = []
    lines = errors or _likely_lines(output) or [f"Exit code {code}" if code else "no output"]
    causes = [line for line in lines if _CAUSE.match(line) and not _VAGUE.search(line)]
    # A traceback ends with its cause. Of a compiler's or a test runner's errors, the first matters most.
    line = (causes or lines)[-1 if "Traceback (most" in output or not errors else 0]
    essence = without_positions(normalise("\n".join(line[:300] for line in lines[-SIGNATURE_LINES:])))
    # The same exception from another function is the next one to mend, and so progress.
    site = " ".join((_FRAME.findall(output) or (_HEADING.findall(output) if "  error " in output else []))[-FRAMES:])
    if _BARE.fullmatch(output.strip()):
        site = command  # Nothing says that two commands which fail in silence do so for one reason.
    signature = digest("\n".join(sorted({site, *essence.split("\n")})))
    return Failure(f"{signature:08x}", one_line(_with_sequel(line, output).removeprefix("E "), LINE_LIMIT))


def reason_in(output: str, target: str) -> Failure:
    """A tool gives its reason first. It may go on to echo the input, which each attempt changes."""
    reason = output.partition("\n```")[0].strip()
    first = reason.partition("\n")[0].rstrip()
    if not (reason.startswith(("{", "[")) or first.endswith((":", "{", "["))):
        reason = first
    line = one_line(reason, LINE_LIMIT) or "no output"
    return Failure(f"{digest(target + normalise(line)):08x}", line)


def _with_sequel(line: str, output: str) -> str:
    """A line that only announces an error is followed by the one that names it."""
    if not line.rstrip().endswith((":", "occurred", "Failed to compile.")):
        return line
    return line + " " + output.rpartition(line)[2].lstrip().partition("\n")[0]


def _likely_lines(output: str) -> list[str]:
    """A program that was called wrongly says why, and then prints its help."""
    reason = _USAGE.split(output, 1)[0]
    output = reason if reason.strip() else output
    lines = [line for line in output[-3000:].splitlines() if any(map(str.isalnum, line))]
    if lines and lines[-1].startswith("hint: "):  # git gives the reason, and then its advice.
        lines = [line for line in lines if not line.startswith("hint: ")]
        lines = [line for line in lines if line.endswith(":")][-1:] or lines
    beneath = [line for line in lines if not _WRAPPER.match(line)]
    likely = [
        line for line in beneath if _LIKELY.search(line.lower()) and not (_VAGUE.search(line) or _SOURCE.match(line))
    ]
    ending = beneath[-1:] if 0 < len(beneath) < len(lines) else lines[-3:]
    return likely or ending
