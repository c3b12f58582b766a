"""Find the settings that make a BIOS refuse older versions.

Every run that flashes needs a downgrade: either to the version under test, or back to the original.
"""

import re
from collections.abc import Mapping
from typing import Any

from ...common.config import BiosValue
from . import names

_ON, _OFF = "enabled?|on|yes|true|1", "disabled?|off|no|false|0"
_OLDER = "(rollback|downgrade|backflash|flashback)"
# Patterns for a setting's name, and for the values that allow older versions. Both match normalised text.
# The first name that matches counts. An unknown value counts as forbidding older versions.
_GUARDS = (
    # HP's BIOS Rollback Policy, and the DowngradePolicy of HPE's iLO.
    (f".*{_OLDER}policy", f"unrestricted.*|allow{_OLDER}"),
    # HP.
    ("lockbiosversion", _OFF),
    ("biosupdatecredentialpolicy", "never.*"),
    # Lenovo's SecureRollBackPrevention, and others like it.
    (f"(?=.*(prevent|protect|anti|lock|disable|disallow|restrict)).*{_OLDER}.*", _OFF),
    # Dell's AllowBiosDowngrade, and others like it.
    (f"(?=.*(allow|permit|bios|firmware)).*{_OLDER}.*", _ON),
)
_MINIMUM = "(minimum|min|lowest)(bios|firmware)version"
_NUMBERS = re.compile(r"\d+(?:\.\d+)+")


def select_guards(settings: Mapping[str, Any]) -> dict[str, BiosValue]:
    """Return the settings that control downgrades, whether or not they can be written."""
    patterns = [_MINIMUM, *(name for name, _ in _GUARDS)]
    return {
        name: value
        for name, value in settings.items()
        if isinstance(value, BiosValue) and any(re.fullmatch(each, _normalise(name)) for each in patterns)
    }


def find_obstacles(settings: Mapping[str, Any], *versions: str) -> dict[str, BiosValue]:
    """Return the settings that could keep a BIOS from going between these versions."""
    return {name: value for name, value in select_guards(settings).items() if not _allows(name, value, versions)}


def describe(obstacles: Mapping[str, BiosValue]) -> str:
    return " and ".join(f"{name} is {value}" for name, value in obstacles.items())


def _allows(name: str, value: BiosValue, versions: tuple[str, ...]) -> bool:
    # Lenovo's own tools list the other choices after a semicolon.
    text = str(value).partition(";")[0]
    if re.fullmatch(_MINIMUM, _normalise(name)):
        return not re.search("[1-9]", text) or all(_is_at_least(version, text) for version in versions)
    allowing = next(values for pattern, values in _GUARDS if re.fullmatch(pattern, _normalise(name)))
    return bool(re.fullmatch(allowing, _normalise(text)))


def _is_at_least(version: str, minimum: str) -> bool:
    """Compare a version such as `Q78 Ver. 01.07.00` with a minimum such as `01.05.00`. Return False if in doubt."""
    found = [_NUMBERS.search(text) for text in (version, minimum)]
    numbers = [[int(part) for part in each[0].split(".")] for each in found if each]
    if len(numbers) < 2:
        if re.split(r"\d+", version) != re.split(r"\d+", minimum):
            return False
        numbers = [[int(part) for part in re.findall(r"\d+", text)] for text in (version, minimum)]
    return [*numbers[0], *[0] * len(numbers[1])] >= numbers[1]


def _normalise(text: str) -> str:
    """Drop case, punctuation, and the number that Supermicro puts at the end of each name."""
    return names.squash(names.strip_suffix(text))
