"""What the column `machine` says of a host."""

from collections.abc import Mapping
from typing import Any

PHYSICAL, VIRTUAL, EMULATED = KINDS = ("physical", "virtual", "emulated")


def kind_of(machine: Mapping[str, Any]) -> str:
    """From a survey's `machine`."""
    return EMULATED if machine["emulated"] else VIRTUAL if machine["hypervisor"] else PHYSICAL
