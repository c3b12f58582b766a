"""The protocol of an axis: one kind of machine state that a config can set, such as the kernel or the BIOS."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, TypeVar

from ...module_utils.records.state import State
from ...module_utils.records.survey import Survey
from ..common.config import Config
from ..common.errors import HostRefusedError, InputError
from ..common.findings import Finding
from ..common.systems import LINUX
from .bios.request import Image

# The task files that an axis's role may have for a trial, by when they run.
BEFORE_BOOT, AFTER_BOOT = "before_boot", "after_boot"
_Value = TypeVar("_Value")


@dataclass(frozen=True)
class Host:
    """The host that a plan is made for, and the settings that say what it may be given."""

    survey: Survey
    project: Path
    bios_images: Sequence[Image]
    flash_ok: bool


@dataclass(frozen=True)
class Evidence:
    """What a proof goes by."""

    state: State
    # The state that the survey found, if it is known.
    stock: State | None
    # What the firmware reported in this boot, in a run that sets the BIOS.
    bios: Mapping[str, Any] | None = None
    # True if the process that runs the workloads has read the state.
    from_runner: bool = False
    # True if any of the config's axes needs a boot.
    needs_boot: bool = False


class Axis(Protocol):
    """A method that takes one config is called only if the config sets this axis. `prove` is called for every config.

    The abstract methods have no default, because a wrong default would give a wrong answer without a word.
    """

    # The key in a config as users write it, and the field of `Config`.
    key: str
    systems: tuple[str, ...] = (LINUX,)
    # The axis that takes its place on the other system. A config that has both suits both.
    counterpart: str | None = None
    needs_boot: bool = True
    # True for what lies under the command line. All trials of such a config must agree with its first.
    is_platform: bool = False
    # True if root sets it in the running kernel. Its host code is then listed in module_utils/run_time.py.
    at_run_time: bool = False
    # The role that applies it, and which of BEFORE_BOOT and AFTER_BOOT that role has.
    role: str | None = None
    stages: tuple[str, ...] = ()

    def is_set(self, config: Config) -> bool:
        return getattr(config, self.key) is not None

    @abstractmethod
    def parse(self, typed: object) -> object:
        """Turn what a user typed into the field's value, or raise InputError."""

    def complete(self, config: Config) -> Config:
        """Check the value against the config's other keys, and fill in what follows from it."""
        return config

    def merge(self, one: Config, other: Config) -> object:
        """Return the value for two configs together, in a cross product. At least one of them sets it."""
        return merge_values(self.key, getattr(one, self.key), getattr(other, self.key))

    @abstractmethod
    def describe(self, config: Config) -> str:
        """Say what the config sets, for the plan and the report."""

    def forecast(self, config: Config, state: State) -> Iterable[str]:
        """Return notes for the plan, or raise HostRefusedError. `state` is of the kernel that the config will run."""
        return ()

    def resolve(self, configs: Sequence[Config], host: Host) -> tuple[list[Config], list[str]]:
        """Return all of a host's configs with exact values, and notes for the plan. Or raise HostRefusedError."""
        return list(configs), []

    @abstractmethod
    def weakens(self, config: Config, survey: Survey) -> bool:
        """Return whether the host may be less protected than stock. In doubt, it is."""

    def weakens_every_boot(self, config: Config, survey: Survey) -> bool:
        """Return whether that may also hold in boots of the host's own entry."""
        return False

    def needs_role(self, config: Config, configs: Sequence[Config], reboots: bool) -> bool:
        """Return whether a trial of any `config` runs the role. `configs` and `reboots` are those of its plan."""
        return self.is_set(config)

    @abstractmethod
    def prove(self, config: Config, evidence: Evidence) -> Iterable[Finding]:
        """Return each way in which the machine differs from what the config asks of this axis."""

    def explains(self, config: Config, evidence: Evidence) -> set[str]:
        """Name the fields of the state that may differ from the survey. The proof requires that no other does."""
        return set()

    def read_switches(self, state: State) -> Mapping[str, str]:
        """For a run-time axis: return the values in a state, under the names that a config's mapping has."""
        return {}

    @abstractmethod
    def identify(self, config: Config, state: State) -> Sequence[object]:
        """Return what tells two configs apart although the kernel reports the same of both."""


@contextmanager
def refusing_for(config_name: str) -> Iterator[None]:
    """Turn an error into the host's refusal, and name the config in it."""
    try:
        yield
    except (HostRefusedError, InputError) as error:
        raise HostRefusedError(f"config '{config_name}': {error}", code=error.code) from None


def merge_values(what: str, one: _Value | None, other: _Value | None) -> _Value | None:
    if None not in (one, other) and one != other:
        raise InputError(f"both set {what}, differently. Keep it to one list", code="cross-conflict")
    return other if one is None else one


def merge_mappings(what: str, one: Mapping[str, _Value], other: Mapping[str, _Value]) -> dict[str, _Value]:
    for key in one.keys() & other.keys():
        merge_values(f"{what} {key}", one[key], other[key])
    return {**one, **other}
