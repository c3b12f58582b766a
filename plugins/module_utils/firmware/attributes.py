"""Read and write BIOS settings through the kernel's /sys/class/firmware-attributes."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..errors import HostError
from ..files import read

# Other drivers of this class tune a laptop's power limits, and may be loaded beside these.
BIOS_DRIVERS = ("dell-wmi-sysman", "thinklmi", "hp-bioscfg")


def describe(sysfs: Path) -> dict[str, Any] | None:
    driver = _find_driver(sysfs)
    if driver is None:
        return None
    values, rules = {}, {}
    for folder in sorted((driver / "attributes").iterdir()):
        shown = read(folder / "current_value")
        if shown is not None:
            value = strip_notes(shown)
            is_number = read(folder / "type") == "integer" and re.fullmatch(r"-?\d+", value)
            values[folder.name] = int(value) if is_number else value
            rules[folder.name] = _read_rule(folder, shown[len(value) :])
    lock = _find_admin_lock(driver)
    return {
        "values": values,
        "rules": rules,
        "pending_reboot": read(driver / "attributes/pending_reboot") == "1",
        "lock": lock and (read(lock / "mechanism") or "password"),
    }


def write(sysfs: Path, values: Mapping[str, object], password: str | None) -> tuple[bool, str | None]:
    """Write the values in order. Return whether any was written, and why the BIOS refused one, if it did."""
    driver = _find_driver(sysfs)
    if driver is None:
        raise HostError("its kernel offers no /sys/class/firmware-attributes", code="cannot-set")
    folders = {folder.name: folder for folder in (driver / "attributes").iterdir()}
    lock, saving = _find_admin_lock(driver), driver / "attributes/save_settings"
    written, refusal = False, None
    with contextlib.ExitStack() as afterwards:
        if lock:
            afterwards.callback((lock / "current_password").write_text, "\n")
        # A ThinkPad allows 48 saves in a boot.
        if read(saving) == "single":
            saving.write_text("bulk")
            afterwards.callback(saving.write_text, "single")
        for name, value in values.items():
            try:
                # Give the password for each value, because HP's driver forgets it after one use.
                if lock:
                    (lock / "current_password").write_text(password or "")
                (folders[name] / "current_value").write_text(str(value))
            except (OSError, KeyError) as error:
                hint = ". Check sidelab_bios_password" if lock else ""
                refusal = f"its BIOS would not set {name} to {value}: {getattr(error, 'strerror', 'unknown')}{hint}"
                break
            written = True
        if written and read(saving) == "bulk":
            saving.write_text("save")
    return written, refusal


def strip_notes(shown: str) -> str:
    """Before Linux 6.3, a ThinkStation's value reads `Enable;[Optional:Disable,Enable][Status:ShowOnly]`."""
    return re.split(r";?\[(?:Optional|Status|Excluded from boot order):", shown)[0]


def _find_driver(sysfs: Path) -> Path | None:
    found = [path.parent for path in sysfs.glob("class/firmware-attributes/*/attributes")]
    return min(found, key=lambda path: (path.name not in BIOS_DRIVERS, path.name), default=None)


def _find_admin_lock(driver: Path) -> Path | None:
    for folder in driver.glob("authentication/*"):
        if read(folder / "role") == "bios-admin" and read(folder / "is_enabled") == "1":
            return folder
    return None


def _read_rule(folder: Path, notes: str) -> dict[str, Any]:
    rule: dict[str, Any] = {}
    kind, listed = read(folder / "type"), read(folder / "possible_values")
    if noted := re.search(r"\[Optional:([^]]*)", notes):
        listed = noted[1]
    is_writable = (folder / "current_value").stat().st_mode & 0o200 and "[Status:ShowOnly]" not in notes
    if not is_writable or kind == "ordered-list":
        rule["read_only"] = True
    if listed:
        # think-lmi once separated them with commas.
        rule["choices"] = [choice for choice in listed.split(";" if ";" in listed else ",") if choice]
    with contextlib.suppress(ValueError):
        rule.update(lowest=int(read(folder / "min_value") or ""), highest=int(read(folder / "max_value") or ""))
    return rule
