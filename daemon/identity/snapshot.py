"""A session's identity as it is stored, and its checked msgpack form."""

import time
import uuid
from collections.abc import Sequence
from typing import Self

import msgspec

from context_graph.daemon.identity import consciousness as scores
from context_graph.daemon.identity.errors import CorruptedIdentity, SerializationError
from context_graph.daemon.identity.kuramoto import COUPLING, IN_STEP
from context_graph.daemon.identity.levels import CRISIS_IC
from context_graph.daemon.identity.vectors import KURAMOTO_N, check_finite, check_vector

MAX_TRAJECTORY_LEN = 50
ON_COURSE = (1.0,) * KURAMOTO_N
RESTING_REFLECTION = scores.reflection(1.0)

UNIT_FIELDS = (
    "cross_session_ic",
    "last_ic",
    "crisis_threshold",
    "consciousness",
    "integration",
    "reflection",
    "differentiation",
)
# Every release has written these, so a gap is damage that a default must not hide. New fields stay off this list.
REQUIRED_FIELDS = frozenset(UNIT_FIELDS) | {
    "session_id",
    "timestamp_ms",
    "previous_session_id",
    "kuramoto_phases",
    "coupling",
    "purpose_vector",
    "trajectory",
}
BAD_VALUE = (msgspec.MsgspecError, ValueError, TypeError, OverflowError, RecursionError)


class SessionIdentitySnapshot(msgspec.Struct):
    """The defaults describe a session in which nothing has happened yet."""

    session_id: str = msgspec.field(default_factory=lambda: str(uuid.uuid4()))
    timestamp_ms: int = msgspec.field(default_factory=lambda: time.time_ns() // 1_000_000)
    previous_session_id: str | None = None
    cross_session_ic: float = 1.0
    kuramoto_phases: list[float] = msgspec.field(default_factory=lambda: list(IN_STEP))
    coupling: float = COUPLING
    purpose_vector: list[float] = msgspec.field(default_factory=lambda: list(ON_COURSE))
    trajectory: list[list[float]] = msgspec.field(default_factory=list)  # Oldest first.
    last_ic: float = 1.0
    crisis_threshold: float = CRISIS_IC
    consciousness: float = RESTING_REFLECTION
    integration: float = 1.0  # r
    reflection: float = RESTING_REFLECTION
    differentiation: float = 1.0

    @classmethod
    def new(cls, session_id: str) -> Self:
        return cls(session_id)

    def append_to_trajectory(self, purpose_vector: Sequence[float]) -> None:
        """Add a vector, and drop the oldest beyond MAX_TRAJECTORY_LEN."""
        check_vector(purpose_vector)
        self.trajectory.append(list(map(float, purpose_vector)))
        del self.trajectory[:-MAX_TRAJECTORY_LEN]

    def estimated_size(self) -> int:
        """The bytes it would take with packed float32 vectors. The msgpack form takes a little over twice that."""
        return 300 + len(self.trajectory) * KURAMOTO_N * 4 + len(self.session_id.encode())

    def validate(self) -> None:
        """Raise ValueError, naming the field, if a value is impossible."""
        if not 0 <= self.timestamp_ms < 2**63:
            raise ValueError(f"timestamp_ms must be milliseconds since 1970, not {self.timestamp_ms}")
        for name in UNIT_FIELDS:
            if not 0 <= getattr(self, name) <= 1:
                raise ValueError(f"{name} must be between 0 and 1, not {getattr(self, name)}")
        check_finite(self.coupling, "coupling")
        check_vector(self.kuramoto_phases, "kuramoto_phases")
        check_vector(self.purpose_vector, "purpose_vector")
        if len(self.trajectory) > MAX_TRAJECTORY_LEN:
            raise ValueError(f"trajectory may hold {MAX_TRAJECTORY_LEN} vectors, not {len(self.trajectory)}")
        for vector in self.trajectory:
            check_vector(vector, "each vector of trajectory")

    def to_bytes(self) -> bytes:
        """Raises SerializationError for a snapshot that could not be read back."""
        try:
            # Assigning to a field checks no type, so the conversion does it here.
            checked = msgspec.convert(msgspec.to_builtins(self, enc_hook=_from_numpy), type(self))
            checked.validate()
            return msgspec.msgpack.encode(checked)
        except BAD_VALUE as error:
            raise SerializationError(f"cannot write the snapshot of session {self.session_id!r}: {error}") from error

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        """Raises CorruptedIdentity for anything but a whole snapshot with possible values."""
        try:
            fields = msgspec.msgpack.decode(data, type=dict[str, object])
            if missing := REQUIRED_FIELDS - fields.keys():
                raise ValueError(f"it lacks {', '.join(sorted(missing))}")
            snapshot = msgspec.convert(fields, cls)
            snapshot.validate()
        except BAD_VALUE as error:
            raise CorruptedIdentity(f"the identity snapshot is corrupt: {error}") from error
        return snapshot


def _from_numpy(value: object) -> object:
    if not hasattr(value, "tolist"):
        raise TypeError(f"a snapshot cannot hold a {type(value).__name__}")
    return value.tolist()
