"""How the lab's BMC names and describes the BIOS's settings. The firmware itself always uses Dell's names."""

from typing import Any

from .firmware import CHOICES, LOCKS, MAX_DELAY, PROFILE_TURBO, Firmware

SMT = "LogicalProc"
_TITLES = {SMT: "Logical Processor", "SETUP042": "Wireless Network Key"}
_FACTS = ("SystemBiosVersion", "Proc1Microcode", "BIOS Rollback Policy")
# By quirk: the name of SMT, its title in the menu, and its values for on and off.
_SMT_AS: dict[str, tuple[str, str, tuple[Any, Any]]] = {
    "supermicro": ("Hyper_Threading_ALL_", "Hyper-Threading [ALL]", ("Enable", "Disable")),
    "gigabyte": ("Rome0059", "SMT Control", ("Auto", "Disable")),
    "ami": ("ProcessorHyperThreadingDisable", "Hyper-Threading", ("Enabled", "Disabled")),
    "intel": ("ProcessorHyperThreadingDisable", "", (0, 1)),
}


def show(firmware: Firmware, settings: dict[str, Any]) -> dict[str, Any]:
    return {_show_name(firmware, name): _show_value(firmware, name, value) for name, value in settings.items()}


def parse(firmware: Firmware, shown: dict[str, Any]) -> dict[str, Any]:
    """Undo `show`. A name or value that it never gives comes back with a question mark, and is then refused."""
    own_names = {_show_name(firmware, name): name for name in firmware.settings}
    parsed = {own_names.get(name, f"{name}?"): value for name, value in shown.items()}
    if SMT in parsed:
        words = {repr(_show_value(firmware, SMT, word)): word for word in CHOICES[SMT]}
        parsed[SMT] = words.get(repr(parsed[SMT]), f"{parsed[SMT]}?")
    return parsed


def registry(firmware: Firmware) -> dict[str, Any]:
    entries: dict[str, dict[str, Any]] = {
        **{name: {"Type": "Enumeration", "Value": _list_values(firmware, name)} for name in CHOICES},
        "PowerOnDelay": {"Type": "Integer", "LowerBound": 0, "UpperBound": MAX_DELAY},
        "MemTest": {"Type": "Boolean"},
        "SetupPassword": {"Type": "Password"},
        "SETUP042": {"Type": "String"},
        **{name: {"ReadOnly": True} for name in _FACTS},
    }
    if "locked_smt" in firmware.quirks:
        entries[SMT] |= {"ReadOnly": True, "Immutable": True}
    for name in firmware.list_locked(firmware.settings):
        entries[name]["ReadOnly"] = True
    titles = _TITLES | ({SMT: own[1]} if (own := _find_own_smt(firmware)) else {})
    return {
        "Attributes": [
            {"AttributeName": _show_name(firmware, name), "DisplayName": titles.get(name, name), **entry}
            for name, entry in entries.items()
        ],
        "Dependencies": _list_dependencies() if "profiles" in firmware.quirks else [],
    }


def _find_own_smt(firmware: Firmware) -> tuple[str, str, tuple[Any, Any]] | None:
    return next((own for quirk, own in _SMT_AS.items() if quirk in firmware.quirks), None)


def _show_name(firmware: Firmware, name: str) -> str:
    if name not in firmware.settings:
        return name
    number = sorted(firmware.settings).index(name)
    if "renames_all" in firmware.quirks and firmware.version != "A14":
        return f"Setup{number:04}"
    own = _find_own_smt(firmware)
    stem = own[0] if own and name == SMT else name
    return f"{stem}_{firmware.microcode + number:04X}" if "supermicro" in firmware.quirks else stem


def _show_value(firmware: Firmware, name: str, value: Any) -> Any:
    own = _find_own_smt(firmware)
    return own[2][CHOICES[SMT].index(value)] if own and name == SMT else value


def _list_values(firmware: Firmware, name: str) -> list[dict[str, str]]:
    words = [_show_value(firmware, name, word) for word in CHOICES[name]]
    return [
        {"ValueName": str(number) if "supermicro" in firmware.quirks else word, "ValueDisplayName": word}
        for number, word in enumerate(words)
    ]


def _list_dependencies() -> list[dict[str, Any]]:
    def depend(name: str, effect: str, to: Any, on: str, test: str, value: str) -> dict[str, Any]:
        term = {"MapFromAttribute": on, "MapFromProperty": "CurrentValue", "MapFromCondition": test}
        mapping = {"MapToAttribute": name, "MapToProperty": effect, "MapToValue": to}
        return {"Type": "Map", "Dependency": {"MapFrom": [term | {"MapFromValue": value}], **mapping}}

    return [
        *(depend(name, "ReadOnly", True, on, "NEQ", value) for name, (on, value) in LOCKS.items()),
        *(
            depend("ProcTurboMode", "CurrentValue", turbo, "SysProfile", "EQU", profile)
            for profile, turbo in PROFILE_TURBO.items()
        ),
    ]
