from support.machine import machine  # noqa: F401
