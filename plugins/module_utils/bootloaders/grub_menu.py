"""Work out the menu and the variables that grub.cfg produces in a normal boot."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from .grub_script import Command, Entry, expand, list_variables, meaning

# GRUB sets these itself, or grub.cfg reads them from files that are not followed here.
_KNOWN_ONLY_AT_BOOT = re.compile(r"feature_.*|grub_.*|prefix|root|boot|config_directory|cmdpath|GRUB2_.*")
_ASSIGNMENT = re.compile(r"(\w+)=(.*)", re.DOTALL)

Variables = dict[str, str]


@dataclass
class Menu:
    """What GRUB shows once its script has run, and the variables that it then has."""

    top: Entry = field(default_factory=Entry)
    variables: Variables = field(default_factory=dict)


@dataclass
class _Branch:
    """One level of nested `if`s."""

    runs: bool
    # True if this branch of the `if`, or an earlier one, certainly runs.
    settled: bool


def evaluate(script: Entry, environment: Variables, blscfg: Callable[[Variables], Iterable[Entry]]) -> Menu:
    """Follow the script's top level. A branch whose condition cannot be judged from here counts as taken."""
    menu = Menu()
    branches: list[_Branch] = []
    for position, command in enumerate([*script.commands, ["true"]]):
        reached = all(branch.runs for branch in branches)
        if reached:
            menu.top.entries += [entry for entry in script.entries if entry.position == position]
        if command[0] in ("if", "elif", "else", "fi"):
            _follow_branch(branches, command, menu.variables)
        elif reached and command[0] == "load_env":
            menu.variables.update({**environment, "next_entry": ""})
        elif reached and command[0] == "blscfg":
            menu.top.entries += blscfg(menu.variables)
        elif reached and (command[0] == "set" or len(command) == 1):
            _assign(command[-1], menu.variables)
    return menu


def _assign(word: str, variables: Variables) -> None:
    if found := _ASSIGNMENT.fullmatch(meaning(word)):
        if _needs_a_boot(word) or _KNOWN_ONLY_AT_BOOT.fullmatch(found[1]):
            variables.pop(found[1], None)
        else:
            variables[found[1]] = expand(found[2], variables) if list_variables(word) else found[2]


def _follow_branch(branches: list[_Branch], command: Command, variables: Variables) -> None:
    settled = command[0] != "if" and bool(branches) and branches.pop().settled
    if command[0] != "fi":
        holds = True if command[0] == "else" else _evaluate_condition(command[1:], variables)
        branches.append(_Branch(runs=not settled and holds is not False, settled=settled or holds is True))


def _evaluate_condition(condition: Command, variables: Variables) -> bool | None:
    if condition[:1] not in (["["], ["test"]):
        return None
    words = condition[1:-1] if condition[0] == "[" else condition[1:]
    groups = [[_evaluate_test(test, variables) for test in _split(group, "-a")] for group in _split(words, "-o")]
    if any(all(group) for group in groups):
        return True
    return False if all(False in group for group in groups) else None


def _evaluate_test(words: Command, variables: Variables) -> bool | None:
    if any(map(_needs_a_boot, words)):
        return None
    values = [expand(meaning(word), variables) for word in words]
    if len(values) == 1 or (len(values) == 2 and values[0] in ("-n", "-z")):
        return bool(values[-1]) != (values[0] == "-z")
    if len(values) == 3 and values[1] in ("=", "==", "!="):
        return (values[0] == values[2]) != (values[1] == "!=")
    return None


def _needs_a_boot(word: str) -> bool:
    return "$?" in word or any(map(_KNOWN_ONLY_AT_BOOT.fullmatch, list_variables(word)))


def _split(words: Command, separator: str) -> list[Command]:
    parts: list[Command] = [[]]
    for word in words:
        if word == separator:
            parts.append([])
        else:
            parts[-1].append(word)
    return parts
