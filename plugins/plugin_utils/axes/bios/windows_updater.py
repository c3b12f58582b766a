"""`sidelab_bios_updater`: on Windows, the vendor's own tools replace fwupd and firmware-attributes."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from json import loads
from typing import Any

from ...common import values
from ...common.errors import InputError, located
from ...mitigations.windows import state
from ...mitigations.windows.state import Raw

# A flash may take two reboots, and firmware may restart once more in each.
BITLOCKER_REBOOTS = 4
_COMMANDS = ("flash", "read", "write")
_NEEDED = "Give its BMC, or its vendor's tool as {} in sidelab_bios_updater"


@dataclass(frozen=True)
class Updater:
    flash: str | None = None
    read: str | None = None
    write: str | None = None
    # Updaters have a status of their own for "done, now reboot".
    succeeds_with: tuple[int, ...] = (0,)


def parse(typed: object) -> Updater:
    given, commands = values.mapping(typed, (*_COMMANDS, "succeeds_with")), {}
    for key in given.keys() & {*_COMMANDS}:
        with located(key):
            commands[key] = values.text(given[key])
    if not commands or ("read" in commands) != ("write" in commands):
        raise InputError("give flash for versions, or both read and write for settings", code="missing-key")
    with located("succeeds_with"):
        statuses = [values.integer(each, 0, 2**31) for each in values.items(given.get("succeeds_with"))]
    return Updater(**commands, succeeds_with=(0, *statuses))


def request(args: Mapping[str, Any], tools: Updater) -> dict[str, Any]:
    """Translate the arguments of the module `firmware` into those of its PowerShell script."""
    return {
        "suspend": BITLOCKER_REBOOTS if args.get("bitlocker") == "suspended" else 0,
        "resume": args.get("bitlocker") == "resumed",
        "read": tools.read if args.get("attributes") else None,
        "write": tools.write,
        "settings": [{"name": name, "value": str(value)} for name, value in args.get("settings", {}).items()],
        "flash": tools.flash,
        "image": args.get("image"),
        "image_name": re.split(r"[\\/]", args.get("image", ""))[-1],
        "sha256": args.get("sha256"),
    }


def reply(raw: Raw, args: Mapping[str, Any], tools: Updater) -> dict[str, Any]:
    """Translate the script's result into that of the module `firmware`.

    A tool that fails may have changed something, so its failure is never reported as a refusal.
    """
    flashed = loads(raw["flashed"]) if raw.get("flashed") else {}
    if flashed.get("failed"):
        return {"failed": True, "msg": flashed["msg"]}
    runs = [("read", raw.get("read")), *(("write", run) for run in raw["written"]), ("flash", flashed.get("tool"))]
    for name, run in runs:
        if run and run.get("failure") and not (name == "flash" and run["status"] in tools.succeeds_with):
            return {"failed": True, "msg": f"sidelab_bios_updater: {name} {run['failure']}"}
    result = {
        "changed": bool(raw["written"] or flashed.get("tool")),
        "refusal": "the image was damaged on its way to the host. Try again" if flashed.get("damaged") else None,
        "version": state.dmi(raw["state"])["bios_version"],
        "identity": state.identity(raw["identity"]),
        "boot_id": raw["state"]["boot_id"],
        "attributes": _parse_attributes(raw.get("read")) if args.get("attributes") else None,
    }
    problem = None if tools.flash else f"no way to flash. {_NEEDED.format('flash')}"
    return result | ({"fwupd": {"problem": problem}} if args.get("fwupd") else {})


def _parse_attributes(run: Raw | None) -> dict[str, Any]:
    pairs = re.findall(
        r"^[ \t]*([^\s=;#\[][^=\n]*?)[ \t]*=[ \t]*(.*?)[ \t]*$", run["stdout"] if run else "", re.MULTILINE
    )
    found: dict[str, Any] = {
        "values": dict(pairs),
        "rules": {name: {} for name, _ in pairs},
        "lock": None,
        "pending_reboot": False,
    }
    if run is None:
        return found | {"problem": f"it has no way to set its BIOS. {_NEEDED.format('read and write')}"}
    return found | ({} if pairs else {"problem": "sidelab_bios_updater: read printed no line such as Name=Value"})
