"""The axis `sysfs`: run-time switches under /sys and /proc/sys. The host's side is module_utils/sysfs.py."""

from collections.abc import Iterator, Sequence

from ...module_utils.records.state import State
from ...module_utils.records.survey import Survey
from ...module_utils.sysfs import SMT, SWITCHES, is_reversible, is_weaker
from ..common import values
from ..common.config import Config
from ..common.errors import HostRefusedError, InputError, located
from ..common.findings import Finding
from ..mitigations import options
from .axis import AFTER_BOOT, Axis, Evidence, Host, merge_mappings, refusing_for
from .states import CPUS, LINES, quote_value

# How a switch with two positions may spell YAML's booleans.
_SPELLINGS = {"on": ("on", "Y", "1"), "off": ("off", "N", "0")}
_SYNONYMS = {"true": "on", "yes": "on", "y": "on", "1": "on", "false": "off", "no": "off", "n": "off", "0": "off"}
_UNTIL_REBOOT = {
    SMT: "forceoff",
    "/sys/module/kvm/parameters/nx_huge_pages": "never",
    "/proc/sys/kernel/unprivileged_bpf_disabled": "1",
}


class SysfsAxis(Axis):
    key = "sysfs"
    needs_boot = False
    at_run_time = True
    role = "sysfs"
    stages = (AFTER_BOOT,)

    def parse(self, typed: object) -> dict[str, str]:
        chosen: dict[str, str] = {}
        for name, value in values.mapping(typed).items():
            path = _find_switch(name)
            if path in chosen:
                raise InputError(f"{path} is named twice. Name it once", code="named-twice")
            with located(name):
                chosen[path] = _parse_value(path, value)
        if not chosen:
            raise InputError('it is empty. Name a switch, such as {smt/control: "off"}, or leave it out', code="empty")
        return dict(sorted(chosen.items()))

    def complete(self, config: Config) -> Config:
        if _asked(config).get(SMT) == "on" and options.may_turn_smt_off(" ".join(config.cmdline or [])):
            raise InputError("its cmdline turns SMT off, and sysfs turns it on. Leave one out", code="keys-conflict")
        return config

    def merge(self, one: Config, other: Config) -> dict[str, str]:
        return self.parse(merge_mappings("the switch", one.sysfs or {}, other.sysfs or {}))

    def describe(self, config: Config) -> str:
        return "sysfs: " + " ".join(f"{_shorten(path)}={value}" for path, value in _asked(config).items())

    def resolve(self, configs: Sequence[Config], host: Host) -> tuple[list[Config], list[str]]:
        found = host.survey["state"]["sysfs"]
        if host.survey["machine"]["container"]:
            raise HostRefusedError(
                "it is a container, and a sysfs switch would act on the whole machine under it. Measure that machine",
                code="container",
            )
        for config in configs:
            with refusing_for(config.name):
                for path, value in _asked(config).items():
                    _require_reversible(path, value, found["values"].get(path), found["smt_hazard"])
        return list(configs), []

    def weakens(self, config: Config, survey: Survey) -> bool:
        stock = survey["state"]["sysfs"]["values"]
        return any(is_weaker(path, value, than=stock[path]) for path, value in _asked(config).items())

    def needs_role(self, config: Config, configs: Sequence[Config], reboots: bool) -> bool:
        """Without a reboot in between, a config without the key needs the role to undo the last trial's switches."""
        return any(map(self.is_set, [config] if reboots else configs))

    def prove(self, config: Config, evidence: Evidence) -> Iterator[Finding]:
        asked, state = _asked(config), evidence.state
        # Run folders from before this axis have no such field.
        found = state.get("sysfs") or {"values": {}, "changed": [], "smt_hazard": None}
        for path, value in asked.items():
            if found["values"].get(path) != value:
                yield Finding(f"{path} reads {quote_value(found['values'].get(path))}, not '{value}'")
        for path in (path for path in found["changed"] if path not in asked):
            yield Finding(f"{path} is still as another trial set it")
        # Another boot's options may set a switch too. Otherwise, one that other configs set must be as it was found.
        watched = evidence.stock.get("watched", {}) if evidence.stock and not evidence.needs_boot else {}
        for path in watched.keys() & SWITCHES.keys() - {*asked, *found["changed"]}:
            if (now := found["values"].get(path)) != watched[path]:
                yield Finding(f"{path} differs from the survey: '{watched[path]}' became {quote_value(now)}")
        if SMT in asked and bool(state["smt_active"]) != (asked[SMT] == "on"):
            yield Finding(f"smt/control={asked[SMT]} did not take effect. Online CPUs: {state['online_cpus']}")

    def explains(self, config: Config, evidence: Evidence) -> set[str]:
        fields = {*CPUS} if SMT in _asked(config) else set()
        return {*fields, LINES} if any(SWITCHES[path].changes_lines for path in _asked(config)) else fields

    def read_switches(self, state: State) -> dict[str, str]:
        return state["sysfs"]["values"] if "sysfs" in state else {}

    def identify(self, config: Config, state: State) -> Sequence[object]:
        """Return the switches that the trial really changed. SMT shows in the kernel's report anyway."""
        changed = state["sysfs"]["changed"]
        return [(path, value) for path, value in _asked(config).items() if path in changed and path != SMT]


def _asked(config: Config) -> dict[str, str]:
    return config.sysfs or {}


def _shorten(path: str) -> str:
    """Return the name that the manual uses: a sysctl's, or the last two parts of a path."""
    if path.startswith("/proc/sys/"):
        return path.removeprefix("/proc/sys/").replace("/", ".")
    return "/".join(path.replace("/parameters/", "/").split("/")[-2:])


def _find_switch(typed: str) -> str:
    name = "/" + typed.strip().lower().replace(".", "/").replace("-", "_").lstrip("/")
    found = [path for path in SWITCHES if name in (f"/{_shorten(path)}", path[-len(name) :])]
    if len(found) != 1:
        raise InputError(
            f"Sidelab sets only switches that it knows it can set back, and '{typed}' is not one of them. "
            + values.choices_hint(typed, map(_shorten, SWITCHES)),
            code="unknown-switch",
        )
    return found[0]


def _parse_value(path: str, typed: object) -> str:
    choices, text = SWITCHES[path].values, values.as_typed(typed).strip().lower()
    if choices is None:
        return str(values.integer(text, 0, SWITCHES[path].highest))
    if len(choices) == 2:
        text = next((each for each in _SPELLINGS.get(_SYNONYMS.get(text, text), ()) if each in choices), text)
    if text == _UNTIL_REBOOT.get(path):
        raise InputError(
            f"'{text}' cannot be undone without a reboot. Choose from: {', '.join(choices)}. Or use cmdline",
            code="cannot-set-back",
        )
    if text not in choices:
        raise InputError(f"that is not one of its values. Choose from: {', '.join(choices)}", code="unknown-value")
    return text


def _require_reversible(path: str, value: str, stock: str | None, smt_hazard: str | None) -> None:
    instead = "Leave the config out for this host"
    if stock is None:
        raise HostRefusedError(
            f"it has no {path}. Load the module that has it, if there is one. Or {instead.lower()}",
            code="no-such-switch",
        )
    if not is_reversible(path, stock):
        raise HostRefusedError(
            f"its {path} reads '{stock}', which cannot be changed and set back. {instead}", code="cannot-set-back"
        )
    if path == SMT and value != stock and smt_hazard:
        raise HostRefusedError(
            f"SMT could not be set back, as {smt_hazard}. Use cmdline: nosmt", code="cannot-set-back"
        )
