"""The label of a config in an attribution. It lists the parts that the config turns off."""

from collections.abc import Sequence

# The two ends: every mitigation in use, and mitigations=off.
NONE, ALL = "none", "all"


def write_label(parts_off: Sequence[str]) -> str:
    return "; ".join(parts_off) or NONE


def normalise_label(typed: str) -> str:
    """Return the standard spelling of a label from a CSV."""
    return typed.lower() if typed.lower() in (NONE, ALL) else write_label(list_parts_off(typed))


def list_parts_off(parts_off: str) -> list[str]:
    names = (name.strip() for name in parts_off.split(";"))
    return [] if parts_off in (NONE, ALL) else list(dict.fromkeys(filter(None, names)))
