"""Lengths of time as people type them: 90s, 15m, 24h, 7d."""

import re

import click

UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86400}
LONGEST = 3650 * 86400


def seconds_in(text: str) -> float:
    match = re.fullmatch(r"(\d+(?:\.\d+)?) ?([smhd])", text.strip())
    seconds = float(match[1]) * UNITS[match[2]] if match else 0
    if not 1 <= seconds <= LONGEST:
        raise click.BadParameter(f"{text!r} is not a time from a second to ten years, such as 90s, 15m, 24h or 7d.")
    return seconds
