"""The role's loop without Ansible, on a machine with no guest."""

from ansible_collections.sidelab.fleet.plugins.module_utils.firmware import attributes, dmi
from ansible_collections.sidelab.fleet.plugins.plugin_utils.axes.bios import bmc, request
from ansible_collections.sidelab.fleet.plugins.plugin_utils.axes.bios.journal import Journal
from ansible_collections.sidelab.fleet.plugins.plugin_utils.axes.bios.steps import Options, Progress, Steps
from ansible_collections.sidelab.fleet.plugins.plugin_utils.common.errors import HostLostError


class Role:
    def __init__(self, machine, access=(), **options):
        self.machine = machine
        self.journal = Journal(machine.folder / "reports", "host")
        self.options = {
            "bmc": None if access is None else bmc.parse({**machine.bmc, **dict(access)}, machine.folder),
            "images": request.parse_images(machine.images, machine.folder),
            "flash_ok": True,
            "reboot_ok": True,
            "timeout_s": 3,
            **options,
        }

    def module(self, settings=None, password=None, **_):
        sysfs = self.machine.sysfs
        if (self.machine.folder / "unplugged").exists() or not self.machine.firmware.is_on:
            raise HostLostError("it cannot be reached", code="host-lost")
        changed, refusal = attributes.write(sysfs, settings, password) if settings else (False, None)
        seen = {"version": dmi.version(sysfs), "identity": dmi.identity(sysfs), "boot_id": self.machine.boots[-1]}
        return {"changed": changed, "refusal": refusal, "attributes": attributes.describe(sysfs), **seen}

    def steps(self):
        return Steps(self.module, self.journal, Options(**self.options))

    def apply(self, reboot=False, **typed):
        return self._loop(lambda before: self.steps().apply(request.parse(typed) if typed else None, before, reboot))

    def read(self, **typed):
        return self.steps().read(request.parse(typed))

    def restore(self):
        return self._loop(lambda before: self.steps().restore(before))

    def _loop(self, step):
        progress = Progress()
        for _ in range(10):
            progress = step(progress)
            if not progress.reboot_first:
                return progress
            self.machine.boot()
        raise AssertionError("it reboots for ever")
