"""The axis `kernel`: which installed kernel a config means, and which of the report's tables shows it."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ...module_utils.records.state import State
from ...module_utils.records.survey import Survey
from ..common import values
from ..common.config import Config
from ..common.errors import HostRefusedError, InputError
from ..common.findings import Finding
from .axis import Axis, Evidence, Host, refusing_for

# The newest installed kernel of the running kernel's flavour.
LATEST = "latest"


class KernelAxis(Axis):
    """This axis has no role of its own: the boot entry of `kernel_cmdline` names the kernel."""

    key = "kernel"
    is_platform = True

    def parse(self, typed: object) -> str:
        return parse(typed)

    def describe(self, config: Config) -> str:
        return f"kernel {config.kernel}"

    def resolve(self, configs: Sequence[Config], host: Host) -> tuple[list[Config], list[str]]:
        resolved = []
        for config in configs:
            with refusing_for(config.name):
                resolved.append(replace(config, kernel=config.kernel and choose(config.kernel, host.survey)))
        _require_distinct_rows(resolved, host.survey["state"]["kernel"])
        return resolved, []

    def weakens(self, config: Config, survey: Survey) -> bool:
        """Count any other kernel as weaker. Even a newer one may have been built without a mitigation."""
        return config.kernel != survey["state"]["kernel"]

    def prove(self, config: Config, evidence: Evidence) -> Iterator[Finding]:
        if config.kernel and not matches(config.kernel, evidence.state["kernel"]):
            yield Finding(f"the kernel is {evidence.state['kernel']}, not {config.kernel}")

    def explains(self, config: Config, evidence: Evidence) -> set[str]:
        return {"kernel"}

    def identify(self, config: Config, state: State) -> Sequence[object]:
        return ()


def parse(typed: object) -> str:
    release = values.text(typed).strip()
    if release.lower() == LATEST:
        return LATEST
    if not re.fullmatch(r"\d[\w.+~^-]{0,63}", release, re.ASCII):
        raise InputError(
            f"'{release}' is not a kernel's release. Write it as uname -r does, its start (\"6.12\"), or latest",
            code="bad-release",
        )
    return release


def matches(typed: str, release: str) -> bool:
    """Tell whether a release starts with what was typed. 6.1 does not match 6.12."""
    return release == typed or (release.startswith(typed) and not release[len(typed)].isalnum())


def choose(typed: str, survey: Survey) -> str:
    """Return the newest installed kernel that matches. Prefer the running kernel's flavour."""
    running, boot = survey["state"]["kernel"], survey["boot"]
    installed = list(dict.fromkeys([running, *boot["kernels"]]))
    typed = find_latest(survey) if typed == LATEST else typed
    found = [typed] if typed in installed else [release for release in installed if matches(typed, release)]
    if not found:
        raise HostRefusedError(
            f"it has no kernel {typed} to boot. Install it, or choose from: {', '.join(installed)}",
            code="no-such-kernel",
        )
    found = [release for release in found if _flavour(release) == _flavour(running)] or found
    if len({*map(_flavour, found)}) > 1:
        raise HostRefusedError(
            f"the kernel {typed} could be {' or '.join(found)}. Write the whole release", code="ambiguous-kernel"
        )
    chosen = max(found, key=rank_release)
    if chosen != running and boot.get("against_other_kernels"):
        raise HostRefusedError(boot["against_other_kernels"], code="sealed-key")
    return chosen


def find_latest(survey: Survey) -> str:
    """Return the newest installed kernel of the running one's flavour. That may be the running one."""
    running, boot = survey["state"]["kernel"], survey["boot"]
    installed = [running, *boot["kernels"], *boot.get("unlisted_kernels", [])]
    latest = max((each for each in installed if _flavour(each) == _flavour(running)), key=rank_release)
    if latest not in (running, *boot["kernels"]):
        raise HostRefusedError(
            f"its newest kernel, {latest}, has no working entry in the boot menu. Install that kernel again, or update "
            "the menu. On Debian and Ubuntu, run update-grub",
            code="kernel-not-in-menu",
        )
    return latest


def rank_release(release: str) -> list[tuple[int, int]]:
    """Order releases as package managers do: 427.5.1.el9 follows 427.el9, and 6.13.0 follows 6.13.0-rc1."""
    parts = re.findall(r"[0-9]+|[a-zA-Z]+", release)
    return [*((1, int(part)) if part.isdigit() else (-1 if part == "rc" else 0, 0) for part in parts), (0, 0)]


def place_configs(configs: Sequence[Config], stock: str) -> dict[str, tuple[str, str]]:
    """Map each config to the kernel whose table shows it, and to its name in that table.

    Each kernel has its own table and baseline. A config that would be alone in its table has nothing to be compared
    with, so it joins the table of the matrix's first config.
    """
    sizes = Counter(config.kernel or stock for config in configs)
    return {
        config.name: (config.kernel or stock, config.copy_of or config.name)
        if sizes[config.kernel or stock] > 1
        else (configs[0].kernel or stock, config.name)
        for config in configs
    }


def _flavour(release: str) -> frozenset[str]:
    """Return the words that are not versions, such as cloud, rt and debug. Debian's backports are no flavour."""
    return frozenset(re.findall(r"\b(?:[a-z]+|64k)\b", release.replace("_", "0"))) - {"bpo"}


def _require_distinct_rows(configs: Sequence[Config], stock: str) -> None:
    names: dict[tuple[str, str], str] = {}
    for name, (release, row) in place_configs(configs, stock).items():
        if (other := names.setdefault((release, row.casefold()), name)) != name:
            raise HostRefusedError(
                f"'{other}' and '{name}' are both '{row}' under its kernel {release}. Leave one out", code="same-kernel"
            )
