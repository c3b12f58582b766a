"""Compare the BIOS that was read after a boot with the one that the config asks for."""

from collections.abc import Mapping
from typing import Any

from ...common.config import Bios
from ...common.text import some
from . import versions


def mismatches(wanted: Bios, reading: Mapping[str, Any]) -> list[str]:
    """Describe each difference from `wanted`, which comes from the plan.

    The reading has the settings that the config names, and any others that differ from their originals.
    """
    problems = []
    if wanted.version is not None and not versions.same(wanted.version, reading["version"]):
        problems.append(f"the BIOS version is {reading['version'] or 'unknown'}, not {wanted.version}")
    found = reading["settings"]
    for name, value in wanted.settings.items():
        if found.get(name) is None:
            problems.append(f"the BIOS does not report {name}, which should be {value}")
        elif found[name] != value:
            problems.append(f"the BIOS setting {name} is {found[name]}, not {value}")
    others = {name: value for name, value in found.items() if name not in wanted.settings}
    if unexpected := [f"{name} is {value}" for name, value in others.items() if value is not None]:
        problems.append(
            f"BIOS settings that were not asked for differ from the originals: {some(unexpected, 8)}. "
            "If they change by themselves or follow another, list them in sidelab_bios_ignore"
        )
    if lost := [name for name, value in others.items() if value is None]:
        problems.append(
            f"this BIOS has other names for {some(lost, 8)}, so nothing shows that they kept their values. "
            "Leave this version out, or list them in sidelab_bios_ignore"
        )
    if reading["reboot_owed"]:
        problems.append("BIOS changes still wait for a reboot")
    if problems and reading["messages"]:
        problems.append(f"the BMC says: {' '.join(reading['messages'])}")
    return problems
