"""Translate the setting names and values that a user types into those of one host's firmware."""

import difflib
import re
from collections.abc import Collection, Mapping
from typing import Any

from ...common import values
from ...common.config import BiosValue
from ...common.errors import InputError, located
from ...common.text import some
from . import dependencies, names, smt
from .survey import Rule, Survey

_SWITCHES = (
    ("Enabled", "Disabled"),
    ("Enable", "Disable"),
    ("On", "Off"),
    ("Yes", "No"),
    ("True", "False"),
    ("ALL LPs", "Single LP"),
)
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
    return {
        name: value
        for name, value in drop_ignored(found, ignore).items()
        if isinstance(value, BiosValue) and _is_setting(name, value, rules.get(name, {}))
    }


def drop_ignored(settings: Mapping[str, Any], ignore: Collection[str]) -> dict[str, Any]:
    ignored = {name.casefold() for name in ignore}
    return {
        name: value
        for name, value in settings.items()
        if ignored.isdisjoint((name.casefold(), names.strip_suffix(name).casefold()))
    }


def select_rules(found: Mapping[str, Any], rules: Mapping[str, Rule], kept: Mapping[str, BiosValue]) -> dict[str, Rule]:
    """Select the rules that a plan needs: those of the kept settings, and that of SMT, to say why it is not kept."""
    needed = {
        name: dependencies.fold_constants(rule, found, kept)
        for name, rule in rules.items()
        if name in kept or smt.is_smt(name, rule)
    }
    return {name: rule for name, rule in needed.items() if rule}


def resolve(asked: Mapping[str, BiosValue], survey: Survey) -> dict[str, BiosValue]:
    """Return the asked settings with the firmware's own names, values and types."""
    resolved: dict[str, BiosValue] = {}
    for typed, value in asked.items():
        is_smt = smt.is_alias(typed)
        name = smt.find_name(survey) if is_smt else _find_name(typed, survey)
        if name in resolved:
            raise InputError(f"{name} is given twice, once as {typed}. Leave one out", code="duplicate-setting")
        current, rule = survey.settings[name], survey.rules.get(name, {})
        with located(f"BIOS setting {name}"):
            if not is_smt and isinstance(value, bool) and _is_double_negative(name, current):
                raise InputError(
                    f"true and false could mean either value. It is now {current}. Give the BIOS's own word, in quotes",
                    code="needs-quotes",
                )
            meant = smt.translate(bool(value), name, current, rule) if is_smt else value
            resolved[name] = _convert_value(meant, name, current, rule)
    _require_unlocked(resolved, survey)
    return resolved


def is_secret_name(name: str) -> bool:
    return bool(_SECRET.search(name))


def _is_double_negative(name: str, current: BiosValue) -> bool:
    """On some firmware, ProcessorHyperThreadingDisable is Enabled while Hyper-Threading is on."""
    return "disable" in name.lower() and str(current).startswith(("Enable", "Disable"))


def _is_setting(name: str, value: BiosValue, rule: Rule) -> bool:
    is_choice = "choices" in rule or str(value).lower() in _TRUTH
    is_secret = rule.get("secret") or is_secret_name(name) or _URL_WITH_SECRET.search(str(value))
    return not rule.get("read_only") and (is_choice or not (is_secret or _FACT.search(name)))


def _require_unlocked(named: Mapping[str, BiosValue], survey: Survey) -> None:
    """Refuse a value that other settings would keep out. A locked setting may name the value that it will have."""
    state = survey.settings | dependencies.predict(survey.settings, named, survey.rules)
    for name, value in named.items():
        rule = survey.rules.get(name, {})
        lock, forced = dependencies.find_lock(rule, state), dependencies.find_forced(rule, state)
        if lock is None or value == (survey.settings[name] if forced is None else forced):
            continue
        cause = dependencies.describe(lock) or "a setting that Sidelab leaves alone locks it"
        fix = f"Set {lock[0]['name']} in the same config" if lock else "Unlock it in the BIOS"
        if lock and lock[0]["name"] in named:
            fix = f"Give {lock[0]['name']} another value, or leave {name} out"
        raise InputError(f"the BIOS setting {name} is read-only while {cause}. {fix}", code="locked-setting")


def _find_name(typed: str, survey: Survey) -> str:
    if typed in survey.settings:
        return typed
    known = {name.casefold(): name for name in survey.settings}
    if typed.casefold() in known:
        return known[typed.casefold()]
    stems = [name for name in survey.settings if names.strip_suffix(name).casefold() == typed.casefold()]
    # A title that is only the name with spaces is not stored, so names and titles are searched together.
    titled = [
        name
        for name in survey.settings
        if names.squash(typed) in map(names.squash, (names.strip_suffix(name), _get_title(name, survey)))
    ]
    for alike in (stems, titled):
        if len(alike) == 1:
            return alike[0]
        if alike:
            raise InputError(
                f"its BIOS has several settings '{typed}': {some(alike)}. Name one", code="ambiguous-setting"
            )
    if len(drop_ignored(dict.fromkeys(survey.left_alone), [typed])) < len(survey.left_alone):
        raise InputError(
            f"the BIOS setting {typed} is read-only, a secret or in sidelab_bios_ignore. {_advise_on_lock(survey)}",
            code="protected-setting",
        )
    close = difflib.get_close_matches(typed.casefold(), known, n=1)
    hint = f"Did you mean '{known[close[0]]}'?" if close else "The survey of the role bios lists those that it has"
    raise InputError(f"its BIOS has no setting '{typed}'. {hint}", code="unknown-setting")


def _advise_on_lock(survey: Survey) -> str:
    if len(survey.left_alone) <= len(survey.settings):
        return "Leave it out"
    return "Most of its settings cannot be set either. Check whether the BIOS is locked, or leave this one out"


def _get_title(name: str, survey: Survey) -> str:
    return survey.rules.get(name, {}).get("title", name)


def _convert_value(typed: BiosValue, name: str, current: BiosValue, rule: Rule) -> BiosValue:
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
    # Some of AMI's values start with their setting's name, as in NWSK000Enabled.
    words = {choice.removeprefix(name): choice for choice in choices}
    if chosen := _choose(str(typed), truth, choices) or words.get(_choose(str(typed), truth, list(words)) or ""):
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
    # A menu shows LowLatency as Low Latency.
    fitting += [choice for choice in choices if choice.casefold() == typed.casefold().replace(" ", "")]
    if truth is not None:
        fitting += [choice for choice in choices if _TRUTH.get(choice.lower()) is truth]
    # Where AMD's firmware offers only Auto and Disable, Auto is on.
    if truth and len(choices) == 2 and any(_TRUTH.get(choice.lower()) is False for choice in choices):
        fitting += [choice for choice in choices if choice == "Auto"]
    return fitting[0] if fitting else None
