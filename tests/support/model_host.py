"""A host for the model of the life cycle: real boot files, journal and guards in a folder, and a made-up kernel."""

import contextlib
import re
import secrets
from contextlib import nullcontext

from ansible_collections.sidelab.fleet.plugins.module_utils import guards
from ansible_collections.sidelab.fleet.plugins.module_utils.bootloaders import one_shot, stock
from ansible_collections.sidelab.fleet.plugins.module_utils.runner.speculation import RESTRICTED
from ansible_collections.sidelab.fleet.plugins.plugin_utils.axes.cmdline import entry

from . import hosts
from .layouts import DEBIAN
from .loaders import OLD, build
from .reports import measured

SHOP = "shop.service"
STARTUP = {"init": "systemd", "units": {SHOP: {"names": [SHOP], "requires": [], "before": []}}, "listeners": []}
# Where each loader keeps its one-shot flag and the trial's entry, and how it clears the flag.
FLAGS = {
    "boot/grub*/grubenv": (rb"next_entry=sidelab[^\n]*", b"next_entry="),
    **dict.fromkeys(("*/sidelab*.env", "boot/efi/sidelab*.env", "dev/sd*"), (rb"armed=yes\n", b"armed=no\n#")),
    "sys/firmware/efi/efivars/LoaderEntryOneShot-*": (rb"(?s).*s\0i\0d\0e\0l\0a\0b.*", None),
}
ENTRIES = ("boot/grub*/custom.cfg", "one/grub/custom.cfg", "boot/efi/loader/entries/-sidelab-trial.conf")


def merged(base, changes):
    inner = [key for key in changes if isinstance(base.get(key), dict) and isinstance(changes[key], dict)]
    return base | changes | {key: merged(base[key], changes[key]) for key in inner}


class ModelHost:
    """It has the methods of `sidelab step`'s machine. `serving` is what the load balancer believes."""

    def __init__(self, root, files=DEBIAN):
        self.root = build(root, {**files, "run/systemd/system/x": "", "etc/systemd/system/x": ""})
        self.serving, self.hung, self.next_boot_fails = True, False, None
        self.stock_line = files["proc/cmdline"]
        # Laid over the survey, for what has no file here.
        self.facts = {}
        self._armed_config = self._config = None
        self._boot("")

    @property
    def is_armed(self):
        return bool(self._set_flags())

    @property
    def is_weakened(self):
        return "mitigations=off" in self.options

    def is_touched(self):
        return one_shot.touched(self.root)

    def _set_flags(self):
        files = [(path, *rule) for where, rule in FLAGS.items() for path in self.root.glob(where)]
        return [(path, armed, cleared) for path, armed, cleared in files if re.search(armed, path.read_bytes())]

    def reset(self):
        """As the loaders do it: the flag is cleared before the kernel starts."""
        options, failure, self.hung = "", None, False
        flags = self._set_flags()
        for path, armed, cleared in flags:
            if cleared:
                path.write_bytes(re.sub(armed, cleared, path.read_bytes()).ljust(1024, b"#"))
            else:
                path.unlink()
        if flags:
            # The entry may be gone, where only the flag could not be cleared.
            for entry_file in (path for where in ENTRIES for path in self.root.glob(where)):
                options = "".join(re.findall(r" '?ro'? (.*)", entry_file.read_text())).replace("'", "")
            failure, self.next_boot_fails = self.next_boot_fails, None
        self._boot("" if failure == "panics" else options)
        self.hung = failure == "hangs"

    def _boot(self, options):
        own = self.stock_line.split()
        self.options = " ".join(option for option in options.split() if option not in own)
        self._boot_id, self._config = secrets.token_hex(8), self._armed_config if options else None
        (self.root / "proc/cmdline").write_text(f"{self.stock_line} {self.options}")
        is_held = (self.root / guards.UNITS / f"{SHOP}.d" / guards.DROP_IN).exists() and "sidelab.trial" in options
        self.shop_runs = not is_held

    def locked(self, *_):
        return contextlib.nullcontext()

    def survey(self, *_):
        units = {"updaters": [], "named": {}}
        found = hosts.survey(touched=self.is_touched(), services=units, startup=self.facts.get("startup", STARTUP))
        found = merged({**found, "locks": {"folder": "/var/tmp", "held": []}}, self.facts)
        return {**found, "state": self.state()}

    def boot_id(self):
        return self._boot_id

    def state(self):
        config, options = self._config, f"{self.facts.get('options', '')} {self.options}".strip()
        state = hosts.state(options, hosts.UNMITIGATED if self.is_weakened else None, kernel=OLD)
        state = {**state, "boot_id": self._boot_id, **self.facts.get("state", {})}
        if config and config.kernel:
            state["kernel"] = config.kernel
        if config and config.microcode and config.microcode.revision:
            state["microcode"] = [hex(config.microcode.revision)]
        return state

    def in_trial_boot(self):
        return stock.in_trial_boot(self.root)

    def holds_every_boot(self):
        return guards.holds_every_boot(self.root)

    def prepare(self, *_):
        pass

    def arm(self, config, token, holding):
        if holding["services"]:
            guards.hold_services(holding["services"], self.root)
        remove, add = entry.list_edits(config)
        early = self.root / "early.cpio" if config.microcode and not config.microcode.is_from_bios else None
        add = [*add, f"sidelab.trial={token}"]
        one_shot.arm(remove, add, self.facts.get("unlocks_itself", False), False, self.root, config.kernel, early)
        self._armed_config = config

    def switched(self, *_):
        return nullcontext()

    def measure(self, _, trial):
        state = self.state()
        switched = {control: RESTRICTED[control] for control in trial["config"]["per_process"]}
        return measured({**state, "per_process": state["per_process"] | switched}, 1.0)

    def undo(self, keep_guards=False):
        return one_shot.undo(keep_guards, self.root)

    def check(self, _):
        raise NotImplementedError

    def clean_up(self):
        return []
