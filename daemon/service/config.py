"""The TOML config. A saved file takes effect within a second, and a bad one leaves the last good one in force."""

import logging
import os
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct, field

from context_graph.daemon.engine.settings import LARGEST, Settings
from context_graph.daemon.loops import ConsciousnessSLO
from context_graph.daemon.secrets.redactor import Redactor

log = logging.getLogger(__name__)


class Timers(Struct, frozen=True, forbid_unknown_fields=True):
    persist_seconds: Annotated[float, Meta(gt=0, le=LARGEST, description="How often changed sessions are stored.")] = (
        300
    )
    idle_dream_seconds: Annotated[
        float, Meta(gt=0, le=LARGEST, description="A session that is quiet this long dreams.")
    ] = 600
    silence_seconds: Annotated[
        float, Meta(gt=0, le=LARGEST, description="How long a transcript may grow with no hook before status says so.")
    ] = 30
    close_after_seconds: Annotated[
        float,
        Meta(gt=0, le=LARGEST, description="A quiet session whose client is not known is closed after this long."),
    ] = 86400


class Retention(Struct, frozen=True, forbid_unknown_fields=True):
    days: Annotated[float, Meta(ge=0, le=LARGEST, description="Ended sessions are kept this long; 0 is for ever.")] = 0
    store_megabytes: Annotated[
        float, Meta(ge=4, le=LARGEST, description="To stay under this, the oldest sessions are thinned, then removed.")
    ] = 1024
    session_events: Annotated[
        int, Meta(ge=100, description="The latest events of a session that are kept in full.")
    ] = 20_000


class Redaction(Struct, frozen=True, forbid_unknown_fields=True):
    patterns: Annotated[tuple[str, ...], Meta(description="Regular expressions for secrets of your own.")] = ()

    def __post_init__(self) -> None:
        Redactor(self.patterns)


class Metrics(Struct, frozen=True, forbid_unknown_fields=True):
    textfile: Annotated[str, Meta(description="A .prom file for node_exporter, which the daemon keeps fresh.")] = ""
    interval_seconds: Annotated[float, Meta(gt=0, le=LARGEST, description="How often it is written.")] = 30


class Config(Struct, frozen=True, forbid_unknown_fields=True):
    brief_to_model: Annotated[bool, Meta(description="Send the brief line to the model on each edit.")] = False
    log_level: Annotated[Literal["debug", "info", "warning"], Meta(description="How much the daemon logs.")] = "info"
    watch: Settings = field(default_factory=Settings)
    timers: Timers = field(default_factory=Timers)
    retention: Retention = field(default_factory=Retention)
    redaction: Redaction = field(default_factory=Redaction)
    metrics: Metrics = field(default_factory=Metrics)
    slo: ConsciousnessSLO = field(default_factory=ConsciousnessSLO)


CHOICES = {
    "log_level": "debug, info, warning",
    "watch.mode": "nudge, observe",
    "watch.extend_turns": "attended, always, never",
}


class ConfigError(ValueError):
    pass


def load(path: str) -> Config:
    try:
        return parse(Path(path).read_bytes(), path)
    except FileNotFoundError:
        return Config()
    except OSError as error:
        raise ConfigError(f"{path}: {error.strerror}") from error


def parse(data: bytes, path: str) -> Config:
    try:
        return msgspec.convert(tomllib.loads(data.decode("utf-8-sig")), Config)
    except UnicodeDecodeError as error:
        raise ConfigError(f"{path}: not UTF-8; save the file as UTF-8") from error
    except (ValueError, msgspec.ValidationError, RecursionError) as error:
        cause = str(error).replace("`$.", "`")
        choices = next((f"; it is one of {CHOICES[key]}" for key in CHOICES if f"`{key}`" in cause), "")
        raise ConfigError(f"{path}: {cause}{choices}") from error


class ConfigFile:
    """Read again when its folder changes, and on the daemon's beat, which also follows links."""

    def __init__(self, path: str, last_good: Path) -> None:
        self.path = path
        # Defaults must not come into force by a typo and a restart: they could shorten retention, or stop redaction.
        self._last_good = last_good
        try:
            self.current, self.is_chosen = msgspec.json.decode(last_good.read_bytes(), type=Config), True
        except (OSError, msgspec.DecodeError):
            self.current, self.is_chosen = Config(), False
        self.error = ""
        self._stamp: tuple[int, ...] | None = None
        self.refresh()

    def refresh(self) -> bool:
        """Whether the config in force has changed."""
        try:
            status = os.stat(self.path)
            stamp: tuple[int, ...] = (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        except OSError:
            stamp = ()
        if stamp == self._stamp:
            return False
        self._stamp, before = stamp, self.current
        try:
            self.current, self.error = load(self.path), ""
        except ConfigError as error:
            self.error = str(error)
            log.error("The config was not applied: %s", error)
        else:
            if self.current != before or not self.is_chosen:
                with suppress(OSError):
                    self._last_good.write_bytes(msgspec.json.encode(self.current))
            self.is_chosen = True
        return self.current != before
