"""Compare BIOS versions. They are free text, so not every pair has an order."""

import re

# A ProLiant's ROM family, which only some models take, and its release.
_PROLIANT = re.compile(r"([a-z]\d\d) v\d+\.\d+")


def key(version: str) -> str:
    return " ".join(version.split()).casefold()


def same(one: str | None, other: str | None) -> bool:
    return one is not None and other is not None and key(one) == key(other)


def is_changed(then: str | None, now: str | None) -> bool:
    """Compare two readings of one host. Linux before 5.8, and Sidelab 0.2.0, read only a ProLiant's family."""
    shorter, longer = sorted((key(each or "") for each in (then, now)), key=len)
    proliant = _PROLIANT.fullmatch(longer)
    return shorter != longer and not (proliant and proliant[1] == shorter)


def could_follow(version: str, original: str) -> bool:
    """Return False if a host with the original version could surely never report this one."""
    family, other = (_PROLIANT.fullmatch(key(each)) for each in (original, version))
    return family is None or (other is not None and other[1] == family[1])


def is_below(version: str, limit: str | None) -> bool:
    """Return True only if that is certain, which needs two versions that differ only in their numbers."""
    if limit is None or re.split(r"\d+", key(version)) != re.split(r"\d+", key(limit)):
        return False
    return _parse_numbers(version) < _parse_numbers(limit)


def _parse_numbers(version: str) -> list[int]:
    return [int(digits) for digits in re.findall(r"\d+", version)]
