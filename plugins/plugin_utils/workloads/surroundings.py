"""A workload's surroundings: the CPUs that it is pinned to, and the background load."""

import re
from typing import Any

from ...module_utils.observe.state import cpu_list
from ..common import values
from ..common.errors import InputError

MAX_WORKERS = 4096
_LOOP = 'exec "$SIDELAB_PYTHON" -BESc "{}"'
LOADS = {
    "compute": _LOOP.format("while True: pass"),
    "syscall": _LOOP.format("import os\nwhile True: os.getppid()"),
    # Larger than most caches, so that it competes for memory bandwidth.
    "memory": _LOOP.format("a, b = bytearray(b'1') * 2**27, bytearray(2**27)\nwhile True: b[:] = a"),
}
_POWERSHELL_LOADS = {
    LOADS["compute"]: "while ($true) { }",
    LOADS["syscall"]: "while ($true) { [void][Threading.Thread]::Yield() }",
    LOADS["memory"]: (
        "$a, $b = [byte[]]::new(128MB), [byte[]]::new(128MB); while ($true) { $a.CopyTo($b, 0); $a, $b = $b, $a }"
    ),
}


def translate_for_windows(load: dict[str, Any] | None) -> dict[str, Any] | None:
    return load and load | {"command": _POWERSHELL_LOADS.get(load["command"], load["command"])}


def parse_pin(typed: object) -> list[int]:
    text = ",".join(map(str, values.items(typed)))
    text = re.sub(r"\s+", ",", re.sub(r"\s*-\s*", "-", text))
    if text and not re.fullmatch(r"\d{1,4}(-\d{1,4})?(,\d{1,4}(-\d{1,4})?)*", text, re.ASCII):
        raise InputError(f"'{typed}' is not a list of CPUs, such as 2 or 0-3,8", code="not-a-cpu-list")
    if not all(cpu_list(part) for part in text.split(",") if part):
        raise InputError(f"'{typed}' has a range that runs backwards", code="reversed-range")
    return sorted(set(cpu_list(text)))


def parse_background(typed: object) -> dict[str, Any] | None:
    if str(typed).strip().lower() in ("", "none", "false", "off", "no"):
        return None
    given = values.mapping(typed, ("load", "command", "workers")) if isinstance(typed, dict) else {"load": typed}
    if ("load" in given) == ("command" in given):
        raise InputError(f"give either a command or a load: {', '.join(LOADS)}", code="conflicting-keys")
    command = (
        values.text(given["command"]) if "command" in given else LOADS[values.choice(given["load"], LOADS, "load")]
    )
    workers = str(given.get("workers", 1)).lower()
    return {"command": command, "workers": 0 if workers == "all" else values.integer(workers, 1, MAX_WORKERS)}
