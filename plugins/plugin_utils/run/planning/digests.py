"""Short keys that are equal for equal things: for pools, canaries, timings and requests. Run folders store them."""

import hashlib

from ....module_utils.records.survey import Survey


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def digest_hardware(survey: Survey) -> str:
    machine, state = survey["machine"], survey["state"]
    board = [machine["dmi"][field] for field in ("sys_vendor", "product_name", "bios_version")]
    cpus = machine["cpu"]["name"], sorted(machine["topology"].items())
    return digest(cpus, board, machine["system"], state["kernel"], survey["boot"]["loader"])
