"""Predict from the survey which of a config's options the kernel lacks, and which it will not obey."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from ....module_utils import cmdline
from ....module_utils.records.state import State
from ...common.config import Config
from ...common.errors import HostRefusedError
from ...common.text import read_yaml, some
from ...mitigations import controls, options
from ...mitigations.catalogue import Effect
from ...mitigations.effects import is_covered
from ...mitigations.running import has_feature, has_flag, read_state
from ...mitigations.status import Reading

# From this release on, an option for one mitigation outranks mitigations=off.
SINGLE_OPTIONS_WIN_SINCE = "6.18"


def require_controls(config: Config, state: State) -> None:
    readings, tokens = read_state(state), config.cmdline or []
    for token, effect, why in _find_absent(tokens, state):
        if effect.asks_for and {*effect.asks_for} <= config.expect.keys():
            continue
        if controls.is_missed(token, effect, state, readings) or _leaves_running(token, effect, tokens, state):
            raise HostRefusedError(
                f"config '{config.name}' cannot run: its kernel would ignore {token}, as {why}. "
                "Leave the option out for this host, or give the config another kernel",
                code="option-ignored",
            )


def forecast(config: Config, state: State) -> Iterator[str]:
    """Yield notes for the plan."""
    tokens = config.cmdline or []
    absent = [token for token, _, _ in _find_absent(tokens, state)]
    for token in tokens:
        if token not in absent and (why := next(_find_doubts(token, tokens, state), None)):
            yield f"'{config.name}' will probably fail its proof: {token} {why}"


def note_unused(configs: Sequence[Config], state: State) -> Iterator[str]:
    """Yield a note on the options that the kernel lacks. They are harmless, and common in copied command lines."""
    tokens = list(dict.fromkeys(token for config in configs for token in config.cmdline or []))
    if unused := [token for token, _, _ in _find_absent(tokens, state)]:
        yield f"its kernel has no {some(unused, 8)}, and ignores that"


def _find_absent(tokens: Sequence[str], state: State) -> Iterator[tuple[str, Effect, str]]:
    for token in tokens:
        if (effect := options.find_effect(token)) and (why := controls.explain_absence(token, state)):
            yield token, effect, why


def _leaves_running(token: str, effect: Effect, tokens: Sequence[str], state: State) -> bool:
    """Tell whether the token is the config's only option against a mitigation that this host may run."""
    if is_covered(token, tokens, state):
        return False
    readings = read_state(state)
    if any(has_flag(state, flag) is None for flag in effect.flags):
        return True
    if any(_can_run(readings[name]) for name in effect.stops if name in readings):
        return True
    return any(name in readings and re.search(hidden, readings[name].meaning) for name, hidden in effect.hides.items())


def _can_run(reading: Reading) -> bool:
    return reading.running or (reading.affected and not reading.free)


def _find_doubts(token: str, tokens: Sequence[str], state: State) -> Iterator[str]:
    effect = options.find_effect(token)
    if effect is None:
        return
    yield from (row["why"] for row in _read_doubts() if _applies(row, cmdline.canonical(token), tokens, state))
    if effect.since and controls.is_older(state, effect.since):
        yield f"came with Linux {effect.since}, and works only if the kernel's vendor has added it"
    if effect.smt_off is True and state["smt_active"] and state["smt_control"] == "notimplemented":
        yield "needs a kernel that can turn SMT off"
    lines = read_state(state)
    turns_on = any(name in lines and lines[name].affected for name in (*effect.starts, *effect.shows))
    all_off = options.has_mitigations_off(tokens)
    if turns_on and all_off and controls.is_older(state, SINGLE_OPTIONS_WIN_SINCE):
        yield f"loses to mitigations=off before Linux {SINGLE_OPTIONS_WIN_SINCE}. Turn the others off one by one"


def _applies(row: Mapping[str, Any], token: str, tokens: Sequence[str], state: State) -> bool:
    lines = state["vulnerabilities"]
    return bool(
        re.fullmatch(row["option"], token)
        and all(re.search(pattern, lines.get(name) or "") for name, pattern in row.get("lines", {}).items())
        and ("has" not in row or has_feature(state, row["has"]))
        and ("lacks" not in row or not has_feature(state, row["lacks"]))
        and ("beside" not in row or any(re.fullmatch(row["beside"], each) for each in tokens))
        and not ("unless" in row and any(re.fullmatch(row["unless"], each) for each in tokens))
    )


@cache
def _read_doubts() -> list[dict[str, Any]]:
    return list(read_yaml(Path(__file__).with_suffix(".yml")))
