"""Find a BIOS's own setting for SMT, and what its values mean."""

import re

from ...common.config import BiosValue
from ...common.errors import InputError
from . import names
from .survey import Rule, Survey

# Without punctuation: Dell's names, HPE's, Lenovo's, and those of AMI, Intel and Supermicro.
_NAMES = re.compile(
    r"logic(al)?proc|proc(smt|hyperthreading)|(processors)?(hyperthreading|smtmode)|hyperthreadingtechnology"
    r"|(hyperthreading(all)?|smtcontrol)([0-9a-f]{4})?|processorhyperthreadingdisable|enablelp(global)?"
)


def is_alias(name: str) -> bool:
    """Return whether this is Sidelab's name `smt`, which stands for each vendor's own setting."""
    return name.lower() == "smt"


def is_smt(name: str, rule: Rule) -> bool:
    return any(_NAMES.fullmatch(names.squash(each)) for each in (names.strip_suffix(name), rule.get("title", "")))


def find_name(survey: Survey) -> str:
    found = [name for name in survey.settings if is_smt(name, survey.rules.get(name, {}))]
    # A name counts for more than a title in the menu.
    found = [name for name in found if is_smt(name, {})] or found
    if len(found) == 1:
        return found[0]
    if not found:
        _refuse_protected(survey)
    likely = found or [name for name in survey.settings if re.search("smt(?!p)|thread", name, re.IGNORECASE)]
    hint = f", perhaps {' or '.join(likely[:5])}" if likely else ""
    raise InputError(
        f"its BIOS has {'more than one' if found else 'no'} known setting for smt. "
        f"Use the setting's own name{hint}, or cmdline: nosmt",
        code="unknown-smt-setting",
    )


def translate(on: bool, name: str, current: BiosValue, rule: Rule) -> BiosValue:
    """Return the value to ask of this setting. True and false still need the firmware's own spelling."""
    says_disable = "disable" in name.lower()
    if isinstance(current, int):
        # Intel's ProcessorHyperThreadingDisable is its setup variable itself, in which 1 turns SMT off.
        if says_disable:
            return not on if isinstance(current, bool) else int(not on)
        if isinstance(current, bool):
            return on
    elif not says_disable or ("title" in rule and is_smt(rule["title"], {})):
        return on
    raise InputError(
        f"it is now {current}, and its BIOS does not say whether that means on or off. "
        "Give its own name and value in place of smt, or use cmdline: nosmt",
        code="unknown-smt-value",
    )


def _refuse_protected(survey: Survey) -> None:
    for name in survey.left_alone:
        rule = survey.rules.get(name, {})
        if is_smt(name, rule):
            cause, fix = (
                ("its firmware marks as read-only", "Unlock it in the BIOS or the BMC")
                if rule.get("read_only")
                else ("is in sidelab_bios_ignore", "Take it out there")
            )
            raise InputError(
                f"smt is the BIOS setting {name}, which {cause}. {fix}, or use cmdline: nosmt", code="protected-setting"
            )
