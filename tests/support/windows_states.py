"""States and surveys of the stand-in's kernel, without running any PowerShell."""

import json
import struct

from ansible_collections.sidelab.fleet.plugins.plugin_utils.mitigations.windows import state
from ansible_collections.sidelab.fleet.plugins.plugin_utils.run.windows import survey

from support.windows_kernel import words

NAMES = ("FeatureSettingsOverride", "FeatureSettingsOverrideMask", "DisableTsx")


def raw(values=None, token=None, model="Box", **hardware):
    hardware = {"cpu": "skylake", "server": False, "microcode": 0xF0, "bios": "A14", **hardware}
    values = values or {}
    control, control2, shadow, smt = words(hardware, *(values.get(name, 0) for name in NAMES))
    vendor = "AuthenticAMD" if hardware["cpu"] == "zen2" else "GenuineIntel"
    return {
        "boot_id": f"boot-{token}",
        "control": struct.pack("<II", control, control2).hex(),
        "shadow": struct.pack("<I", shadow).hex(),
        "registry": {} if token else values,
        "trial": json.dumps({"token": token, "found": values}) if token else "",
        "revisions": [struct.pack("<I", hardware["microcode"]).hex()],
        "before": "",
        "identifier": "Intel64 Family 6 Model 94 Stepping 3",
        "build": "20348",
        "update": 2700,
        "arch": "AMD64",
        "processors": [
            {"Name": "CPU", "Manufacturer": vendor, "NumberOfCores": 4, "NumberOfLogicalProcessors": 8 if smt else 4}
        ],
        "computer": [{"Name": "STANDIN", "Manufacturer": "Example", "Model": model, "TotalPhysicalMemory": 2**34}],
        "bios": [{"SMBIOSBIOSVersion": hardware["bios"]}],
    }


def running(values=None, token=None, **hardware):
    return state.running(raw(values, token, **hardware))


def surveyed(stock=None, services=(), **changes):
    found = {
        "state": stock or raw(),
        "system": [],
        "bios_date": None,
        "administrator": True,
        "updating": False,
        "lock_folder": "C:/Program Files/Sidelab",
        "identity": {"product": [], "board": []},
        "services": ["wuauserv", "W3SVC", "WinRM"],
        **{key: [] for key in ("leftovers", "locks", "unmet", "protectors", "guests")},
        **changes,
    }
    return survey.read_survey(found, {"boot": True, "services": services})
