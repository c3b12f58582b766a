"""How a host differs from sidelab_desired, in the boot that it runs and in its next one."""

from collections.abc import Iterator
from dataclasses import replace

from ...axes.cmdline import command_line
from ...common.text import some
from ...common.values import as_typed
from ...matrix import proof
from ...store.audit import Difference
from .reading import Reading


def find_drift(reading: Reading) -> list[Difference]:
    if reading.survey["boot"]["touched"]:
        text = "a Sidelab run is using it, or was interrupted and has left it changed. See `sidelab status`"
        return [Difference("running", "one_shot", text)]
    return [
        *_compare_running(reading),
        *_compare_bios(reading),
        *_compare_next_boot(reading),
        *_compare_settings(reading),
    ]


def runs_what_apply_would_write(reading: Reading) -> bool:
    """Return whether the running boot is as desired, and the default entry differs from it only in the desired options.

    A trial then boots what runs now, so apply can repair the entry although nobody has booted it.
    """
    is_same_otherwise = not reading.facts["unlike_running"] and reading.target.kernel in (None, reading.facts["kernel"])
    return is_same_otherwise and all(each.when == "next_boot" for each in find_drift(reading))


def _compare_running(reading: Reading) -> Iterator[Difference]:
    target, state = reading.target, reading.state
    if target.kernel not in (None, state["kernel"]):
        yield Difference("running", "kernel", f"it runs the kernel {state['kernel']}, not {target.kernel}")
    options = replace(target, kernel=None, bios=None, smt=None)
    # If the line is wrong, its effects are too, and listing them would bury the cause.
    wrong = [finding.text for finding in command_line.check_command_line(options, state, None)]
    for text in wrong or proof.prove_boot(options, state, None, None).mismatches:
        yield Difference("running", "cmdline", text)


def _compare_bios(reading: Reading) -> Iterator[Difference]:
    for name, value in reading.list_bios_changes().items():
        now = as_typed(reading.bios.settings.get(name, "absent"))
        yield Difference("running", "bios", f"the BIOS setting {name} is {now}, not {as_typed(value)}")
    if waiting := reading.bios.waiting:
        yield Difference("next_boot", "bios", f"its BIOS has changes that wait for a reboot: {some(waiting)}")


def _compare_next_boot(reading: Reading) -> Iterator[Difference]:
    facts, wanted = reading.facts, reading.target.kernel
    if facts["one_shot"]:
        yield Difference("next_boot", "one_shot", f"somebody has chosen '{facts['one_shot']}' for one boot")
    if wanted not in (None, facts["kernel"]):
        yield Difference("next_boot", "kernel", f"its default entry loads the kernel {facts['kernel']}, not {wanted}")
    for verb, tokens in (("lacks", facts["lacks"]), ("has", facts["has"])):
        if tokens:
            yield Difference("next_boot", "cmdline", f"its default entry {verb} {' '.join(tokens)}")
    if facts["unlike_running"]:
        yield Difference("next_boot", "cmdline", f"unlike this boot, {facts['unlike_running']}")


def _compare_settings(reading: Reading) -> Iterator[Difference]:
    """Look at the files from which a kernel update makes the next default entry."""
    facts = reading.facts
    if (change := facts["change"]) is None:
        return
    if change["pending"]:
        text = f"at the next kernel update or {change['regenerates_with']}, its default entry would {change['pending']}"
        yield Difference("next_boot", "boot_files", text)
    is_entry_wrong = facts["lacks"] or facts["has"] or reading.target.kernel not in (None, facts["kernel"])
    if change["diffs"] and not (is_entry_wrong or change["pending"]):
        text = f"apply would change {some([*change['diffs']])}. `apply --check --diff` shows how"
        yield Difference("next_boot", "boot_files", text)
