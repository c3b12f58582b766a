"""A host for the model of the life cycle: real boot files, journal and guards in a folder, and a made-up kernel."""

import contextlib
import re
import secrets

from ansible_collections.sidelab.fleet.plugins.module_utils import guards
from ansible_collections.sidelab.fleet.plugins.module_utils.bootloaders import one_shot, stock
from ansible_collections.sidelab.fleet.plugins.plugin_utils.axes import entry

from . import hosts
from .layouts import DEBIAN
from .loaders import block, build
from .reports import measured

SHOP = "shop.service"
STARTUP = {"init": "systemd", "units": {SHOP: {"names": [SHOP], "requires": [], "before": []}}, "listeners": []}


class ModelHost:
    """It has the methods of `sidelab step`'s machine. `serving` is what the load balancer believes."""

    def __init__(self, root):
        self.root = build(root, {**DEBIAN, "run/systemd/system/x": "", "etc/systemd/system/x": ""})
        self.serving, self.hung, self.next_boot_fails = True, False, None
        self._boot("")

    @property
    def is_armed(self):
        return "next_entry=sidelab" in (self.root / "boot/grub/grubenv").read_text()

    @property
    def is_weakened(self):
        return "mitigations=off" in self.options

    def is_touched(self):
        return one_shot.touched(self.root)

    def reset(self):
        """As GRUB does it: the flag is cleared before the kernel starts."""
        options, failure, self.hung = "", None, False
        if self.is_armed:
            (self.root / "boot/grub/grubenv").write_text(block())
            entry_file = self.root / "boot/grub/custom.cfg"
            # The entry may be gone, where only the flag could not be cleared.
            if entry_file.exists():
                options = re.search(r" ro (.*)", entry_file.read_text())[1].replace("'", "")
            failure, self.next_boot_fails = self.next_boot_fails, None
        self._boot("" if failure == "panics" else options)
        self.hung = failure == "hangs"

    def _boot(self, options):
        self.options, self._boot_id = options, secrets.token_hex(8)
        (self.root / "proc/cmdline").write_text(f"{DEBIAN['proc/cmdline']} {options}")
        is_held = (self.root / guards.UNITS / f"{SHOP}.d" / guards.DROP_IN).exists() and "sidelab.trial" in options
        self.shop_runs = not is_held

    def locked(self, *_):
        return contextlib.nullcontext()

    def survey(self, *_):
        units = {"updaters": [], "named": {}}
        found = hosts.survey(self.state(), touched=self.is_touched(), services=units, startup=STARTUP)
        return {**found, "locks": {"folder": "/var/tmp", "held": []}}

    def boot_id(self):
        return self._boot_id

    def state(self):
        return hosts.state(self.options, hosts.UNMITIGATED if self.is_weakened else None, boot_id=self._boot_id)

    def in_trial_boot(self):
        return stock.in_trial_boot(self.root)

    def holds_every_boot(self):
        return guards.holds_every_boot(self.root)

    def prepare(self, *_):
        pass

    def arm(self, config, token, holding):
        guards.hold_services(holding["services"], self.root)
        remove, add = entry.edits(config)
        one_shot.arm(remove, [*add, f"sidelab.trial={token}"], False, False, self.root)

    def measure(self, *_):
        return measured(self.state(), 1.0)

    def undo(self, keep_guards=False):
        return one_shot.undo(keep_guards, self.root)

    def check(self, _):
        raise NotImplementedError

    def clean_up(self):
        return []
