"""The values of the column `machine`. They are not in `frame`, so that the fleet survey need not import pandas."""

from ....module_utils.records.survey import Machine

PHYSICAL, VIRTUAL, EMULATED = KINDS = ("physical", "virtual", "emulated")


def classify_machine(machine: Machine) -> str:
    """Tell from a survey's `machine` whether the host is physical, virtual or emulated."""
    return EMULATED if machine["emulated"] else VIRTUAL if machine["hypervisor"] else PHYSICAL
