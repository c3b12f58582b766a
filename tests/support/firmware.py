"""A machine with no guest: the lab's BMC, a mock of sysfs, and a boot id that a "reboot" changes."""

import json
import threading
import uuid
from contextlib import contextmanager

from lab.bmc import firmware, server
from support.hosts import write_tree


class Machine:
    def __init__(self, folder):
        self.folder = folder
        self.sysfs = folder / "sys"
        self.chip = firmware.Chip("host", folder)

    def build(self, quirks=()):
        self.chip.create(quirks)
        self.images = firmware.write_images(self.folder)
        self.boot()
        return self

    def boot(self):
        self.chip.post()
        hardware = json.loads((self.folder / "host.hardware.json").read_text())
        names = {"bios_version": "bios_version", "product_uuid": "uuid", "product_serial": "serial"}
        write_sysfs(self.sysfs / "class/dmi/id", {name: hardware[key] for name, key in names.items()})
        with (self.folder / "boots").open("a") as boots:
            print(uuid.uuid4(), file=boots)

    @property
    def boots(self):
        return (self.folder / "boots").read_text().split()

    @property
    def firmware(self):
        with self.chip.opened() as found:
            return found

    @property
    def is_as_found(self):
        found = self.firmware
        waiting = found.pending or found.scheduled(True) or found.scheduled(False)
        return (found.version, found.settings) == ("A14", firmware.AS_FOUND) and not waiting

    @contextmanager
    def serving(self):
        with server.Server(self.chip) as bmc:
            thread = threading.Thread(target=bmc.serve_forever, args=[0.01])
            thread.start()
            self.bmc = server.access(self.chip, bmc.server_port)
            try:
                yield self
            finally:
                bmc.shutdown()
                thread.join()


def write_sysfs(root, values):
    write_tree(root, {name: f"{value}\n" for name, value in values.items()})
