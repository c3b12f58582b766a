"""Translate the setting names and values that a user types into those of one host's firmware."""

import difflib
import re
from collections.abc import Collection, Mapping
from typing import Any

from ...common import values
from ...common.config import BiosValue
from ...common.errors import InputError, located
from .survey import Rule, Survey

# The names for SMT, without punctuation: Dell's, HPE's, Lenovo's and AMI's. Supermicro adds a number to AMI's.
_SMT = re.compile(
    r"logic(al)?proc|proc(smt|hyperthreading)|(processors)?(hyperthreading|smtmode)|hyperthreadingtechnology"
    r"|(hyperthreading(all)?|smtcontrol)([0-9a-f]{4})?"
)
_SWITCHES = (("Enabled", "Disabled"), ("Enable", "Disable"), ("On", "Off"), ("Yes", "No"), ("True", "False"))
_TRUTH = {word.lower(): word == on for on, off in _SWITCHES for word in (on, off)}
# Words in the name of a secret. SGX derives its sealing keys from the epoch. HP's marker is a Windows product key.
_SECRET = re.compile(
    r"pass ?(w|phrase|code)|pwd|secret|psk|epoch|token|credential|salt|seed|community|digital ?marker"
    r"|(?<!hot)(?<!hot )key(?! ?(board|pad|stroke|split|hash))|(?<![a-z])pin(?![a-z])|(?-i:[a-z](Pin|PIN)(?![a-z]))",
    re.IGNORECASE,
)
# A boot address may have a login, or a token in its query.
_URL_WITH_SECRET = re.compile(r"://[^/]*@|://.*\?.")
# Firmware lists these facts among its settings, and does not always mark them as read-only.
_FACT = re.compile(r"(bios|me|cpld|firmware|agesa|compliance)_?version|microcode|^system_?(time|date)$", re.IGNORECASE)


def select_restorable(
    found: Mapping[str, Any], rules: Mapping[str, Rule], ignore: Collection[str]
) -> dict[str, BiosValue]:
    """Select the settings that Sidelab records, checks after each boot and puts back."""
    ignored = {name.casefold() for name in ignore}
    return {
        name: value
        for name, value in found.items()
        if isinstance(value, BiosValue)
        and name.casefold() not in ignored
        and _is_setting(name, value, rules.get(name, {}))
    }


def resolve(asked: Mapping[str, BiosValue], survey: Survey) -> dict[str, BiosValue]:
    """Return the asked settings with the firmware's own names, values and types."""
    resolved: dict[str, BiosValue] = {}
    for typed, value in asked.items():
        name = _find_smt_name(survey) if typed.lower() == "smt" else _find_name(typed, survey)
        if name in resolved:
            raise InputError(f"smt is {name} on this host, and both are given. Leave one out", code="duplicate-setting")
        with located(f"BIOS setting {name}"):
            resolved[name] = _convert_value(value, survey.settings[name], survey.rules.get(name, {}))
    return resolved


def is_secret_name(name: str) -> bool:
    return bool(_SECRET.search(name))


def _is_setting(name: str, value: BiosValue, rule: Rule) -> bool:
    is_choice = "choices" in rule or str(value).lower() in _TRUTH
    is_secret = rule.get("secret") or is_secret_name(name) or _URL_WITH_SECRET.search(str(value))
    return not rule.get("read_only") and (is_choice or not (is_secret or _FACT.search(name)))


def _find_smt_name(survey: Survey) -> str:
    found = [name for name in survey.settings if _SMT.fullmatch(re.sub(r"[\W_]", "", name).lower())]
    if len(found) == 1:
        return found[0]
    likely = found or [name for name in survey.settings if re.search("smt|thread", name, re.IGNORECASE)]
    hint = f", perhaps {' or '.join(likely[:5])}" if likely else ""
    raise InputError(
        f"its BIOS has {'more than one' if found else 'no'} known setting for smt. "
        f"Use the setting's own name{hint}, or cmdline: nosmt",
        code="unknown-smt-setting",
    )


def _find_name(typed: str, survey: Survey) -> str:
    if typed in survey.settings:
        return typed
    known = {name.casefold(): name for name in survey.settings}
    if typed.casefold() in known:
        return known[typed.casefold()]
    if typed.casefold() in map(str.casefold, survey.left_alone):
        raise InputError(
            f"the BIOS setting {typed} is read-only, a secret or in sidelab_bios_ignore. Leave it out",
            code="protected-setting",
        )
    close = difflib.get_close_matches(typed.casefold(), known, n=1)
    hint = f"Did you mean '{known[close[0]]}'?" if close else "The survey of the role bios lists those that it has"
    raise InputError(f"its BIOS has no setting '{typed}'. {hint}", code="unknown-setting")


def _convert_value(typed: BiosValue, current: BiosValue, rule: Rule) -> BiosValue:
    """Give a value the firmware's type and spelling. A BMC refuses "4" for 4, and false for "Disabled"."""
    truth = _TRUTH.get(str(typed).lower())
    if isinstance(current, bool):
        return values.boolean(typed) if truth is None else truth
    if isinstance(current, int):
        lowest, highest = rule.get("lowest", -(2**63)), rule.get("highest", 2**64)
        if not re.fullmatch(r"-?\d{1,20}", str(typed), re.ASCII) or not lowest <= int(typed) <= highest:
            limits = f" from {lowest} to {highest}" if "highest" in rule else ""
            raise InputError(f"'{values.as_typed(typed)}' is not a whole number{limits}", code="not-an-integer")
        return int(typed)
    choices = rule.get("choices") or next((list(pair) for pair in _SWITCHES if current in pair), [])
    if chosen := _choose(str(typed), truth, choices):
        return chosen
    if "choices" in rule:
        raise InputError(
            f"'{values.as_typed(typed)}' is not one of its values. Choose from: {', '.join(choices)}",
            code="unknown-value",
        )
    if not isinstance(typed, str):
        raise InputError(
            f"it is now '{current}', and its BIOS lists no values. Give the BIOS's own word, in quotes",
            code="needs-quotes",
        )
    return typed


def _choose(typed: str, truth: bool | None, choices: list[str]) -> str | None:
    fitting = [choice for choice in choices if choice.casefold() == typed.casefold()]
    if truth is not None:
        fitting += [choice for choice in choices if _TRUTH.get(choice.lower()) is truth]
    # Where AMD's firmware offers only Auto and Disable, Auto is on.
    if truth and len(choices) == 2 and any(_TRUTH.get(choice.lower()) is False for choice in choices):
        fitting += [choice for choice in choices if choice == "Auto"]
    return fitting[0] if fitting else None
