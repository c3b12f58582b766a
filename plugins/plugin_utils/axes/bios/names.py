"""Recognise a BIOS setting under another name. Supermicro ends each name with a number that a flash may change."""

import re
from collections import defaultdict
from collections.abc import Collection

_SUFFIX = re.compile(r"[_#][0-9A-F]{4}$")


def strip_suffix(name: str) -> str:
    return _SUFFIX.sub("", name)


def squash(text: str) -> str:
    """Drop case and punctuation."""
    return re.sub(r"[\W_]", "", text).lower()


def match(recorded: Collection[str], present: Collection[str]) -> dict[str, str]:
    """Return the recorded name of each present setting that has been renamed.

    Settings of one stem, such as the HotPlug of each port, are paired in the order of their numbers.
    """
    before, now = _group(recorded), _group(present)
    return {
        new: old
        for stem, group in now.items()
        if len(before.get(stem, [])) == len(group)
        for old, new in zip(before[stem], group, strict=True)
        if old != new
    }


def list_lost(recorded: Collection[str], present: Collection[str]) -> list[str]:
    """List the recorded settings that may still exist, under a name that cannot be matched.

    A BIOS version may drop a few settings. If most are gone, or a stem has new names, they were renamed.
    """
    missing = [name for name in recorded if name not in present]
    if 2 * len(missing) > len(recorded):
        return missing
    new_stems = {strip_suffix(name) for name in present if name not in recorded}
    return [name for name in missing if strip_suffix(name) in new_stems]


def _group(names: Collection[str]) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for name in sorted(names):
        groups[strip_suffix(name)].append(name)
    return groups
