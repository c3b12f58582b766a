"""Read a BMC's attribute registry: what each BIOS setting is, which values it takes, and what it depends on."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

from . import attributes, dependencies, names
from .client import Client, Resource, get_link, strip_host
from .survey import Condition, Rule

# Lenovo's BMC accepts a value that this setting has grayed out, and drops it at the boot.
_GRAY_MEANS_LOCKED = "OperatingModes_ChooseOperatingMode"


def read_rules(client: Client, root: Resource, bios: Resource) -> dict[str, Rule]:
    return parse_rules(_read_entries(client, root, bios), bios.get("Attributes") or {})


def parse_rules(registry: Resource, values: Mapping[str, Any]) -> dict[str, Rule]:
    """Return a rule for each of these settings that the registry describes."""
    entries = {
        entry["AttributeName"]: entry
        for entry in registry.get("Attributes") or []
        if entry.get("AttributeName") in values
    }
    key = _choose_value_key(entries, values)
    rules = {name: _parse_rule(entry, key) for name, entry in entries.items()}
    effects = [each.get("Dependency") or {} for each in registry.get("Dependencies") or []]
    effects = [each for each in effects if each.get("MapToAttribute") in rules]
    for effect in effects:
        rule, value = rules[effect["MapToAttribute"]], effect.get("MapToValue")
        for case in _list_cases(effect.get("MapFrom") or [], values):
            if _locks(effect, case):
                rule.setdefault("locked_if", []).append(case)
            elif effect.get("MapToProperty") == "CurrentValue" and isinstance(value, str | int):
                rule.setdefault("forced_if", []).append({"case": case, "value": value})
    for name, entry in entries.items():
        rule = rules[name]
        # Dell's ReadOnly describes the present state, which another setting may change.
        is_explained = dependencies.find_lock(rule, values) is not None
        if entry.get("ReadOnly") and not is_explained:
            rule["read_only"] = True
    # A rule that the BIOS breaks as it stands cannot predict anything.
    for name, rule in rules.items():
        if dependencies.find_lock(rule, values) and dependencies.find_forced(rule, values) not in (None, values[name]):
            del rule["forced_if"]
    return rules


def _read_entries(client: Client, root: Resource, bios: Resource) -> Resource:
    """Find the registry by its name. Its file may name another version."""
    stem = str(bios.get("AttributeRegistry") or "").partition(".")[0]
    for member in client.find(get_link(root, "Registries")).get("Members") or []:
        path = get_link(member) or ""
        if stem and path.rstrip("/").rpartition("/")[2].partition(".")[0] == stem:
            places = [each for each in client.find(path).get("Location") or [] if each.get("Uri")]
            return (client.find(strip_host(places[0]["Uri"])) if places else {}).get("RegistryEntries") or {}
    return {}


def _choose_value_key(entries: Mapping[str, Resource], values: Mapping[str, Any]) -> str:
    """Find the field that holds real values. Supermicro has numbers in ValueName, and takes the display names.

    One setting cannot tell: its StopBits of "1" is in both fields, while "2" is only a display name.
    """

    def count(key: str) -> int:
        return sum(
            any(each.get(key) == values[name] for each in entry.get("Value") or []) for name, entry in entries.items()
        )

    return max(("ValueName", "ValueDisplayName"), key=count)


def _parse_rule(entry: Resource, value_key: str) -> Rule:
    rule: Rule = {}
    title = " ".join(str(entry.get("DisplayName") or "").split())
    if entry.get("Immutable") or entry.get("Type") == "Password":
        rule["read_only"] = True
    # AMI's names are numbers, so only the title in its menu tells what a setting is.
    if entry.get("WriteOnly") or attributes.is_secret_name(title):
        rule["secret"] = True
    if title and names.squash(title) != names.squash(names.strip_suffix(entry["AttributeName"])):
        rule["title"] = title
    if choices := [str(each[value_key]) for each in entry.get("Value") or [] if value_key in each]:
        rule["choices"] = choices
    if entry.get("Type") == "Integer" and all(type(entry.get(end)) is int for end in ("LowerBound", "UpperBound")):
        rule["lowest"], rule["highest"] = entry["LowerBound"], entry["UpperBound"]
    return rule


def _locks(effect: Resource, case: list[Condition]) -> bool:
    by_mode = all(each["name"] == _GRAY_MEANS_LOCKED for each in case)
    properties = ("ReadOnly", "GrayOut") if by_mode else ("ReadOnly",)
    # AMI writes true as text.
    return effect.get("MapToProperty") in properties and str(effect.get("MapToValue")).lower() == "true"


def _list_cases(terms: list[Resource], known: Collection[str]) -> Iterator[list[Condition]]:
    """Split a dependency at each OR. A case applies if all its conditions hold."""
    cases: list[list[Resource]] = []
    for before, term in zip([{}, *terms], terms, strict=False):
        # Dell names no operator. It means OR, except in "is neither this nor that".
        excludes = all(each.get("MapFromCondition") == "NEQ" for each in (before, term))
        usual = "AND" if excludes and before.get("MapFromAttribute") == term.get("MapFromAttribute") else "OR"
        if cases and (term.get("MapTerms") or before.get("MapTerms") or usual) == "AND":
            cases[-1].append(term)
        else:
            cases.append([term])
    for case in cases:
        if all(_is_understood(term, known) for term in case):
            yield [
                {"name": term["MapFromAttribute"], "test": term["MapFromCondition"], "value": term["MapFromValue"]}
                for term in case
            ]


def _is_understood(term: Resource, known: Collection[str]) -> bool:
    return (
        term.get("MapFromAttribute") in known
        and term.get("MapFromProperty") == "CurrentValue"
        and term.get("MapFromCondition") in dependencies.TESTS
        and isinstance(term.get("MapFromValue"), str | int)
    )
