"""What is raised for input that a client should never have sent."""


class PayloadError(ValueError):
    """A payload that cannot be read. The message names the cause, and quotes nothing of the payload."""
