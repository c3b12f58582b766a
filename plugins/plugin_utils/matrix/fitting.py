"""Adapt a matrix to one host, from its survey."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from ...module_utils.records.state import State
from ...module_utils.runner.speculation import UNRESTRICTED
from ..axes import kernel
from ..axes.axis import Host
from ..axes.cmdline import doubts
from ..axes.registry import AXES, list_axes, needs_boot
from ..common.config import Config
from ..common.errors import HostRefusedError
from ..common.text import some
from ..common.values import choices_hint
from ..mitigations.catalogue import catalogue
from ..mitigations.running import read_state
from ..mitigations.status import UNKNOWN, Reading
from . import forecasts
from .row import Row


def adapt_to_host(rows: list[Row], state: State) -> tuple[list[Config], list[str]]:
    """Return the host's configs, and notes for the plan."""
    readings = read_state(state)
    configs, lacks_controls = [], False
    rows, notes = _drop_other_systems(rows)
    for row in rows:
        missing = _missing_controls(row.config, state)
        if missing and not row.optional:
            raise HostRefusedError(f"config '{row.config.name}' cannot run: {'; '.join(missing)}", code="no-control")
        if missing:
            lacks_controls = True
            notes.append(f"'{row.config.name}' is left out: {'; '.join(missing)}")
            continue
        # Another kernel may know vulnerabilities that the survey's does not.
        other_kernel = row.config.kernel is not None and not kernel.matches(row.config.kernel, state["kernel"])
        configs.append(_with_also_off(row, readings, other_kernel))
        if not other_kernel:
            _check_expectations(row, readings)
            notes += [note for axis in list_axes(configs[-1]) for note in axis.forecast(configs[-1], state)]
            notes += forecasts.note_impossible_expects(configs[-1], readings)
        notes += forecasts.note_coupled_options(configs[-1], readings)
    notes += doubts.note_unused([config for config in configs if config.kernel is None], state)
    if lacks_controls and len(configs) < 2:
        notes.append(
            "it offers no per-process control of speculation, so it is timed as it is, with nothing to compare. "
            "For a comparison, put a host that may be rebooted in the inventory"
        )
    return configs, [*notes, *forecasts.note_still_on(rows, readings)]


def resolve(configs: Sequence[Config], host: Host) -> tuple[list[Config], list[str]]:
    """Return the configs with the exact values that this host gets, and notes for the plan."""
    resolved, notes = list(configs), []
    # The BIOS goes first, because it decides which microcode a host can load.
    for axis in (axis for axis in reversed(AXES) if any(map(axis.is_set, configs))):
        resolved, more = axis.resolve(resolved, host)
        notes += more
    return resolved, [*dict.fromkeys(notes)]


def _drop_other_systems(rows: list[Row]) -> tuple[list[Row], list[str]]:
    kept, left_out = [row for row in rows if not row.lacking], defaultdict(list)
    for row in rows:
        if row.lacking:
            left_out[row.lacking].append(f"'{row.config.name}'")
    notes = [f"{why}, so {some(names)} {'are' if names[1:] else 'is'} left out" for why, names in left_out.items()]
    if left_out and len(kept) < 2:
        raise HostRefusedError(
            f"{'; '.join(notes)}, and nothing remains to compare. The presets on_off and attribution suit both "
            "systems, and so does a config with both cmdline and windows",
            code="nothing-to-compare",
        )
    if rows[0].lacking:
        notes.append(f"its baseline is '{kept[0].config.name}'")
    return kept, [*(row.note for row in rows if row.note), *notes]


def _missing_controls(config: Config, state: State) -> list[str]:
    if needs_boot(config):
        return []  # another boot may offer other controls; the proof decides
    found = state["per_process"]
    return [
        f"the kernel reports {control} as '{found.get(control) or 'absent'}', not as '{UNRESTRICTED[control]}'"
        for control in config.per_process
        if found.get(control) != UNRESTRICTED[control]
    ]


def _check_expectations(row: Row, readings: dict[str, Reading]) -> None:
    for name, allowed in row.config.expect.items():
        if name not in readings and UNKNOWN not in allowed:
            raise HostRefusedError(
                f"config '{row.config.name}' expects something of '{name}', which this kernel does not report. "
                + choices_hint(name, readings),
                code="unknown-vulnerability",
            )


def _with_also_off(row: Row, readings: dict[str, Reading], other_kernel: bool) -> Config:
    if not row.also_off:
        return row.config
    tokens = list(row.config.cmdline or [])
    for name in row.also_off:
        reading = readings.get(name)
        if name == "spectre_bhi":
            # BHI has no line of its own, only a field in Spectre v2's.
            line = (readings["spectre_v2"].raw or "") if "spectre_v2" in readings else ""
            if ("BHI:" in line or other_kernel) and "BHI: Not affected" not in line:
                tokens.append("spectre_bhi=off")
        elif (reading.affected and not reading.locked) if reading else other_kernel:
            tokens.append(str(catalogue().vulnerability(name).switch_off))
    return replace(row.config, cmdline=tokens)
