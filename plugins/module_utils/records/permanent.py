"""What a host says of its permanent boot settings."""

from __future__ import annotations

from typing import Any, TypedDict


class Applied(TypedDict):
    """From the record of the last apply."""

    # The fields of a Wanted.
    wanted: dict[str, Any]
    notes: dict[str, Any]


class HostChange(TypedDict):
    # By place, the lines that would change. Empty if the settings are as wanted.
    diffs: dict[str, str]
    # The names to `remove` and the tokens to `add`, so that an earlier apply's options are gone.
    taken_back: dict[str, list[str]]
    # The release that the default entry would then boot.
    kernel: str
    # What would change in the default entry, such as "gain nosmt".
    effect: str | None
    # What the default entry would do once `regenerates_with` has run, if the settings were edited since it last did.
    pending: str | None
    regenerates_with: str


class Facts(TypedDict):
    applied: Applied | None
    # Of the default entry: its release, the wanted options that it lacks, and those that it should not have.
    kernel: str
    lacks: list[str]
    has: list[str]
    # How it differs from the running boot in all else.
    unlike_running: str | None
    # What somebody has chosen for the next boot only.
    one_shot: str | None
    # None if Sidelab cannot write this host's settings at all.
    change: HostChange | None
    # Why the change must not be made.
    obstacle: str | None
