"""The list of all axes, and what they say together of a config."""

from collections.abc import Sequence

from ...module_utils.records.state import State
from ...module_utils.records.survey import Survey
from ..common.config import Config
from .axis import Axis, Evidence
from .bios.axis import BiosAxis
from .cmdline.axis import CmdlineAxis
from .kernel import KernelAxis
from .manual import ManualAxis
from .microcode.axis import MicrocodeAxis
from .per_process import PerProcessAxis
from .sysfs import SysfsAxis
from .windows import WindowsAxis

# Reports name them in this order. A trial runs their roles in the reverse order, so the boot entry is written last.
AXES: tuple[Axis, ...] = (
    CmdlineAxis(),
    WindowsAxis(),
    KernelAxis(),
    MicrocodeAxis(),
    BiosAxis(),
    ManualAxis(),
    SysfsAxis(),
    PerProcessAxis(),
)
STOCK = "(stock)"


def list_axes(config: Config) -> list[Axis]:
    """Return the axes that a config sets."""
    return [axis for axis in AXES if axis.is_set(config)]


def complete_config(config: Config) -> Config:
    for axis in list_axes(config):
        config = axis.complete(config)
    return config


def describe_config(config: Config) -> str:
    """Return the text of the Command Line column."""
    return " + ".join(axis.describe(config) for axis in list_axes(config)) or STOCK


def needs_boot(config: Config) -> bool:
    return any(axis.needs_boot for axis in list_axes(config))


def changes_platform(config: Config) -> bool:
    return any(axis.is_platform for axis in list_axes(config))


def changes_at_run_time(config: Config) -> bool:
    return any(axis.at_run_time for axis in list_axes(config))


def weakens(config: Config, survey: Survey) -> bool:
    return any(axis.weakens(config, survey) for axis in list_axes(config))


def weakens_every_boot(config: Config, survey: Survey) -> bool:
    return any(axis.weakens_every_boot(config, survey) for axis in list_axes(config))


def read_switches(state: State) -> dict[str, str]:
    return {name: value for axis in AXES for name, value in axis.read_switches(state).items()}


def watch_switches(configs: Sequence[Config], state: State) -> State:
    """Return the stock state with the switches that the configs name. The run must find and leave those as they are."""
    named = {
        name for each in configs for axis in list_axes(each) if axis.at_run_time for name in getattr(each, axis.key)
    }
    watched = {name: value for name, value in read_switches(state).items() if name in named}
    return {**state, "watched": watched} if watched else state


def list_explained(config: Config, evidence: Evidence) -> set[str]:
    """Name the fields of the state in which a config may differ from the survey."""
    return {field for axis in list_axes(config) for field in axis.explains(config, evidence)}


def list_task_files(stage: str, config: Config, configs: Sequence[Config], reboots: bool, system: str) -> list[str]:
    """Return the files, under roles/, that a trial of `config` runs at this stage."""
    return [
        f"{axis.role}/tasks/{stage}.yml"
        for axis in reversed(AXES)
        if stage in axis.stages and system in axis.systems and axis.needs_role(config, configs, reboots)
    ]
