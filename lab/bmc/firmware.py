"""The BIOS behind the lab's BMC. Its state is a file, shared by the server and by each power-on."""

import fcntl
import hashlib
import json
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

QUIRKS = {
    "jobs": "As Dell: settings need a job, which OnReset makes, and none are taken while one is open",
    "no_apply_time": "OnReset is refused, for settings and for images. An image without it is flashed at once",
    "etag_required": "A PATCH needs the ETag",
    "etag_weak": "The ETag is given as weak, and only taken without its W/",
    "etag_refused": "An ETag is given, and any If-Match is refused",
    "full_pending": "As HPE: the pending resource lists every setting",
    "no_settings_object": "Bios has no @Redfish.Settings",
    "no_registry": "Nothing says which values a setting may have",
    "drops_smt": "A new LogicalProc is accepted, and dropped at the boot",
    "foreign": "The BMC is another machine's",
    "unlicensed": "Bios has no settings",
    "no_uploads": "UpdateService has no MultipartHttpPushUri",
    "two_systems": "A second system has the same UUID",
    "swapped_uuid": "The UUID is in SMBIOS's byte order",
    "busy": "Every seventh request gets 503",
    "no_on_reset": "UpdateService says that it takes no image for OnReset",
    "flaky_tasks": "Of every four looks at a job, one each gets 500, 404 and a dropped connection",
    "tasks_500": "Every look at a job gets 500, though the queue lists it",
    "tasks_404": "Every look at a job gets 404, though the queue lists it",
    "tasks_dropped": "Every look at a job has its connection dropped, though the queue lists it",
    "forgets_tasks": "A job that has ended is gone",
    "no_rollback": "As HP: a read-only BIOS Rollback Policy is restricted, and older images fail",
    "rollback_setting": "As Lenovo: SecureRollBackPrevention is off, and a flash that resets settings turns it on",
    "failing_update": "Every update's task fails at the boot",
    "late_update": "An image is written in one boot, and runs in the next",
    "profiles": "As Dell: SysProfile locks and sets ProcTurboMode, and PxeDevice locks PxeProtocol",
    "unlocks_late": "A locked setting is refused until the one that unlocks it has had its boot",
    "locked_smt": "LogicalProc is immutable",
    "lockdown": "The BMC is in System Lockdown. Needs jobs or supermicro",
    "supermicro": "Names end in a number that each version changes, and values are the registry's display names. "
    "Settings go to Bios itself. An image needs Targets and StartUpdate, which cuts the host's power",
    "older_board": "With supermicro: only the four older options of an update are known",
    "on_reset": "With supermicro: UpdateService offers OnReset",
    "no_start_update": "With supermicro: UpdateService has no StartUpdate",
    "ignores_button": "The host does not shut down for GracefulShutdown",
    "renames_all": "In any version but A14, each setting's name is a number",
    "ilo": "As HPE: an image goes to HttpPushUri in a session, is written at once, and runs after the next reset",
    "ami": "As a DGX H100: SMT is ProcessorHyperThreadingDisable. The pending resource is Bios/SD, and is missing "
    "while nothing is pending. An image needs OemParameters",
    "gigabyte": "As ami, but SMT is Rome0059, and @Redfish.Settings has no SettingsObject",
    "intel": "As Intel's S2600: there is no registry, and SMT is off if ProcessorHyperThreadingDisable is 1",
    "small_uploads": "MaxImageSizeBytes is below the size of an image",
    "rsa_only": "TLS has only RSA key exchange. Read when the BMC starts",
    "weak_tls": "TLS has only ciphers without encryption. Read when the BMC starts",
}
# What each version's image holds. The microcode revisions are Ivy Bridge's.
IMAGES: dict[str, dict[str, Any]] = {
    "A13": {"microcode": 0x15, "resets_settings": False},
    "A14": {"microcode": 0x1B, "resets_settings": False},
    "A15": {"microcode": 0x21, "resets_settings": True},
}
MAGIC = b"SIDELAB BIOS\r\n\x00\xff\n"
CHOICES = {
    "LogicalProc": ["Enabled", "Disabled"],
    "SysProfile": ["PerfPerWatt", "Performance", "Custom"],
    "ProcTurboMode": ["Enabled", "Disabled"],
    "PxeDevice": ["Enabled", "Disabled"],
    "PxeProtocol": ["IPv4", "IPv6"],
}
# The settings that the quirk `profiles` adds, the value of another that each needs to be writable, and what is forced.
DEPENDENT = {"ProcTurboMode": "Enabled", "PxeDevice": "Disabled", "PxeProtocol": "IPv4"}
LOCKS = {"ProcTurboMode": ("SysProfile", "Custom"), "PxeProtocol": ("PxeDevice", "Enabled")}
PROFILE_TURBO = {"PerfPerWatt": "Disabled", "Performance": "Enabled"}
NO_ROLLBACK = "SecureRollBackPrevention"
FACTORY: dict[str, Any] = {"LogicalProc": "Enabled", "SysProfile": "PerfPerWatt", "PowerOnDelay": 0, "MemTest": True}
# These differ from the factory's settings, so that tests can see a reset.
AS_FOUND = {**FACTORY, "SysProfile": "Performance", "PowerOnDelay": 30}
MAX_DELAY = 240


def image(version: str) -> bytes:
    return MAGIC + json.dumps({"version": version, **IMAGES[version]}).encode()


def write_images(folder: Path) -> list[dict[str, str]]:
    """Write every image to the folder. Return the value of `sidelab_bios_images` for them."""
    listed = []
    for version in IMAGES:
        path = folder / f"bios-{version}.bin"
        path.write_bytes(image(version))
        listed.append({"version": version, "image": str(path), "sha256": hashlib.sha256(image(version)).hexdigest()})
    return listed


@dataclass
class Firmware:
    uuid: str
    serial: str
    quirks: list[str]
    version: str = "A14"
    microcode: int = IMAGES["A14"]["microcode"]
    lowest_version: str = "A13"
    settings: dict[str, Any] = field(default_factory=AS_FOUND.copy)
    pending: dict[str, Any] = field(default_factory=dict)
    # By id: `state`, `message`, and the `image` of an update.
    jobs: dict[str, dict[str, Any]] = field(default_factory=dict)
    # An image that waits for StartUpdate or is being written, and one that the iLO has written for the next boot.
    uploaded: dict[str, Any] | None = None
    written: dict[str, Any] | None = None
    # How many more looks at the running update it takes to end it, and how the iLO's last one ended.
    busy_looks: int = 0
    ilo_result: str = "Idle"
    sessions: list[str] = field(default_factory=list)
    # The power switch of a machine with no guest.
    is_on: bool = True
    # For tests to read: what would have hurt a real machine, the versions flashed, and every request but a GET.
    harm: list[str] = field(default_factory=list)
    flashed: list[str] = field(default_factory=list)
    writes: list[str] = field(default_factory=list)

    def add_job(self, **job: Any) -> str:
        name = f"JID_{len(self.writes)}{len(self.jobs):03}"
        self.jobs[name] = {"state": "Scheduled", "message": "Task successfully scheduled.", **job}
        return name

    def scheduled(self, updates: bool) -> list[dict[str, Any]]:
        return [job for job in self.jobs.values() if job["state"] == "Scheduled" and ("image" in job) == updates]

    def list_locked(self, settings: dict[str, Any]) -> list[str]:
        return [name for name, (other, value) in LOCKS.items() if name in settings and settings[other] != value]

    def power_on(self) -> None:
        self.is_on = True
        if self.busy_looks:
            self.harm.append("the host was started while its BIOS was being written")
        if self.scheduled(updates=False) or "jobs" not in self.quirks:
            dropped = {"LogicalProc"} if "drops_smt" in self.quirks else set()
            self.settings |= {name: value for name, value in self.pending.items() if name not in dropped}
            self.pending = {}
        for job in self.scheduled(updates=False):
            job.update(state="Completed", message="Job completed successfully.")
        for job in self.scheduled(updates=True):
            self.run_update(job)
        if self.written:
            self.run_update({"image": self.written})
            self.written = None
        if "profiles" in self.quirks and self.settings["SysProfile"] in PROFILE_TURBO:
            self.settings["ProcTurboMode"] = PROFILE_TURBO[self.settings["SysProfile"]]
        if "forgets_tasks" in self.quirks:
            self.jobs = {name: job for name, job in self.jobs.items() if job["state"] == "Scheduled"}

    def hardware(self) -> dict[str, Any]:
        threads = 2 if self.settings["LogicalProc"] == "Enabled" else 1
        described = {"bios_version": self.version, "microcode": self.microcode}
        return {"threads": threads, "uuid": self.uuid, "serial": self.serial, **described}

    def run_update(self, job: dict[str, Any]) -> None:
        forwards_only = "no_rollback" in self.quirks or self.settings.get(NO_ROLLBACK)
        if "failing_update" in self.quirks:
            job.update(state="Failed", message="Unable to write the image.")
        elif forwards_only and job["image"]["version"] < self.version:
            job.update(state="Failed", message="Older versions are not allowed.")
        elif "late_update" in self.quirks and not job.get("written"):
            job["written"] = True
        else:
            self.version, self.microcode = job["image"]["version"], job["image"]["microcode"]
            self.flashed.append(self.version)
            if job["image"]["resets_settings"]:
                self.settings = FACTORY | ({NO_ROLLBACK: True} if "rollback_setting" in self.quirks else {})
                self.settings |= DEPENDENT if "profiles" in self.quirks else {}
            job.update(state="Completed", message="Job completed successfully.")


class Chip:
    """The file that holds one guest's firmware."""

    def __init__(self, name: str, folder: Path) -> None:
        self.name, self.folder = name, folder
        self._path = folder / f"{name}.firmware.json"

    def create(self, quirks: Iterable[str] = ()) -> None:
        if unknown := set(quirks) - QUIRKS.keys():
            raise ValueError(f"unknown quirks {sorted(unknown)}; choose from {', '.join(QUIRKS)}")
        own = uuid.uuid4()
        firmware = Firmware(str(own), f"LAB{own.hex[:7].upper()}", list(quirks))
        if "rollback_setting" in firmware.quirks:
            firmware.settings[NO_ROLLBACK] = False
        if "profiles" in firmware.quirks:
            firmware.settings |= DEPENDENT
        if "gigabyte" in firmware.quirks:
            firmware.quirks.append("ami")
        self._path.write_text(json.dumps(asdict(firmware)))

    @contextmanager
    def opened(self) -> Iterator[Firmware]:
        with self._path.open("r+") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            firmware = Firmware(**json.load(file))
            yield firmware
            file.seek(0)
            file.truncate()
            json.dump(asdict(firmware), file, indent=1)

    def post(self) -> None:
        """Apply what waits for a reset, and describe the machine that is about to start."""
        with self.opened() as firmware:
            firmware.power_on()
            (self.folder / f"{self.name}.hardware.json").write_text(json.dumps(firmware.hardware()))
