"""Settings that depend on others. A system profile, for example, locks turbo and sets its value."""

import operator
from collections.abc import Mapping
from typing import Any

from ...common.config import BiosValue
from .survey import Condition, Rule

TESTS = {
    "EQU": (operator.eq, "is"),
    "NEQ": (operator.ne, "is not"),
    "GTR": (operator.gt, "is above"),
    "GEQ": (operator.ge, "is at least"),
    "LSS": (operator.lt, "is below"),
    "LEQ": (operator.le, "is at most"),
}
# The longest chain of settings that force each other. A registry may hold a circle.
_MAX_DEPTH = 8
Values = Mapping[str, Any]
Rules = Mapping[str, Rule]


def find_lock(rule: Rule, values: Values) -> list[Condition] | None:
    """Return the conditions that make a setting read-only in this state, if any do."""
    return next((case for case in rule.get("locked_if", []) if _applies(case, values)), None)


def find_forced(rule: Rule, values: Values) -> BiosValue | None:
    """Return the value that other settings give this one in this state, if they give it one."""
    return next((each["value"] for each in rule.get("forced_if", []) if _applies(each["case"], values)), None)


def describe(case: list[Condition]) -> str:
    return " and ".join(f"{each['name']} {TESTS[each['test']][1]} {each['value']}" for each in case)


def fold_constants(rule: Rule, values: Values, settable: Mapping[str, object]) -> Rule:
    """Decide the conditions on settings that no config can change. Their values are then no longer needed."""

    def fold(case: list[Condition]) -> list[Condition] | None:
        fixed = [each for each in case if each["name"] not in settable]
        return [each for each in case if each not in fixed] if _applies(fixed, values) else None

    folded = rule.copy()
    locks = [case for each in folded.pop("locked_if", []) if (case := fold(each)) is not None]
    forces = [(case, each["value"]) for each in folded.pop("forced_if", []) if (case := fold(each["case"]))]
    if locks:
        folded["locked_if"] = locks
    if forces:
        folded["forced_if"] = [{"case": case, "value": value} for case, value in forces]
    return folded


def predict(original: Mapping[str, BiosValue], named: Mapping[str, BiosValue], rules: Rules) -> dict[str, BiosValue]:
    """Return the settings that a BIOS should have once the named ones are set.

    Leave out a setting that a changed one takes over, if the registry does not say with which value.
    """
    state = {**original, **named}
    followers = [name for name in original if name not in named and name in rules]
    for _ in range(_MAX_DEPTH):
        changed = {name for name in state if state[name] != original.get(name)}
        forced = {
            name: each["value"]
            for name in followers
            for each in reversed(rules[name].get("forced_if", []))
            if _mentions(each["case"], changed) and _applies(each["case"], state)
        }
        if forced.items() <= state.items():
            break
        state |= forced
    unknown = {
        name
        for name in followers
        if name not in forced
        and any(_mentions(case, changed) and _applies(case, state) for case in rules[name].get("locked_if", []))
    }
    return {name: value for name, value in state.items() if name not in unknown}


def select_writable(changes: Mapping[str, BiosValue], now: Values, rules: Rules) -> dict[str, BiosValue]:
    """Select the changes to send for the next boot, each after those that unlock it.

    A locked setting is never sent. If it would be locked before it has its value, the lock waits for a later boot.
    """
    after, postponed = {**now, **changes}, set[str]()
    for name, value in changes.items():
        rule = rules.get(name, {})
        lock = find_lock(rule, after)
        if lock and find_lock(rule, now) is None and find_forced(rule, after) != value:
            cases = [case for case in rule["locked_if"] if _applies(case, after)]
            postponed |= {each["name"] for case in cases for each in case}
    # Two settings that lock each other cannot both wait.
    chosen = {name: value for name, value in changes.items() if name not in postponed} or dict(changes)
    free = [name for name in chosen if find_lock(rules.get(name, {}), {**now, **chosen}) is None]
    return {name: chosen[name] for name in sorted(free, key=lambda name: is_locked(name, now, rules))}


def is_locked(name: str, values: Values, rules: Rules) -> bool:
    return find_lock(rules.get(name, {}), values) is not None


def _mentions(case: list[Condition], names: set[str]) -> bool:
    return any(each["name"] in names for each in case)


def _applies(case: list[Condition], values: Values) -> bool:
    return all(_holds(each, values.get(each["name"])) for each in case)


def _holds(condition: Condition, found: object) -> bool:
    test, wanted = TESTS[condition["test"]][0], condition["value"]
    if isinstance(found, int) and isinstance(wanted, int):
        return bool(test(found, wanted))
    return found is not None and test in (operator.eq, operator.ne) and bool(test(str(found), str(wanted)))
