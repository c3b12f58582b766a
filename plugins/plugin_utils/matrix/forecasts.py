"""Predict from the survey how a config will turn out, as notes for the plan."""

from collections.abc import Iterator, Sequence

from ...module_utils import cmdline
from ..common.config import Config
from ..common.text import some
from ..mitigations import options
from ..mitigations.catalogue import catalogue
from ..mitigations.status import NOT_AFFECTED, Reading
from .row import Row


def note_impossible_expects(config: Config, readings: dict[str, Reading]) -> Iterator[str]:
    """Yield a note for each `expect` that cannot be met, because the CPU is not affected."""
    doomed = f"'{config.name}' will fail its proof"
    for name, allowed in config.expect.items():
        if name in readings and readings[name].status == NOT_AFFECTED and NOT_AFFECTED not in allowed:
            yield f"{doomed}: this CPU is not affected by {name}. Add {NOT_AFFECTED} to what it expects"


def note_coupled_options(config: Config, readings: dict[str, Reading]) -> Iterator[str]:
    """Yield a note where a config turns off a mitigation that another one turns on again."""
    tokens = config.cmdline or []
    if options.has_mitigations_off(tokens):
        return
    stopped = {name for token in tokens if (effect := options.find_effect(token)) for name in effect.stops}
    for coupling in catalogue().couplings:
        present = [name for name in coupling.members if name in readings and readings[name].running]
        off = [name for name in present if name in stopped and name not in config.expect]
        left_on = [name for name in present if name not in stopped]
        if coupling.revives and off and left_on:
            more = " ".join(str(catalogue().vulnerability(name).switch_off) for name in left_on)
            yield (
                f"'{config.name}' will probably fail its proof: {some(off)} and {some(left_on)} share "
                f"{coupling.mechanism}, and one left on brings back the rest. Add: {more}"
            )


def note_dropped_options(configs: Sequence[Config], stock_line: str | None) -> Iterator[str]:
    """Yield a note where a config drops mitigation options of the stock line, which adds to its difference."""
    if all(config.cmdline is not None for config in configs):
        return
    stock = cmdline.kernel_part(cmdline.split(stock_line or ""))
    for config in configs:
        if config.cmdline is None or options.has_mitigations_off(config.cmdline):
            continue
        unasked = {*options.list_replaced_names(config.cmdline)} - {*map(cmdline.parse_name, config.cmdline)}
        if dropped := " ".join(token for token in stock if cmdline.parse_name(token) in unasked):
            yield (
                f"'{config.name}' boots without the host's own {dropped}, and its cost includes that. "
                "To keep it, add it to the config's cmdline"
            )


def note_still_on(rows: list[Row], readings: dict[str, Reading]) -> Iterator[str]:
    """Yield a note on the running mitigations that a preset cannot turn off."""
    wanted_off = {name for row in rows for name in row.also_off}
    if not wanted_off:
        return
    stuck = [
        name
        for name, reading in readings.items()
        if reading.running and (name not in catalogue().vulnerabilities or (name in wanted_off and reading.locked))
    ]
    if stuck:
        yield f"the preset has no option that turns off {some(stuck)} here, so its rows include that cost"
