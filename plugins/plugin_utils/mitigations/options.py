"""Kernel options as people type them, checked before they can reach a kernel."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from ...module_utils import cmdline
from ..common import values
from ..common.errors import InputError
from .catalogue import Effect, catalogue

_RESERVED = (cmdline.TRIAL_OPTION, "BOOT_IMAGE", "initrd", "__")
_FALSE_AND_TRUE = ("0|[Nn]o?|[Oo]ff|[Ff]alse|NO|OFF|FALSE", "1|[Yy](es)?|[Oo]n|[Tt]rue|YES|ON|TRUE")


def parse(typed: object) -> list[str]:
    """Return the tokens that the kernel should get."""
    if isinstance(typed, dict):
        pairs = [f"{key}={values.as_typed(value)}" for key, value in typed.items()]
        raise InputError(f'options are written as text, not as a mapping: "{" ".join(pairs)}"', code="not-text")
    line = " ".join(map(values.text, typed)) if isinstance(typed, list) else values.text(typed)
    line = " ".join(line.split())
    if len(line) > cmdline.MAX_LENGTH:
        raise InputError(f"it is longer than the {cmdline.MAX_LENGTH} characters that a kernel takes", code="too-long")
    if odd := re.search(r"[^ -~]|[\\'`]", line):
        raise InputError(
            f"{odd[0]!r} cannot be passed to a kernel. Use plain ASCII, and double quotes only", code="bad-character"
        )
    if line.count('"') % 2:
        raise InputError("a double quote is not closed", code="unclosed-quote")
    tokens = list(dict.fromkeys(_remove_list_commas(cmdline.split(line))))
    for token in tokens:
        _check(token, tokens)
    _check_agreement(tokens)
    return tokens


@lru_cache(maxsize=1024)
def find_effect(token: str) -> Effect | None:
    """Return the effect that a mitigation option must have, or None for any other token."""
    name, value = cmdline.parse_name(token), cmdline.parse_value(token)
    if value == "":
        return None
    if name == "mitigations" and value and (vectors := list_vectors_off(token)):
        value = ",".join(part for part in value.split(",") if part not in vectors) or "auto"
        if value == "off":
            return None
        if "no_cross_thread" in vectors:
            value = value.removesuffix(",nosmt")
    known = catalogue()
    for pattern, meant in zip(_FALSE_AND_TRUE, known.booleans.get(name, []), strict=False):
        if re.fullmatch(pattern, value or ""):
            value = meant
    if name in known.modifiers:
        return _combine(known.options[name], (value or "").split(","), known.modifiers[name])
    return known.options.get(name, {}).get(value or "")


def _combine(effects: dict[str, Effect], words: list[str], modifiers: list[str]) -> Effect | None:
    """Combine the effect of at most one value with the effects of its modifiers."""
    main = [word for word in words if word not in modifiers]
    if len(main) > 1 or any(word not in effects for word in words):
        return None
    effect = effects[main[0]] if main else Effect()
    for extra in (effects[word] for word in words if word in modifiers):
        effect = replace(
            effect,
            forces=[*effect.forces, *extra.forces],
            about=[*effect.about, *extra.about],
            since=effect.since or extra.since,
            smt_off=effect.smt_off if extra.smt_off is False else extra.smt_off,
        )
    return effect


def list_vectors_off(token: str) -> set[str]:
    """Return the attack vectors that a `mitigations=` token turns off. They follow its first item."""
    return catalogue().vector_names.intersection((cmdline.parse_value(token) or "").split(",")[1:])


def has_mitigations_off(tokens: Sequence[str]) -> bool:
    return cmdline.last_value(tokens, "mitigations") == "off"


def may_turn_smt_off(line: str) -> bool:
    effects = map(find_effect, cmdline.kernel_part(cmdline.split(line)))
    return any(effect and effect.smt_off is not False for effect in effects)


def list_replaced_names(tokens: Sequence[str]) -> list[str]:
    """List the options that a config with these tokens removes from the stock command line."""
    known = catalogue()
    return sorted({*known.options} - {*known.inherited} | {cmdline.parse_name(token) for token in tokens})


def _remove_list_commas(tokens: list[str]) -> list[str]:
    """Parse `a, b` as articles print it: as one value if that is valid, or else as two options."""
    result: list[str] = []
    after_comma = False
    for token in tokens:
        bare = token.strip(",;")
        after_comma = after_comma or token.startswith(",")
        if result and bare and after_comma and find_effect(f"{result[-1]},{bare}"):
            result[-1] += f",{bare}"
        elif result and bare and after_comma and not _is_option(result[-1], bare):
            raise InputError(
                f"'{result[-1]}, {bare}' is ambiguous. Write '{result[-1]},{bare}' for one option, "
                f"or '{result[-1]} {bare}' for two",
                code="ambiguous-option",
            )
        elif bare:
            result.append(bare)
        after_comma = token.endswith(",")
    return result


def _is_option(previous: str, token: str) -> bool:
    known = catalogue().options
    return "=" not in previous or cmdline.parse_name(token) in known or cmdline.parse_name(previous) in known


def _check(token: str, tokens: list[str]) -> None:
    name = cmdline.parse_name(token)
    known = catalogue()
    if not name or (token.endswith("=") and name in known.options):
        raise InputError(
            f"'{token}' is incomplete. Write name=value with no space around the =", code="incomplete-option"
        )
    if name in _RESERVED:
        raise InputError(f"'{token}' cannot be set by a config. Leave it out", code="reserved-option")
    if re.match(known.strands, cmdline.canonical(token)):
        raise InputError(
            f"'{token}' would leave the host waiting at its console. Leave it out", code="stranding-option"
        )
    # A comma after an option without a value would make one unknown name of both, which the kernel ignores.
    if len(names := re.split(r"[,;]", name)) > 1 and any(each in known.options for each in names):
        typed, equals, value = token.partition("=")
        raise _refuse_commas(tokens, token, re.sub(r"[,;]", " ", typed) + equals + value)
    if name not in known.options or (name in known.mistaken_for and find_effect(token) is None):
        if meant := _guess_option(name):
            raise InputError(
                f"the kernel would ignore '{token}'. Did you mean {' or '.join(_list_forms(meant))}?",
                code="misspelt-option",
            )
    elif find_effect(token) is None:
        pieces = re.split(r"[,;]", token)
        if len(pieces) > 1 and all(find_effect(piece) for piece in pieces):
            raise _refuse_commas(tokens, token, " ".join(pieces))
        raise InputError(
            f"the kernel does not know '{token}'. Choose from: {', '.join(_list_forms(name))}", code="unknown-value"
        )


def _refuse_commas(tokens: list[str], wrong: str, right: str) -> InputError:
    corrected = " ".join(right if each == wrong else each for each in tokens)
    return InputError(f"options are separated by spaces, not commas. Write: {corrected}", code="comma-separated")


def _list_forms(name: str) -> list[str]:
    return [f"{name}={value}" if value else name for value in catalogue().options[name]]


def _guess_option(name: str) -> str | None:
    known = catalogue()
    if name in known.not_misspelt:
        return None
    lower = name.lower()
    if lower in known.mistaken_for:
        return known.mistaken_for[lower]
    distance, nearest = min(
        (_count_edits(lower, option), option) for option in known.options.keys() - known.mistaken_for
    )
    return nearest if distance <= (2 if len(nearest) > 7 else 1) else None


def _count_edits(typed: str, known: str) -> int:
    """Count the letters that were added, dropped, changed or swapped between two words."""
    rows = [list(range(len(known) + 1))]
    for i, letter in enumerate(typed[:40], 1):
        row = [i]
        for j, other in enumerate(known, 1):
            cost = min(rows[-1][j] + 1, row[-1] + 1, rows[-1][j - 1] + (letter != other))
            swapped = i > 1 and j > 1 and letter == known[j - 2] and typed[i - 2] == other
            row.append(min(cost, rows[-2][j - 2] + 1) if swapped else cost)
        rows.append(row)
    return rows[-1][-1]


def _check_agreement(tokens: list[str]) -> None:
    effects = [(token, effect) for token in tokens if (effect := find_effect(token))]
    for at, (first, one) in enumerate(effects):
        for second, other in effects[at + 1 :]:
            opposed = {*one.stops} & {*other.starts} or {*one.starts} & {*other.stops}
            if opposed or cmdline.parse_name(first) == cmdline.parse_name(second):
                raise InputError(
                    f"'{first}' and '{second}' contradict each other. Keep one", code="conflicting-options"
                )
