"""What can go wrong with a stored identity. The hooks choose their exit codes by these class names."""


class CoreError(Exception):
    """The base of the errors below."""


class NotFound(CoreError):  # noqa: N818
    """Nothing is stored for that session, which is normal for a new one."""


class CorruptedIdentity(CoreError):  # noqa: N818
    """A stored identity cannot be read, or holds impossible values."""


class DatabaseCorruption(CoreError):  # noqa: N818
    """The store itself is damaged."""


class SerializationError(CoreError):
    """A value cannot be written, or a reply is not in the expected form."""
