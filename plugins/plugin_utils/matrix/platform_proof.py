"""Are kernel, microcode and BIOS those of the config, and otherwise those of the survey?"""

from collections.abc import Iterator, Mapping
from typing import Any

from ..axes import kernel
from ..axes.bios import proof as firmware_proof
from ..axes.bios import versions
from ..axes.microcode import host
from ..axes.states import CPUS, PLATFORM, State, differences, shown
from ..common.config import Bios, Config, Microcode
from ..common.findings import Finding
from ..common.text import some

# What a config may leave open, and all its trials must then agree on.
_MARKS = {**PLATFORM, **CPUS}
_SURVEY = "differs from the survey"


def prove_platform(
    config: Config, state: State, stock: State | None, bios: Mapping[str, Any] | None
) -> Iterator[Finding]:
    """`bios` is the firmware's own account of this boot, in a run that sets it."""
    if config.kernel and not kernel.matches(config.kernel, state["kernel"]):
        yield Finding(f"the kernel is {state['kernel']}, not {config.kernel}")
    if config.microcode:
        yield from _microcode(config.microcode, state)
    yield from map(Finding, _bios(config, state, bios))
    if stock:
        yield from _rest_as_surveyed(config, state, stock)
        if config.manual and not config.bios:
            yield from _unnamed_change(config, state, stock)


def marks(state: State) -> dict[str, Any]:
    return {field: state[field] for field in _MARKS}


def unlike_first_trial(first: State | None, state: State) -> Iterator[str]:
    return differences(first, state, _MARKS, "differs from the config's first trial") if first else iter(())


def _microcode(wanted: Microcode, state: State) -> Iterator[Finding]:
    found = host.running(state)
    if found is None:
        yield Finding(f"the CPUs do not all report one microcode revision: {shown(state['microcode'])}")
    elif wanted.revision not in (None, found):
        why = "" if wanted.is_firmwares else _why_not_loaded(wanted.revision or 0, found, state.get("microcode_loader"))
        yield Finding(f"{wanted.summary} did not take effect: every CPU runs {found:#x}{why}")


def _why_not_loaded(wanted: int, found: int, seen: Mapping[str, Any] | None) -> str:
    if seen and not seen["loader"]:
        return ". The kernel has no microcode loader, or has it turned off"
    cause = (
        "The BIOS's own is newer, and no kernel goes below it" if found > wanted else "The CPU or kernel rejected it"
    )
    return f". {cause}" + (f". The kernel says: {'; '.join(seen['log'][:4])}" if seen and seen["log"] else "")


def _bios(config: Config, state: State, reading: Mapping[str, Any] | None) -> Iterator[str]:
    wanted = config.bios or Bios()
    if reading:
        yield from firmware_proof.mismatches(wanted, reading)
        return
    if wanted.version and not versions.same(wanted.version, state["bios_version"]):
        yield f"the BIOS version is {state['bios_version'] or 'unknown'}, not {wanted.version}"
    # SMT shows in the topology.
    if unread := [name for name in wanted.settings if name.lower() != "smt"]:
        yield f"the BIOS was not read, so nothing shows its {some(unread)}"


def _rest_as_surveyed(config: Config, state: State, stock: State) -> Iterator[Finding]:
    any_bios = bool(config.bios.version if config.bios else config.manual)
    other_bios = any_bios and (
        state["bios_version"] != stock["bios_version"] or bool(config.bios and config.bios.sha256)
    )
    free = {"kernel": config.kernel, "bios_version": any_bios, "microcode": config.microcode or other_bios}
    for field in (field for field in PLATFORM if not free[field]):
        for difference in differences(stock, state, {field: PLATFORM[field]}, _SURVEY):
            # Each kernel's initrd has the microcode of the day on which it was built.
            if field == "microcode" and config.kernel and state["kernel"] != stock["kernel"]:
                yield Finding(f"{difference}, as that kernel's initrd has another. Its cost is included", caveat=True)
            else:
                yield Finding(difference)


def _unnamed_change(config: Config, state: State, stock: State) -> Iterator[Finding]:
    """The config does not say what its instruction changes, so something must be seen that nothing else explains."""
    explained = {"kernel"}
    explained |= {"microcode"} if config.microcode or config.kernel else set()
    explained |= {*CPUS} if config.cmdline is not None else set()
    fields = {field: words for field, words in _MARKS.items() if field not in explained}
    alone = not (config.microcode or config.kernel) and config.cmdline is None
    if seen := list(differences(stock, state, fields, "changed", with_lines=alone)):
        yield Finding(f"what was done by hand shows as follows: {'; '.join(seen[:4])}", caveat=True)
    elif not config.expect:
        yield Finding(
            "nothing shows that its instruction was followed: BIOS version, microcode, CPUs and the kernel's "
            "vulnerability lines are those of the survey"
        )
