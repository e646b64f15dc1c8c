"""The settings that change what the engine does: the `[watch]` table of the config."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

LARGEST = 1e9  # TOML has `inf`, which no timer can take.


class Settings(Struct, frozen=True, forbid_unknown_fields=True):
    mode: Annotated[
        Literal["nudge", "observe"], Meta(description='"observe" scores and remembers, and tells the model nothing.')
    ] = "nudge"
    cooldown_seconds: Annotated[
        float, Meta(ge=0, le=LARGEST, description="The least time between two nudges to one agent.")
    ] = 30
    answer_calls: Annotated[
        int, Meta(ge=1, description="Calls that an agent has to answer a nudge before it counts as ignored.")
    ] = 4
    loop_timeout_seconds: Annotated[
        float, Meta(gt=0, le=LARGEST, description="Working time after which a finding that still holds goes to you.")
    ] = 600
    withhold_share: Annotated[
        float, Meta(ge=0, le=1, description="The random share of nudges withheld, to measure what nudges achieve.")
    ] = 0
    extend_turns: Annotated[
        Literal["attended", "always", "never"],
        Meta(
            description='Where a turn may go on after a claim that the record contradicts. "always" adds headless runs.'
        ),
    ] = "attended"
    guard: Annotated[bool, Meta(description="Stop a call that breaks one of your rules.")] = True
