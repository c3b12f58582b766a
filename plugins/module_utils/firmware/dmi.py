"""The BIOS's version and the machine's identity, from the SMBIOS table. The identity needs root."""

from __future__ import annotations

import re
from pathlib import Path
from typing import TYPE_CHECKING

from ..files import read

if TYPE_CHECKING:
    from ..records.survey import Identity


def version(sysfs: Path) -> str | None:
    return name_version(*(_read_field(sysfs, f"bios_{name}") for name in ("vendor", "version", "release")))


def name_version(vendor: str | None, field: str | None, release: str | None) -> str | None:
    """Return a version that tells one release of the BIOS from the next."""
    found = " ".join((field or "").split())
    if release and names_only_family(vendor, found):
        major, _, minor = release.partition(".")
        return f"{found} v{major}.{minor:0>2}"
    return found or None


def names_only_family(vendor: str | None, version: str | None) -> bool:
    """A ProLiant's own field names only the family of its ROM, which no update changes."""
    return vendor in ("HP", "HPE") and bool(re.fullmatch(r"[A-Z]\d\d", version or ""))


def identity(sysfs: Path) -> Identity:
    serials = [_read_field(sysfs, "product_serial"), _read_field(sysfs, "board_serial")]
    return {"uuid": _read_field(sysfs, "product_uuid"), "serials": serials}


def _read_field(sysfs: Path, name: str) -> str | None:
    return read(sysfs / "class/dmi/id" / name)
