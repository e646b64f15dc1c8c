"""What crosses processes: the home's names, the segment, the spool and the bell.

Hooks import this on every tool call, so the modules they use import built-in modules only.
"""

VERSION = "0.2.0"
